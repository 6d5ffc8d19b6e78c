"""A source's partitions are numbered after our own topic's, so their offsets must move when that gains partitions."""

from collections.abc import Mapping

from msgspec.structs import replace

from tidings.brokers.broker import Partition, RebalanceError
from tidings.brokers.settings import AnyTopic
from tidings.state import layout
from tidings.state.offsets import StoredOffset, read_offsets
from tidings.stores.store import Change, ConflictError, Store


async def renumber_offsets(store: Store, topic: AnyTopic, topic_id: str) -> None:
    """All in one write, since one partition's new number is another's old one, and that may be another worker's."""
    stored = await read_offsets(store)
    left: dict[Partition, StoredOffset | None] = {}
    moved: dict[Partition, StoredOffset | None] = {}
    for partition, (offset, _) in stored.items():
        if partition.topic is topic and (counts := _own_partitions(offset.topic_id, topic_id)):
            before, now = counts
            if before > now:
                raise RebalanceError("another worker has seen more partitions")
            number = partition.number + (now - before if partition.number >= before else 0)
            left[partition] = None
            moved[Partition(topic, number)] = StoredOffset.of(replace(offset, topic_id=topic_id))
    if changes := left | moved:
        expected = {partition: stored.get(partition) for partition in changes}
        try:
            await store.commit(
                Change(expect={layout.OFFSETS: _packed(expected)}, write={layout.OFFSETS: _packed(changes)})
            )
        except ConflictError:
            await renumber_offsets(store, topic, topic_id)  # usually another worker has just done it


def _own_partitions(old_id: str, new_id: str) -> tuple[int, int] | None:
    """Before and now, if that is all in which two ids of a `Joined` differ."""
    old, new = old_id.split("/"), new_id.split("/")
    return (int(old[1]), int(new[1])) if len(old) == len(new) == 3 and old != new and old[::2] == new[::2] else None


def _packed(offsets: Mapping[Partition, StoredOffset | None]) -> dict[bytes, bytes | None]:
    return {partition.name.encode(): each.packed if each else None for partition, each in offsets.items()}
