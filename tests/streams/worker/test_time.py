"""The clock, and retention as it passes."""

import time

import pytest

from streams.worker import maintenance
from tests.support.desk import act, article
from tidings.brokers.settings import Topic
from tidings.engine.clock import Clock
from tidings.engine.settings import DAY, HOUR
from tidings.state import layout
from tidings.state.clock import move_to_present
from tidings.stores.store import ConflictError

THEN, WALL = 1_630_000_000, 1_800_000_000


def day(number):
    """An article, and three reads of it."""
    at = THEN + number * DAY
    return [article(number, published_at=at), *(act(f"u{number}-{n}", number, at=at + n + 1) for n in range(3))]


def test_a_replay_ranks_as_its_own_time_did(desk):
    desk.tell(*day(0), article(9, published_at=THEN, expires_at=THEN + HOUR), act("ada", 0, at=THEN + 9))
    ranked = desk.all_lists()["ada"][-1]
    assert (ranked.at, desk.list_of("ada")) == (pytest.approx(THEN, abs=100), ["a9"])
    desk.tell(*day(1))
    assert desk.list_of("ada") == ["a1"]


def test_one_wrong_time_moves_nothing_even_if_its_batch_is_tried_twice(desk, monkeypatch):
    desk.tell(*day(0))
    commit, conflicts = desk.store.commit, [ConflictError(layout.READERS)]

    async def conflict_once(change):
        if layout.READERS in change.write and conflicts:
            raise conflicts.pop()
        return await commit(change)

    monkeypatch.setattr(desk.store, "commit", conflict_once)
    desk.tell(act("bob", 0, at=THEN + 900 * DAY))
    desk.tell(act("ada", 5, at=THEN + 10))
    assert not conflicts
    assert (desk.replica().now(), desk.list_of("ada")) == (pytest.approx(THEN, abs=100), ["a0"])


def test_a_long_gap_is_believed_when_events_agree(desk):
    desk.tell(*day(0))
    desk.tell(*day(300))
    assert desk.replica().now() == pytest.approx(THEN + 300 * DAY, abs=100)


def test_a_read_keeps_its_time_when_an_update_came_before_the_article(desk):
    read_at = int(time.time()) - 100
    desk.tell({"article_id": "a0", "withdrawn": True}, act("ada", 0, at=read_at))
    assert [at for _, at, _ in desk.readers("ada")["ada"]["history"]] == [read_at]


def test_time_passes_with_no_events():
    assert Clock(THEN, WALL).now(WALL + HOUR) == THEN + HOUR


def replayed(desk, start=THEN):
    desk.tell(*(article(number, published_at=start) for number in range(12)))
    desk.tell(*(act(user_id, number, at=start + 60 + number) for number in range(10) for user_id in ("ada", "bob")))


@pytest.mark.parametrize(
    "events",
    [
        [act("eve", 0)],
        [act("eve", 0), act("fay", 0, at=time.time() - 900), act("gus", 0, at=time.time() - 900)],
        [act("eve", number, at=time.time()) for number in range(100, 150)],
        [act("eve", number, at=THEN + (900 + number) * DAY) for number in range(2)],
        [act("eve", 0, at=THEN + hours * HOUR) for hours in range(20, 4000, 20)],
        [article(number, published_at=THEN + 900 * DAY) for number in (20, 21)],
    ],
    ids=["undated", "live", "live for long", "wrong twice", "wrong step by step", "wrong articles"],
)
def test_no_event_destroys_a_replays_history_even_in_a_rebuild(desk, events):
    replayed(desk)
    for part in (events[:1], events[1:2], events[2:-1], events[2:][-1:]):
        desk.tell(*part)
    for _ in range(2):
        assert desk.replica().now() == pytest.approx(THEN, abs=DAY + HOUR)
        assert (desk.readers("ada")["ada"]["reads"], sorted(desk.list_of("ada"))) == (10, ["a10", "a11"])
        desk.restore()
        desk.settle()


def test_undated_events_take_a_replays_time_until_an_operator_moves_it(desk, caplog):
    replayed(desk)
    desk.tell(article(20), act("eve", 0))
    ((_, read_at, _),) = desk.readers("eve")["eve"]["history"]
    assert [read_at, desk.facts()["a20"]["published_at"]] == pytest.approx([THEN, THEN], abs=HOUR)
    assert "tidings clock --present" in caplog.text
    desk.run(move_to_present(desk.control))
    desk.tell(article(21), act("ada", 0))
    assert desk.list_of("ada") == ["a21"]


def test_after_recent_history_a_live_event_moves_the_clock_and_an_import_does_not(desk):
    replayed(desk, time.time() - 30 * DAY)
    desk.tell(act("eve", 0))
    desk.tell(*(act(user_id, 11, at=time.time() - 20 * DAY) for user_id in ("ada", "bob")))
    for _ in range(2):
        assert desk.replica().now() == pytest.approx(time.time(), abs=1)
        assert desk.readers("ada")["ada"]["reads"] == 11
        desk.restore()
        desk.settle()


@pytest.mark.parametrize("hours_ago", [[5, 3, 1], [9000, 0]], ids=["today's", "corrected"])
def test_a_new_sites_first_stories_are_not_under_embargo(desk, hours_ago):
    for hours in hours_ago:
        desk.tell(article(0, published_at=time.time() - hours * HOUR))
    assert desk.replica().now() == pytest.approx(time.time(), abs=5)


def test_a_read_dated_in_the_future_counts_when_it_was_sent(desk):
    desk.tell(article(0), article(1), act("ada", 0, at=time.time() + 25 * HOUR))
    ((_, read_at, _),) = desk.readers("ada")["ada"]["history"]
    assert (read_at, desk.list_of("ada")) == (pytest.approx(time.time(), abs=60), ["a1"])


def test_what_is_past_retention_leaves_the_store_and_every_process(idle_desk, monkeypatch):
    monkeypatch.setattr("tidings.state.active.SHELF_LIFE", 0)
    monkeypatch.setattr("tidings.state.active.ActiveReaders._trim_at", 0)
    monkeypatch.setattr(maintenance, "CHECKPOINT_ENTRIES", 5)
    desk = idle_desk
    desk.given = {"retention_days": 3, "archive_articles": 0}
    desk.start()
    follower = desk.replica()
    follower.may_load = False
    desk.send_raw(Topic.ARTICLES, [b"a bad record, which says nothing of the time"])
    desk.settle()
    for number in range(12):
        desk.tell(*day(number))
        desk.run(follower.catch_up())
    desk.until(lambda: desk.run(desk.store.count(layout.ARTICLES)) <= 4)
    desk.until(lambda: desk.run(desk.store.count(layout.READERS)) <= 4 * 3)
    desk.run(follower.catch_up())
    assert {"a9", "a10", "a11"} <= set(desk.facts()) <= {"a8", "a9", "a10", "a11"}
    assert follower.swept == set()

    desk.tell({"article_id": "a0", "title": "A late correction"}, act("ada", 11, at=THEN + 11 * DAY + 9))
    assert "a0" not in desk.list_of("ada")


@pytest.mark.parametrize("limit", [{"retention_days": 3}, {"max_reads": 2}], ids=str)
def test_a_read_article_never_comes_back_after_trimming(idle_desk, limit):
    desk = idle_desk
    desk.given = limit
    desk.start()
    for number in range(8):
        at = THEN + number * DAY
        fans = [act(f"fan{number}-{n}", 0, at=at + 5) for n in range(5)]  # these keep the first article popular
        desk.tell(*day(number), article(100 + number, published_at=at + 4), *fans, act("ada", number, at=at + 9))
        assert f"a{100 + number}" in desk.list_of("ada")
        assert all(int(name[1:]) >= 100 for name in desk.list_of("ada"))
    assert desk.readers("ada")["ada"]["reads"] <= 4
    assert time.time() - desk.replica().now() > 365 * DAY
