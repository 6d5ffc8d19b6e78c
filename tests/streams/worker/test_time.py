"""The clock, and retention as it passes."""

import time

import pytest

from streams.worker import maintenance
from tests.support.desk import act, article
from tidings.brokers.settings import Topic
from tidings.engine.clock import Clock, Timekeeper
from tidings.engine.settings import DAY, HOUR
from tidings.state import layout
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


def test_a_backlog_does_not_set_a_live_clock_back():
    before_outage, backlog = Clock(WALL - 5 * HOUR, WALL - 5 * HOUR), [WALL - 4 * HOUR, WALL - 3 * HOUR]
    assert Timekeeper().advance(before_outage, backlog, WALL, of_articles=False).now(WALL) == WALL


def test_a_rebuild_of_live_traffic_ends_at_the_wall_clock():
    evening = WALL - 5 * HOUR
    assert Timekeeper().advance(Clock(), [evening], WALL, of_articles=False, sent=evening + 1).now(WALL) == WALL


def test_what_is_past_retention_leaves_the_store_and_every_process(idle_desk, monkeypatch):
    monkeypatch.setattr("tidings.state.replica.SHELF_LIFE", 0)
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
