import asyncio

import pytest

from tidings.brokers.broker import Partition, RebalanceError
from tidings.brokers.kafka.joined import Joined
from tidings.brokers.kafka.topics import TopicInfo
from tidings.brokers.settings import Topic
from tidings.state.offsets import AppliedOffset, StoredOffset, advance, read_offsets
from tidings.state.renumbering import renumber_offsets
from tidings.stores.memory import MemoryStore


def joined(own_partitions, source="theirs"):
    return Joined(TopicInfo("own", "ours", own_partitions), TopicInfo("source", source, 3)).id


def applied_after(*topic_ids):
    """By partition. At first, each has applied as many records as its number."""

    async def run():
        store, offsets = MemoryStore(), [StoredOffset.of(AppliedOffset(joined(2), n, n)) for n in range(5)]
        await store.commit(advance({Partition(Topic.ARTICLES, n): (None, each) for n, each in enumerate(offsets)}))
        await asyncio.gather(*(renumber_offsets(store, Topic.ARTICLES, each) for each in topic_ids))
        return {partition.number: each.offset.applied for partition, each in (await read_offsets(store)).items()}

    return asyncio.run(run())


def test_offsets_move_once_however_many_workers_try():
    assert applied_after(joined(4), joined(4)) == {0: 0, 1: 1, 4: 2, 5: 3, 6: 4}


@pytest.mark.parametrize("topic_id", [joined(2), joined(4, "another"), "ours"])
def test_no_other_change_moves_them(topic_id):
    assert applied_after(topic_id) == {number: number for number in range(5)}


def test_a_worker_that_is_behind_joins_again():
    with pytest.raises(RebalanceError):
        applied_after(joined(1))
