"""The broker on Kafka, through aiokafka."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition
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
from tidings.brokers.kafka.connection import check_connection, connection_options, kafka_errors
from tidings.brokers.kafka.producer import BatchProducer
from tidings.brokers.kafka.topics import TopicInfo, describe_topics, ensure_topics
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.errors import UnavailableError

WORKER_GROUP = "tidings-worker"
SESSION_SECONDS = 6  # the least that brokers allow by default; a dead worker's partitions wait this long
_JOIN_SECONDS = 30
_TOPIC_CHECK_SECONDS = 5
_TOPICS_CHANGED = "a topic was created again or given more partitions"
_BLIND_SECONDS = 1  # between two fetches; a topic could be replaced in a longer gap without our seeing an error


class KafkaBroker:
    def __init__(self, settings: KafkaSettings, timeout: float = 10.0) -> None:
        self._settings, self._timeout = settings, timeout
        self._producer = BatchProducer(settings, timeout)

    async def create_topics(self) -> None:
        await asyncio.to_thread(ensure_topics, self._settings)

    async def send(
        self,
        topic: Topic,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers] | None = None,
    ) -> None:
        await self._producer.send(self._settings.topic(topic), keys, values, headers)

    async def offsets(self, topic: Topic) -> TopicOffsets:
        (info,) = await _describe(self._settings, topic)
        partitions = [TopicPartition(info.name, number) for number in range(info.partitions)]
        async with self._reader(partitions) as consumer, asyncio.timeout(self._timeout):
            starts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
        return TopicOffsets(info.id, [starts[each] for each in partitions], [ends[each] for each in partitions])

    async def read(self, partition: Partition, start: int, end: int) -> AsyncIterator[Sequence[Record]]:
        if start >= end:
            return
        wanted = TopicPartition(self._settings.topic(partition.topic), partition.number)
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
        return _GroupSubscription(self._settings, self._timeout)

    async def close(self) -> None:
        await self._producer.stop()

    @contextlib.asynccontextmanager
    async def _reader(self, partitions: list[TopicPartition]) -> AsyncIterator[Any]:
        consumer = _consumer(self._settings, auto_offset_reset="earliest")
        try:
            with kafka_errors(self._settings):
                async with asyncio.timeout(self._timeout):
                    await consumer.start()
                consumer.assign(partitions)
                yield consumer
        finally:
            await _stop(consumer)


class _GroupSubscription:
    def __init__(self, settings: KafkaSettings, timeout: float) -> None:
        self._settings, self._timeout = settings, timeout
        self._topics = {settings.topic(topic): topic for topic in INPUTS}
        self._consumer: Any = None
        self._assignment: Any = None
        self._claimed: dict[Partition, TopicPartition] = {}
        self._ends: dict[Partition, int] = {}
        self._watch: asyncio.Task[None] | None = None
        self._infos: list[TopicInfo] = []
        self._has_doubts, self._fetched_at = False, 0.0

    async def claim(self) -> dict[Partition, Assignment]:
        self._stop_watching()
        with self._errors():
            async with asyncio.timeout(_JOIN_SECONDS):
                await self._join()
                state = self._consumer._subscription
                while state.reassignment_in_progress:
                    with contextlib.suppress(kafka.NoOffsetForPartitionError, kafka.OffsetOutOfRangeError):
                        await self._consumer.getmany(timeout_ms=50, max_records=1)
                self._assignment = state.subscription.assignment
            self._has_doubts, self._fetched_at = False, time.monotonic()
            self._infos = await _describe(self._settings, *INPUTS)
            cluster = self._consumer._client.cluster
            if any(len(cluster.partitions_for_topic(info.name) or ()) != info.partitions for info in self._infos):
                raise UnavailableError(_TOPICS_CHANGED)  # the shares were made without some of the partitions
            ids, assigned = {info.name: info.id for info in self._infos}, list(self._assignment.tps)
            async with asyncio.timeout(self._timeout):
                starts = await self._consumer.beginning_offsets(assigned) if assigned else {}
                ends = await self._consumer.end_offsets(assigned) if assigned else {}
                committed = await asyncio.gather(*map(self._consumer.committed, assigned))
        self._claimed = {Partition(self._topics[each.topic], each.partition): each for each in assigned}
        self._ends = {partition: ends[each] for partition, each in self._claimed.items()}
        self._watch = asyncio.create_task(self._watch_topics())
        return {
            partition: Assignment(ids[each.topic], starts[each], ends[each], offset)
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
        self._has_doubts |= time.monotonic() - self._fetched_at > _BLIND_SECONDS
        if fetched and self._has_doubts:  # a new topic's records, counted as the old one's, would be counted again
            self._has_doubts = False
            await self._check_topics()
        self._fetched_at = time.monotonic()
        return {Partition(self._topics[each.topic], each.partition): records for each, records in fetched.items()}

    async def unfetched(self, partition: Partition) -> int:
        state = self._assignment.state_value(self._claimed[partition])
        return max(0, max(state.lso or 0, self._ends[partition]) - state.position) if state.has_valid_position else 0

    async def commit(self, offsets: Mapping[Partition, int]) -> None:
        with self._errors():
            self._check()
            async with asyncio.timeout(self._timeout):
                await self._consumer.commit({self._claimed[partition]: at for partition, at in offsets.items()})

    async def close(self) -> None:
        self._stop_watching()
        consumer, self._consumer = self._consumer, None
        if consumer:
            await _stop(consumer)

    async def _join(self) -> None:
        if self._consumer is None:
            await check_connection(self._settings)
            self._consumer = _consumer(
                self._settings,
                *self._topics,
                group_id=self._settings.prefixed(WORKER_GROUP),
                auto_offset_reset="none",  # we seek ourselves, and must hear if Kafka drops what we have yet to read
                session_timeout_ms=SESSION_SECONDS * 1000,
                rebalance_timeout_ms=SESSION_SECONDS * 1000,
                heartbeat_interval_ms=500,
            )
            self._consumer._client.cluster.add_listener(self._doubt)
            await self._consumer.start()

    def _doubt(self, _: object) -> None:
        """The consumer asks for new metadata when a fetch finds its topic gone."""
        self._has_doubts = True

    def _check(self) -> None:
        if self._watch and self._watch.done():
            self._watch.result()
        if not self._assignment.active or self._consumer._subscription.reassignment_in_progress:
            raise RebalanceError("the workers are sharing the partitions anew")

    async def _watch_topics(self) -> None:
        while True:
            await asyncio.sleep(_TOPIC_CHECK_SECONDS)
            await self._check_topics()

    async def _check_topics(self) -> None:
        """The consumer itself would neither report a dead broker nor tell a recreated topic from the old one."""
        if await _describe(self._settings, *INPUTS) != self._infos:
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
                raise RebalanceError("the workers are sharing the partitions anew") from error
            except kafka.OffsetOutOfRangeError as error:
                raise RebalanceError("Kafka no longer has the next record to read") from error


def _consumer(settings: KafkaSettings, *topics: str, **options: Any) -> Any:
    return AIOKafkaConsumer(
        *topics,
        **connection_options(settings),
        enable_auto_commit=False,
        isolation_level="read_committed",
        fetch_max_wait_ms=50,
        max_partition_fetch_bytes=512 * 1024,
        request_timeout_ms=(SESSION_SECONDS + 4) * 1000,
        retry_backoff_ms=50,
        **options,
    )


async def _stop(consumer: Any) -> None:
    """With the broker down, `stop` can wait for ever."""
    stopping = asyncio.create_task(consumer.stop())
    await asyncio.wait([stopping], timeout=2)
    if stopping.cancel() or stopping.cancelled() or stopping.exception():
        for part in (consumer._fetcher, consumer._client):
            if part is not None:
                await asyncio.wait([asyncio.create_task(part.close())], timeout=1)


async def _describe(settings: KafkaSettings, *topics: Topic) -> list[TopicInfo]:
    found = await asyncio.to_thread(describe_topics, settings)
    if missing := [settings.topic(topic) for topic in (*topics, *Topic) if topic not in found]:
        raise UnavailableError(
            f"Kafka has no topic {missing[0]}; check --namespace, or run `tidings worker` to create it"
        )
    return [found[topic] for topic in topics]
