"""The broker on Kafka, through aiokafka."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Mapping, Sequence
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka import errors as kafka

from tidings.brokers.broker import (
    INPUTS,
    Assignment,
    Headers,
    Partition,
    RebalanceError,
    Record,
    Subscription,
    TopicOffsets,
)
from tidings.brokers.kafka.aiokafka_adapter import Positions, forbid_topic_creation, on_metadata_update, stop_consumer
from tidings.brokers.kafka.connection import kafka_errors, live_aiokafka_options
from tidings.brokers.kafka.joined import Joined, describe_joined
from tidings.brokers.kafka.producer import BatchProducer
from tidings.brokers.kafka.topics import ensure_topics, group_offsets
from tidings.brokers.settings import AnyTopic, KafkaSettings, Topic
from tidings.errors import UnavailableError

WORKER_GROUP = "tidings-worker"
SESSION_SECONDS = 6  # the least that brokers allow by default; a dead worker's partitions wait this long
_JOIN_SECONDS = 30
_TOPIC_CHECK_SECONDS = 5
_TOPICS_CHANGED = "a topic was created again or given more partitions"
_SOURCES_CHANGED = "the deployment has other sources now"
_REBALANCING = "the consumer group is rebalancing"
_RECORD_GONE = "Kafka no longer has the next record to read"
_LONG_FETCH_GAP_SECONDS = 1  # in a longer gap, a topic could be replaced without our seeing an error


class KafkaBroker:
    def __init__(self, settings: KafkaSettings, timeout: float = 10.0) -> None:
        self._settings, self._timeout = settings, timeout
        self._producer = BatchProducer(settings, timeout)
        self.sources: Mapping[AnyTopic, str] = {}
        self._own_partitions: dict[
            AnyTopic, int
        ] = {}  # as last seen by `offsets`, from which callers have their numbers

    async def create_topics(self, *others: AnyTopic) -> None:
        await asyncio.to_thread(ensure_topics, self._settings, (*Topic, *others))

    async def send(
        self,
        topic: AnyTopic,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers] | None = None,
    ) -> None:
        await self._producer.send(self._settings.topic(topic), keys, values, headers)

    async def offsets(self, topic: AnyTopic, uncommitted: bool = False) -> TopicOffsets:
        (info,) = await describe_joined(self._settings, self.sources, topic)
        self._own_partitions[topic], partitions = info.own.partitions, info.partitions
        options = {"isolation_level": "read_uncommitted"} if uncommitted else {}
        async with self._reader(partitions, **options) as consumer, asyncio.timeout(self._timeout):
            starts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
        return TopicOffsets(info.id, [starts[each] for each in partitions], [ends[each] for each in partitions])

    async def worker_offsets(self, topic: AnyTopic) -> list[int]:
        names = list(filter(None, (self._settings.topic(topic), self.sources.get(topic))))
        return await asyncio.to_thread(group_offsets, self._settings, WORKER_GROUP, names)

    async def offset_at(self, partition: Partition, timestamp: int) -> int | None:
        wanted = await self._named(partition)
        async with self._reader([wanted]) as consumer, asyncio.timeout(self._timeout):
            found = (await consumer.offsets_for_times({wanted: timestamp}))[wanted]
        return found.offset if found else None

    async def follow(self, starts: Mapping[Partition, int]) -> AsyncGenerator[tuple[Partition, Sequence[Record]], None]:
        partitions = {await self._named(partition): partition for partition in starts}
        async with self._reader(list(partitions), auto_offset_reset="none", fetch_max_wait_ms=500) as consumer:
            for each, partition in partitions.items():
                consumer.seek(each, starts[partition])
            try:
                while True:
                    for each, records in (await consumer.getmany(timeout_ms=1000)).items():
                        yield partitions[each], records
            except kafka.OffsetOutOfRangeError as error:
                raise RebalanceError(_RECORD_GONE) from error

    async def read(self, partition: Partition, start: int, end: int) -> AsyncGenerator[Sequence[Record], None]:
        if start >= end:
            return
        wanted = await self._named(partition)
        async with self._reader([wanted]) as consumer:
            consumer.seek(wanted, start)
            position = start
            while position < end:
                async with asyncio.timeout(self._timeout):
                    records, stalled_at = [], position
                    while position == stalled_at:  # it can move with no records, past a transaction's marker
                        records = (await consumer.getmany(timeout_ms=200)).get(wanted, [])
                        position = await consumer.position(wanted)
                yield records if position <= end else [record for record in records if record.offset < end]

    def subscribe(self) -> Subscription:
        return _GroupSubscription(self._settings, self._timeout, lambda: self.sources)

    async def close(self) -> None:
        await self._producer.stop()

    async def _named(self, partition: Partition) -> TopicPartition:
        topic, number = partition
        if source := self.sources.get(topic):
            if topic not in self._own_partitions:
                await self.offsets(topic)
            if number >= self._own_partitions[topic]:
                return TopicPartition(source, number - self._own_partitions[topic])
        return TopicPartition(self._settings.topic(topic), number)

    @contextlib.asynccontextmanager
    async def _reader(self, partitions: list[TopicPartition], **options: Any) -> AsyncIterator[Any]:
        consumer = await _consumer(self._settings, **{"auto_offset_reset": "earliest"} | options)
        try:
            with kafka_errors(self._settings):
                async with asyncio.timeout(self._timeout):
                    await consumer.start()
                consumer.assign(partitions)
                yield consumer
        finally:
            await stop_consumer(consumer)


class _RebalanceListener(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.is_rebalancing = True
        self.rebalances = 0

    def on_partitions_revoked(self, revoked: object) -> None:
        self.is_rebalancing = True
        self.rebalances += 1

    def on_partitions_assigned(self, assigned: object) -> None:
        self.is_rebalancing = False


class _GroupSubscription:
    _positions: Positions

    def __init__(self, settings: KafkaSettings, timeout: float, sources: Callable[[], Mapping[AnyTopic, str]]) -> None:
        self._settings, self._timeout = settings, timeout
        self._wanted_sources, self._sources = sources, sources()
        self._numbered: dict[TopicPartition, Partition] = {}
        self._consumer: Any = None
        self._group = _RebalanceListener()
        self._rebalances_at_claim = 0
        self._claimed: dict[Partition, TopicPartition] = {}
        self._ends: dict[Partition, int] = {}
        self._watch: asyncio.Task[None] | None = None
        self._infos: list[Joined] = []
        self._topic_check_due, self._fetched_at = False, 0.0

    async def claim(self) -> dict[Partition, Assignment]:
        self._stop_watching()
        with self._errors():
            async with asyncio.timeout(_JOIN_SECONDS):
                await self._join()
                while self._group.is_rebalancing:
                    with contextlib.suppress(kafka.NoOffsetForPartitionError, kafka.OffsetOutOfRangeError):
                        await self._consumer.getmany(timeout_ms=50, max_records=1)
            self._rebalances_at_claim, self._positions = self._group.rebalances, Positions(self._consumer)
            assigned = list(self._consumer.assignment())
            self._topic_check_due, self._fetched_at = False, time.monotonic()
            self._infos = await self._describe()
            parts = [part for info in self._infos for part in info.parts]
            if any(len(self._consumer.partitions_for_topic(name) or ()) != count for name, _, count in parts):
                raise UnavailableError(_TOPICS_CHANGED)  # the assignment was made without some of the partitions
            ids = {part.name: info.id for info in self._infos for part in info.parts}
            async with asyncio.timeout(self._timeout):
                starts = await self._consumer.beginning_offsets(assigned) if assigned else {}
                ends = await self._consumer.end_offsets(assigned) if assigned else {}
                committed = await asyncio.gather(*map(self._consumer.committed, assigned))
        self._numbered = {
            each: Partition(topic, number)
            for topic, info in zip(INPUTS, self._infos, strict=True)
            for number, each in enumerate(info.partitions)
        }
        self._claimed = {self._numbered[each]: each for each in assigned}
        self._ends = {partition: ends[each] for partition, each in self._claimed.items()}
        self._watch = asyncio.create_task(self._watch_topics())
        return {
            partition: Assignment(
                ids[each.topic], starts[each], ends[each], offset, each.topic in self._sources.values()
            )
            for (partition, each), offset in zip(self._claimed.items(), committed, strict=True)
        }

    def seek(self, partition: Partition, offset: int) -> None:
        with self._errors():
            self._consumer.seek(self._claimed[partition], offset)

    async def fetch(self, partitions: set[Partition], wait: float) -> Mapping[Partition, Sequence[Record]]:
        with self._errors():
            self._check()
            paused = self._consumer.paused()
            for partition, each in self._claimed.items():
                if (each in paused) == (partition in partitions):
                    (self._consumer.resume if each in paused else self._consumer.pause)(each)
            async with asyncio.timeout(_JOIN_SECONDS):
                fetched = await self._consumer.getmany(timeout_ms=wait * 1000)
            self._check()
        self._topic_check_due |= time.monotonic() - self._fetched_at > _LONG_FETCH_GAP_SECONDS
        if fetched and self._topic_check_due:  # a new topic's records, taken for the old one's, would count twice
            self._topic_check_due = False
            await self._check_topics()
        self._fetched_at = time.monotonic()
        return {self._numbered[each]: records for each, records in fetched.items()}

    async def unfetched(self, partition: Partition) -> int:
        return self._positions.lag(self._claimed[partition], self._ends[partition])

    def position(self, partition: Partition) -> int | None:
        return self._positions.of(self._claimed[partition])

    async def commit(self, offsets: Mapping[Partition, int]) -> None:
        with self._errors():
            self._check()
            async with asyncio.timeout(self._timeout):
                await self._consumer.commit({self._claimed[partition]: at for partition, at in offsets.items()})

    async def close(self) -> None:
        self._stop_watching()
        consumer, self._consumer = self._consumer, None
        if consumer:
            await stop_consumer(consumer)

    async def _join(self) -> None:
        if self._sources != self._wanted_sources():
            await self.close()
            self._sources = self._wanted_sources()
        if self._consumer is None:
            if self._sources:
                await self._describe()  # to name one that is missing, for which the consumer would only wait
            self._consumer = await _consumer(
                self._settings,
                group_id=self._settings.prefixed(WORKER_GROUP),
                auto_offset_reset="none",  # we seek ourselves, and must hear if Kafka drops what we have yet to read
                session_timeout_ms=SESSION_SECONDS * 1000,
                rebalance_timeout_ms=SESSION_SECONDS * 1000,
                heartbeat_interval_ms=500,
            )
            self._group = _RebalanceListener()
            self._consumer.subscribe(
                [*map(self._settings.topic, INPUTS), *self._sources.values()], listener=self._group
            )
            on_metadata_update(self._consumer, self._request_topic_check)
            await self._consumer.start()

    def _request_topic_check(self) -> None:
        """The consumer asks for new metadata when a fetch finds its topic gone."""
        self._topic_check_due = True

    def _check(self) -> None:
        if self._watch and self._watch.done():
            self._watch.result()
        if self._group.rebalances != self._rebalances_at_claim:
            raise RebalanceError(_REBALANCING)
        if self._sources != self._wanted_sources():
            raise RebalanceError(_SOURCES_CHANGED)

    async def _describe(self) -> list[Joined]:
        return await describe_joined(self._settings, self._sources, *INPUTS)

    async def _watch_topics(self) -> None:
        while True:
            await asyncio.sleep(_TOPIC_CHECK_SECONDS)
            await self._check_topics()

    async def _check_topics(self) -> None:
        """The consumer itself would neither report a dead broker nor tell a recreated topic from the old one."""
        if await self._describe() != self._infos:
            raise UnavailableError(_TOPICS_CHANGED)

    def _stop_watching(self) -> None:
        if self._watch and not self._watch.cancel() and not self._watch.cancelled():
            self._watch.exception()
        self._watch = None

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        with kafka_errors(self._settings):
            try:
                yield
            except (kafka.CommitFailedError, kafka.IllegalStateError) as error:
                raise RebalanceError(_REBALANCING) from error
            except kafka.OffsetOutOfRangeError as error:
                raise RebalanceError(_RECORD_GONE) from error


async def _consumer(settings: KafkaSettings, **options: Any) -> Any:
    forbid_topic_creation()
    usual = {
        "enable_auto_commit": False,
        "isolation_level": "read_committed",
        "fetch_max_wait_ms": 50,
        "max_partition_fetch_bytes": 512 * 1024,
        "request_timeout_ms": (SESSION_SECONDS + 4) * 1000,
        "retry_backoff_ms": 50,
    }
    return AIOKafkaConsumer(**await live_aiokafka_options(settings) | usual | options)
