"""The producer that the worker, replay and the HTTP API share."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from itertools import repeat
from time import time
from typing import Any, NamedTuple, Self

from aiokafka import AIOKafkaProducer

from tidings.brokers.kafka.aiokafka_adapter import abort_producer
from tidings.brokers.kafka.connection import check_connection, kafka_errors, live_aiokafka_options
from tidings.brokers.kafka.partitions import partitions_of
from tidings.brokers.settings import KafkaSettings
from tidings.errors import TidingsError

Headers = list[tuple[str, bytes]]

MAX_VALUE_BYTES = 1_000_000  # brokers take batches of 1 MiB unless told otherwise
_BATCH_BYTES = 512 * 1024


class _Send(NamedTuple):
    topic: str
    keys: Sequence[bytes | None]
    values: Sequence[bytes | None]
    headers: Sequence[Headers] | None
    confirmed: asyncio.Future[None]


class BatchProducer:
    """Idempotent, confirmed by all replicas, and partitioned like Kafka's Java client.

    Records with one key are written in the order of the calls. Calls that arrive while a request is under way share
    the next one. After an error, any of the call's records may have been written, the calls waiting behind it fail too
    so that none overtakes it, and the next call connects afresh.

        async with BatchProducer(settings) as producer:
            await producer.send(settings.topic(Topic.INTERACTIONS), keys, values)
    """

    def __init__(self, settings: KafkaSettings, timeout: float = 10.0) -> None:
        self._settings = settings
        self._timeout = timeout
        self._producer: AIOKafkaProducer | None = None
        self._waiting: list[_Send] = []
        self._delivery: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    async def start(self) -> None:
        """Fail now if Kafka cannot be reached. Optional: `send` connects when it has to."""
        await check_connection(self._settings)

    async def stop(self) -> None:
        """Let the calls under way end, each within the timeout, and disconnect."""
        if self._delivery:
            await asyncio.wait([self._delivery])
        await self._disconnect()

    async def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers] | None = None,
    ) -> None:
        """Return once Kafka has every record. `topic` is the full name; `headers` has an entry for each record."""
        if len(keys) != len(values) or (headers is not None and len(headers) != len(keys)):
            raise ValueError("keys, values and headers must be equally many")
        if not keys:
            return
        # Refused here, it fails no other call that would have shared its request.
        if (largest := max(map(len, filter(None, values)), default=0)) > MAX_VALUE_BYTES:
            raise TidingsError(f"a record for {topic} has {largest:,} bytes; keep it within {MAX_VALUE_BYTES:,}")
        confirmed = asyncio.get_running_loop().create_future()
        self._waiting.append(_Send(topic, keys, values, headers, confirmed))
        if self._delivery is None or self._delivery.done():
            self._delivery = asyncio.create_task(self._deliver_waiting())
        await confirmed

    async def _deliver_waiting(self) -> None:
        while self._waiting:
            sends, self._waiting = self._waiting, []
            failure = None
            try:
                with kafka_errors(self._settings):
                    async with asyncio.timeout(self._timeout):
                        await _deliver(await self._connected(), sends)
            except Exception as error:
                await self._disconnect()
                failure, sends, self._waiting = error, sends + self._waiting, []
            for send in sends:
                if send.confirmed.cancelled():
                    continue
                if failure:
                    send.confirmed.set_exception(failure)
                else:
                    send.confirmed.set_result(None)

    async def _connected(self) -> AIOKafkaProducer:
        if self._producer is None:
            self._producer = AIOKafkaProducer(
                **await live_aiokafka_options(self._settings),
                enable_idempotence=True,
                max_batch_size=_BATCH_BYTES,
                request_timeout_ms=int(self._timeout * 800),  # a missing topic is named before our own timeout
                retry_backoff_ms=50,
                metadata_max_age_ms=30_000,
            )
            await self._producer.start()
        return self._producer

    async def _disconnect(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            await abort_producer(producer)


async def _deliver(producer: AIOKafkaProducer, sends: list[_Send]) -> None:
    confirmations = []
    queues = await _batches(producer, sends)
    try:
        # A request holds one batch of each partition, so hand them over in rounds.
        for turn in range(max(map(len, queues.values()))):
            for (topic, partition), batches in queues.items():
                if turn < len(batches):
                    confirmations.append(await producer.send_batch(batches[turn], topic, partition=partition))
        for confirmation in confirmations:
            await confirmation
    finally:
        for confirmation in confirmations:
            if not confirmation.cancel() and not confirmation.cancelled():
                confirmation.exception()  # one error is reported; asyncio would log the others


async def _batches(producer: AIOKafkaProducer, sends: list[_Send]) -> dict[tuple[str, int], list[Any]]:
    queues: dict[tuple[str, int], list[Any]] = defaultdict(list)
    now = int(time() * 1000)
    for topic, keys, values, headers, _ in sends:
        count = len(await producer.partitions_for(topic))
        partitions = partitions_of([key or b"" for key in keys], count).tolist()
        filling = {}
        for partition in set(partitions):
            queue = queues[topic, partition]
            if not queue:
                queue.append(producer.create_batch())
            filling[partition] = queue[-1].append
        for partition, key, value, entry in zip(partitions, keys, values, headers or repeat([]), strict=False):
            while filling[partition](timestamp=now, key=key, value=value, headers=entry) is None:
                queues[topic, partition].append(batch := producer.create_batch())
                filling[partition] = batch.append
    return queues
