import asyncio
import time

import pytest

from streams.worker import worker
from tests.streams.worker.test_recovery import restore
from tests.support.desk import act, article, ids
from tidings.state import layout
from tidings.stores.memory import MemoryStore


@pytest.fixture(autouse=True)
def _small_backlogs(monkeypatch):
    monkeypatch.setattr(worker, "BUSY_LAG", 2)
    monkeypatch.setattr(worker, "REBUILD_QUIET_SECONDS", 0)  # as if embedding the next articles had outlasted it


def test_no_push_comes_before_the_last_batch_of_a_rebuild(desk):
    start = time.time() - 60
    desk.tell(
        *(article(number, published_at=start) for number in range(4)),
        article(4, published_at=start + 2.5),
        *(act("ada", number, at=start + 1 + number) for number in range(4)),
    )
    desk.stop()
    desk.start(batch_size=2)
    sent = len(desk.all_lists()["ada"])
    restore(desk, MemoryStore())
    desk.settle()
    assert {name for ranked in desk.all_lists()["ada"][sent - 1 :] for name in ids(ranked)} == {"a4"}


def test_no_list_holds_what_its_reader_had_written_by_its_time(desk, monkeypatch):
    read = desk.store.read

    async def read_readers_slowly(table, *arguments):
        await asyncio.sleep(0.03 if table == layout.READERS else 0)
        return await read(table, *arguments)

    monkeypatch.setattr(desk.store, "read", read_readers_slowly)
    times = {number: 1.6e9 + 60 * number for number in range(12)}
    desk.stop()
    desk.send(*(article(number, published_at=at) for number, at in times.items()))
    desk.send(*(act("ada", number, "publish", at=at) for number, at in times.items()))
    desk.start(batch_size=2)
    lists = desk.all_lists()["ada"]
    assert len(lists) >= 6
    assert not any(map(ids, lists))
