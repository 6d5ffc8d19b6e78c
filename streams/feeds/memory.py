"""What pollers remember, in a compacted topic. There it outlasts a container, a machine and the loss of Redis."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import msgspec
from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import TopicAlreadyExistsError

from tidings.brokers.kafka.connection import live_options
from tidings.brokers.kafka.kafka_python_adapter import abort_producer
from tidings.brokers.kafka.topics import admin_client, topic_config
from tidings.brokers.settings import KafkaSettings, Topic

TOPIC = "feed-state"
_WAIT_SECONDS = 30
T = TypeVar("T")


class FeedMemory:
    """A table of JSON values by key. Its methods raise kafka-python's errors."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._topic = settings.prefixed(TOPIC)
        self._values: dict[bytes, bytes | None] = {}
        self._offsets = [0]
        _ensure_topic(settings, self._topic)
        options = live_options(settings)
        with contextlib.ExitStack() as stack:
            self._consumer = stack.enter_context(
                KafkaConsumer(
                    **options, isolation_level="read_committed", auto_offset_reset="earliest", fetch_max_wait_ms=50
                )
            )
            self._producer = KafkaProducer(
                **options, enable_idempotence=True, acks="all", max_block_ms=_WAIT_SECONDS * 1000
            )
            stack.callback(abort_producer, self._producer)
            self.close = stack.pop_all().close

    def catch_up(self) -> None:
        """With what other pollers, and earlier runs, have written."""
        for record in self.records(self._topic, self._offsets):
            self._values[record.key] = record.value

    def get(self, key: str, kind: type[T]) -> T | None:
        """What cannot be read counts as missing. That repeats a record at worst, and the next write mends it."""
        try:
            return msgspec.json.decode(value, type=kind) if (value := self._values.get(key.encode())) else None
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None

    def write(self, values: Mapping[str, object]) -> None:
        """In order, so that a failure leaves a first part of them. None deletes a key."""
        encoded = {key.encode(): None if each is None else msgspec.json.encode(each) for key, each in values.items()}
        changed = {key: value for key, value in encoded.items() if value != self._values.get(key)}
        sent = [self._producer.send(self._topic, key=key, value=value, partition=0) for key, value in changed.items()]
        for confirmation in sent:
            confirmation.get(_WAIT_SECONDS)
        self._values |= changed

    def records(self, topic: str, offsets: list[int]) -> Iterator[Any]:
        """Of any topic, from these offsets by partition to its present end. `offsets` is moved along."""
        consumer, partitions = self._consumer, [TopicPartition(topic, number) for number in range(len(offsets))]
        for partition, end in consumer.end_offsets(partitions).items():
            number, deadline = partition.partition, time.monotonic() + _WAIT_SECONDS
            if offsets[number] == end:
                continue
            consumer.assign([partition])
            consumer.seek(partition, offsets[number] if offsets[number] < end else 0)
            while consumer.position(partition) < end:
                if records := consumer.poll(200).get(partition):
                    yield from records
                    deadline = time.monotonic() + _WAIT_SECONDS
                elif time.monotonic() > deadline:
                    raise TimeoutError
            offsets[number] = consumer.position(partition)


def _ensure_topic(settings: KafkaSettings, name: str) -> None:
    with admin_client(settings) as admin, contextlib.suppress(TopicAlreadyExistsError):
        if name not in admin.list_topics():
            copies = settings.replication or min(3, len(admin.describe_cluster()["brokers"]))
            configs = topic_config(settings, Topic.CONTROL) | ({"min.insync.replicas": "2"} if copies >= 3 else {})
            admin.create_topics({name: {"num_partitions": 1, "replication_factor": copies, "configs": configs}})
