"""Each step of the commit sequence fails, and the store goes back in time."""

import asyncio
import contextlib
import copy
import logging
import time

import pytest

from streams.worker import maintenance
from tests.support.desk import Desk, act, article, ids, small_model
from tidings.brokers.memory import _MemorySubscription
from tidings.brokers.settings import Topic
from tidings.errors import TidingsError, UnavailableError
from tidings.rules import Rule
from tidings.state import layout
from tidings.stores.memory import MemoryStore
from tidings.stores.store import Change, get_all

STEPS = {
    "read readers": (lambda desk: desk.store, "read", lambda table, *_: table == layout.READERS),
    "write readers": (lambda desk: desk.store, "commit", lambda change: layout.READERS in change.write),
    "write articles": (lambda desk: desk.store, "commit", lambda change: layout.ARTICLES in change.write),
    "send lists": (lambda desk: desk.broker, "send", lambda topic, *_: topic is Topic.RECOMMENDATIONS),
    "send dead letters": (lambda desk: desk.broker, "send", lambda topic, *_: topic is Topic.DEAD_LETTER),
    "commit offsets": (lambda _: _MemorySubscription, "commit", lambda _, offsets: any(offsets.values())),
}


class CrashError(TidingsError):
    """Ends the worker, and its memory with it."""


def intercept_once(monkeypatch, desk, step, action, has_effect=True):
    owner, name, is_step = STEPS[step]
    original, pending = getattr(owner(desk), name), [action]

    async def intercepted(*arguments):
        if not (pending and is_step(*arguments)):
            return await original(*arguments)
        pending.clear()
        answer = await original(*arguments) if has_effect else None
        await action(lambda: original(*arguments))
        return answer

    monkeypatch.setattr(owner(desk), name, intercepted)
    return pending


def restore(desk, snapshot):
    vars(desk.store).update(vars(copy.deepcopy(snapshot)))


@pytest.mark.parametrize("has_effect", [False, True], ids=["refused", "answer lost"])
@pytest.mark.parametrize("error", [UnavailableError, CrashError])
@pytest.mark.parametrize("step", STEPS)
def test_a_failure_at_any_step_loses_nothing_and_counts_nothing_twice(idle_desk, monkeypatch, step, error, has_effect):
    async def fail(_):
        raise error("on purpose")

    desk = idle_desk
    desk.send(article(0), article(1), {"article_id": "untitled", "section": "sport"})
    desk.send(act("ada", 0), act("ada", 1, "impression"), {"user_id": "bob"})
    pending = intercept_once(monkeypatch, desk, step, fail, has_effect)
    try:
        desk.start(push_rate=0)
        desk.until(lambda: not pending)
        desk.settle()
    except CrashError:
        desk.start(push_rate=0)
    facts = desk.facts()
    assert (facts["a0"]["reads"], facts["a1"]["shown"], desk.list_of("ada")) == (1, 1, ["a1"])
    assert {letter["key"] for letter in desk.dead_letters()} == {b"untitled", b"bob"}


def test_a_restart_sends_and_counts_nothing_again(desk):
    desk.tell(article(0), article(1), act("ada", 0), act("ada", 1, "impression"), {"user_id": "bob"})
    before = desk.facts(), desk.all_lists(), desk.dead_letters()
    desk.stop()
    desk.start(push_rate=0)
    assert (desk.facts(), desk.all_lists(), desk.dead_letters()) == before


def test_a_process_that_starts_from_a_checkpoint_sees_the_same(desk, monkeypatch):
    desk.tell(*map(article, range(5)), *(act(f"u{n}", n % 5, "impression") for n in range(9)))
    before = desk.facts()
    monkeypatch.setattr(maintenance, "CHECKPOINT_ENTRIES", 1)
    monkeypatch.setattr(maintenance, "_SECONDS_FOR_FOLLOWERS", 0)
    desk.until(lambda: desk.run(desk.store.read(layout.META, (), 0)).entries is None)
    assert desk.facts() == before


@pytest.mark.parametrize("back_to", ["snapshot", "nothing"])
def test_a_rebuild_restores_everything_and_sends_no_list_from_the_past(desk, back_to):
    desk.tell(article(0), article(1), act("ada", 0), act("eve", 9))
    snapshot = copy.deepcopy(desk.store) if back_to == "snapshot" else MemoryStore()
    desk.run(desk.control.forget("eve"))
    desk.run(desk.control.set_rule(Rule(rule_id="r", action="block", article_id="a2", until=time.time() + 999)))
    desk.tell(article(2), article(3), act("ada", 1), act("ada", 3, "impression"), {"user_id": "bad"})
    desk.stop()
    desk.start(batch_size=1)
    before, sent = (desk.facts(), desk.readers("ada", "eve"), desk.dead_letters()), len(desk.all_lists()["ada"])
    restore(desk, snapshot)
    desk.settle()
    desk.wait(0.05)
    assert (desk.facts(), desk.readers("ada", "eve"), desk.dead_letters()) == before
    assert list(map(ids, desk.all_lists()["ada"][sent:])) in ([], [["a3"]])
    assert desk.all_lists()["eve"][-1] is None
    assert (desk.replica().engine.model.id, len(desk.replica().rules)) == (small_model().id, 1)
    assert (desk.list_of("ada"), before[1]["eve"]["reads"]) == (["a3"], 0)


def test_a_snapshot_from_before_a_swap_gets_the_active_model_again(desk):
    desk.tell(*map(article, range(8)))
    snapshot = copy.deepcopy(desk.store)
    desk.use(small_model(5))
    before = desk.facts()
    restore(desk, snapshot)
    desk.until(lambda: desk.replica().engine.model.id == small_model(5).id)
    assert desk.facts() == before


def test_a_chore_that_swallows_its_cancellation_does_not_hang_the_recovery(desk, monkeypatch):
    async def stubborn(_):
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.sleep(999)
        await asyncio.sleep(999)

    monkeypatch.setattr(maintenance.Maintenance, "sweep_daily", stubborn)
    desk.stop()
    desk.start()
    monkeypatch.undo()
    restore(desk, MemoryStore())
    desk.tell(article(0), article(1), act("ada", 0))
    assert desk.list_of("ada") == ["a1"]


def test_a_rebuild_of_replayed_years_gives_the_same_counts(desk):
    for year in range(3):
        at = 1.5e9 + year * 365 * 86_400
        desk.tell(article(year, published_at=at), *(act(f"u{n % 3}", year, at=at + n) for n in range(6)))
    before = desk.facts(), desk.readers("u0", "u1")
    restore(desk, MemoryStore())
    desk.settle()
    assert (desk.facts(), desk.readers("u0", "u1")) == before


def test_an_unknown_format_stops_a_running_worker(desk):
    desk.run(desk.store.commit(Change(write={layout.META: {layout.FORMAT_FIELD: b"99"}})))
    with pytest.raises(TidingsError, match="format 99"):
        desk.tell(act("ada", 0))
    assert desk.run(get_all(desk.store, layout.READERS)) == {}


def test_an_erased_reader_leaves_a_tombstone_and_can_start_afresh(desk):
    desk.tell(article(0), article(1), act("ada", 0), act("bob", 0))
    desk.stop()
    desk.send(act("ada", 1))  # not yet read by any worker
    desk.run(desk.control.forget("ada"))
    desk.start()
    desk.tell(article(2))
    assert (desk.all_lists()["ada"][-1], desk.readers("ada")["ada"]["history"]) == (None, [])
    desk.tell(act("ada", 2))
    desk.run(desk.control.sync())
    assert sorted(desk.list_of("ada")) == ["a0", "a1"]
    assert [reader["reads"] for reader in desk.readers("ada", "bob").values()] == [1, 1]


def test_an_erased_readers_id_soon_leaves_the_store(idle_desk, monkeypatch):
    monkeypatch.setattr(maintenance, "_SECONDS_AFTER_ERASURE", 0)
    monkeypatch.setattr(maintenance, "_SECONDS_FOR_FOLLOWERS", 0)
    idle_desk.start()
    idle_desk.tell(article(0), act("ada-lovelace", 0))
    assert "ada-lovelace" in repr(vars(idle_desk.store))
    idle_desk.run(idle_desk.control.forget("ada-lovelace"))
    idle_desk.until(lambda: "ada-lovelace" not in repr(vars(idle_desk.store)), 10)


@pytest.mark.parametrize("then_dies", [False, True])
def test_a_list_that_overtakes_a_tombstone_is_taken_back(desk, monkeypatch, then_dies):
    async def erase_first(send):
        await desk.control.forget("ada")
        await send()
        if then_dies:
            raise CrashError("on purpose")

    intercept_once(monkeypatch, desk, "send lists", erase_first, has_effect=False)
    try:
        desk.tell(article(0), act("ada", 0))
    except CrashError:
        desk.start()
    assert [ranked is None for ranked in desk.all_lists()["ada"]] == [True, False, True]


def test_a_slow_list_does_not_stay_after_another_workers_push(desk, runner, monkeypatch):
    other = Desk(runner, desk.control)
    desk.stop()
    other.start(push_rate=0)
    other.stop()
    desk.start(push_rate=0)
    desk.tell(article(0), article(1), article(2))

    async def push_first(send):
        await desk.control.set_rule(Rule(rule_id="r", action="block", article_id="a1", until=time.time() + 999))
        await other.worker._lists.push(["ada"])
        await send()

    intercept_once(monkeypatch, desk, "send lists", push_first, has_effect=False)
    desk.tell(act("ada", 0))
    assert [sorted(ids(ranked)) for ranked in desk.all_lists()["ada"]] == [["a2"], ["a1", "a2"], ["a2"]]


def test_a_long_outage_is_logged_once(desk, monkeypatch, caplog):
    attempts = []

    async def refuse(*_):
        attempts.append(1)
        raise UnavailableError("cannot reach it")

    monkeypatch.setattr(desk.store, "read", refuse)
    with caplog.at_level(logging.WARNING):
        desk.until(lambda: len(attempts) > 10)
    assert (caplog.messages, desk.worker.is_ready) == (["waiting: cannot reach it"], False)
