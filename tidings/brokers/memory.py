"""The broker of the embedded mode: one partition a topic, which keeps its latest records."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Mapping, Sequence

from tidings.brokers.broker import (
    INPUTS,
    Assignment,
    Headers,
    Partition,
    PlainRecord,
    Record,
    Subscription,
    TopicOffsets,
)
from tidings.brokers.settings import AnyTopic, Topic

KEPT_RECORDS = 50_000
_FETCHED_RECORDS = 5000
_FOLLOW_SECONDS = 0.05


class MemoryBroker:
    def __init__(self) -> None:
        self._records: dict[AnyTopic, list[PlainRecord]] = defaultdict(list)
        self.sources: Mapping[AnyTopic, str] = {}  # no one else writes to memory
        self._starts = defaultdict[AnyTopic, int](int)
        self.topic_ids = defaultdict[AnyTopic, str](lambda: "memory")
        self.committed: dict[Partition, int] = {}
        self.arrival = asyncio.Event()

    async def create_topics(self, *others: AnyTopic) -> None:
        """They are always there."""

    async def send(
        self,
        topic: AnyTopic,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers] | None = None,
    ) -> None:
        records, now = self._records[topic], time.time_ns() // 1_000_000
        for key, value, entry in zip(keys, values, headers or [[]] * len(keys), strict=True):
            records.append(PlainRecord(value, key, topic.value, 0, self.end(topic), now, entry))
        if topic not in (Topic.CONTROL, Topic.IDENTITIES):
            done = self.committed.get(Partition(topic, 0), 0) if topic in INPUTS else self.end(topic)
            if (surplus := done - self._starts[topic] - KEPT_RECORDS) > KEPT_RECORDS:
                self.delete_before(topic, self._starts[topic] + surplus)
        self.arrival.set()
        await asyncio.sleep(0)

    async def offsets(self, topic: AnyTopic, uncommitted: bool = False) -> TopicOffsets:
        return TopicOffsets(self.topic_ids[topic], [self._starts[topic]], [self.end(topic)])

    async def worker_offsets(self, topic: AnyTopic) -> list[int]:
        return [self.committed.get(Partition(topic, 0), 0)]

    async def offset_at(self, partition: Partition, timestamp: int) -> int | None:
        return next((each.offset for each in self._records[partition.topic] if each.timestamp >= timestamp), None)

    async def follow(self, starts: Mapping[Partition, int]) -> AsyncGenerator[tuple[Partition, Sequence[Record]], None]:
        positions = dict(starts)
        while True:
            for partition, start in positions.items():
                if records := self.between(partition.topic, start, self.end(partition.topic)):
                    positions[partition] = records[-1].offset + 1
                    yield partition, records
            await asyncio.sleep(_FOLLOW_SECONDS)

    async def read(self, partition: Partition, start: int, end: int) -> AsyncGenerator[Sequence[Record], None]:
        yield self.between(partition.topic, start, end)

    def subscribe(self) -> Subscription:
        return _MemorySubscription(self)

    async def close(self) -> None:
        """There is nothing to release."""

    def delete_before(self, topic: AnyTopic, offset: int) -> None:
        del self._records[topic][: offset - self._starts[topic]]
        self._starts[topic] = offset

    def end(self, topic: AnyTopic) -> int:
        return self._starts[topic] + len(self._records[topic])

    def between(self, topic: AnyTopic, start: int, end: int) -> Sequence[Record]:
        return self._records[topic][max(0, start - self._starts[topic]) : max(0, end - self._starts[topic])]


class _MemorySubscription:
    def __init__(self, broker: MemoryBroker) -> None:
        self._broker = broker
        self._positions: dict[Partition, int] = {}

    async def claim(self) -> dict[Partition, Assignment]:
        claims = {}
        for partition in (Partition(topic, 0) for topic in INPUTS):
            identity, (start,), (end,) = await self._broker.offsets(partition.topic)
            claims[partition] = Assignment(identity, start, end, self._broker.committed.get(partition))
        return claims

    def seek(self, partition: Partition, offset: int) -> None:
        self._positions[partition] = offset

    async def fetch(self, partitions: set[Partition], wait: float) -> Mapping[Partition, Sequence[Record]]:
        self._broker.arrival.clear()
        if not any([await self.unfetched(partition) for partition in partitions]):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._broker.arrival.wait()
        fetched = {}
        for partition in partitions:
            start = self._positions[partition]
            if records := self._broker.between(partition.topic, start, start + _FETCHED_RECORDS):
                fetched[partition], self._positions[partition] = records, records[-1].offset + 1
        return fetched

    async def unfetched(self, partition: Partition) -> int:
        return self._broker.end(partition.topic) - self._positions[partition]

    def position(self, partition: Partition) -> int | None:
        return self._positions[partition]

    async def commit(self, offsets: Mapping[Partition, int]) -> None:
        self._broker.committed |= offsets

    async def close(self) -> None:
        """There is no group to leave."""
