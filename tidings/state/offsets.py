"""How far the store has applied each partition. These offsets are written with the state that they lead to."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct
from xxhash import xxh32_intdigest

from tidings.brokers.broker import INPUTS, Broker, Partition, Record
from tidings.brokers.settings import Topic
from tidings.state import layout
from tidings.stores.store import Change, ConflictError, Store, get_all


class Fingerprint(NamedTuple):
    """Finds a record again in a copy of its topic."""

    timestamp: int
    digest: int

    @classmethod
    def of(cls, record: Record) -> "Fingerprint":
        return cls(record.timestamp, xxh32_intdigest((record.key or b"") + (record.value or b"")))


class AppliedOffset(Struct, frozen=True, omit_defaults=True):
    """Records before `applied` are counted, and the lists for those before `sent` are confirmed."""

    topic_id: str
    applied: int
    sent: int
    refused: dict[int, str] = {}
    """By offset, the causes of dead letters that may be unsent, and that decoding the record again would not find."""
    last: Fingerprint | None = None
    """Of the record before `applied`."""


class StoredOffset(NamedTuple):
    offset: AppliedOffset
    packed: bytes
    """As the store has it. A write is made on condition that it still does."""

    @classmethod
    def of(cls, offset: AppliedOffset) -> "StoredOffset":
        return cls(offset, layout.pack(offset))


async def read_offsets(store: Store) -> dict[Partition, StoredOffset]:
    stored = await get_all(store, layout.OFFSETS)
    return {_partition(name): StoredOffset(layout.unpack(each, AppliedOffset), each) for name, each in stored.items()}


def advance(moves: Mapping[Partition, tuple[StoredOffset | None, StoredOffset]]) -> Change:
    """Each partition's offset from the first value to the second."""
    named = [(partition.name.encode(), old, new) for partition, (old, new) in moves.items()]
    return Change(
        expect={layout.OFFSETS: {name: old.packed if old else None for name, old, _ in named}},
        write={layout.OFFSETS: {name: new.packed for name, _, new in named}},
    )


def is_about_offsets(conflict: ConflictError) -> bool:
    return conflict.table == layout.OFFSETS


async def lag(broker: Broker, store: Store) -> dict[Partition, range]:
    """The offsets of the input records that Kafka has and the store has yet to apply."""
    topics = {topic: await broker.offsets(topic) for topic in INPUTS}
    applied = {(partition, each.topic_id): each.applied for partition, (each, _) in (await read_offsets(store)).items()}
    return {
        (partition := Partition(topic, number)): range(max(start, applied.get((partition, topic_id), 0)), end)
        for topic, (topic_id, starts, ends) in topics.items()
        for number, (start, end) in enumerate(zip(starts, ends, strict=True))
    }


async def has_lost_records(broker: Broker, store: Store, topic: Topic) -> bool:
    """Whether the store lacks records that workers once applied, and that Kafka still has."""
    committed, (topic_id, starts, ends) = await broker.worker_offsets(topic), await broker.offsets(topic)
    stored = await read_offsets(store)
    for number, (start, sent, end) in enumerate(zip(starts, committed, ends, strict=False)):
        found = stored.get(Partition(topic, number))
        is_same_topic = found is None or found.offset.topic_id == topic_id
        if is_same_topic and max(start, found.offset.applied if found else 0) < sent <= end:
            return True
    return False


async def note_loss(store: Store, partition: Partition, records: int) -> None:
    await store.commit(Change(write={layout.LOSSES: {partition.name.encode(): b"%d" % records}}))


async def read_losses(store: Store) -> dict[Partition, int]:
    """How many records Kafka dropped before they were applied."""
    return {_partition(name): int(count) for name, count in (await get_all(store, layout.LOSSES)).items()}


def _partition(name: bytes) -> Partition:
    topic, _, number = name.decode().rpartition("/")
    return Partition(Topic(topic), int(number))
