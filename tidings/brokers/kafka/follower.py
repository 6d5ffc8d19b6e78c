"""Following a topic outside any consumer group."""

import time
from collections.abc import Iterator
from typing import Any

from kafka import KafkaConsumer, TopicPartition

from tidings.brokers.kafka.connection import kafka_errors, live_options
from tidings.brokers.kafka.topics import describe_names, ensure_topics, missing_source
from tidings.brokers.settings import AnyTopic, KafkaSettings, Topic
from tidings.codecs.sources import Source
from tidings.errors import UnavailableError

_CHECK_SECONDS = 10
_WAIT_MS = 100


class Follower:
    """Reads every partition, starting about `backlog` records before the end, or with `None` at the beginning.

    One of our fixed topics is created if it is missing. A source, or a placement's, is not.
    """

    def __init__(self, settings: KafkaSettings, topic: AnyTopic | Source, backlog: int | None) -> None:
        self._settings = settings
        name = topic.topic if isinstance(topic, Source) else settings.topic(topic)
        if isinstance(topic, Topic):
            self._info = ensure_topics(settings, [topic])[topic]
        elif found := describe_names(settings, [name]):
            self._info = found[name]
        elif isinstance(topic, Source):
            raise UnavailableError(missing_source(name))
        else:
            raise UnavailableError(f"Kafka has no topic {name}; check the placement's name, and that it has `stream`")
        self._checked_at = time.monotonic()
        self._name, _, count = self._info
        self._partitions = [TopicPartition(self._name, number) for number in range(count)]
        with kafka_errors(settings):
            self._consumer = KafkaConsumer(
                **live_options(settings),
                allow_auto_create_topics=False,
                auto_offset_reset="earliest",
                isolation_level="read_committed",
                fetch_max_wait_ms=_WAIT_MS,
                max_poll_records=5000,
                request_timeout_ms=_CHECK_SECONDS * 1000,
                check_crcs=False,  # computed in pure Python, they would take most of the time
            )
            self._consumer.assign(self._partitions)
            starts = self._consumer.beginning_offsets(self._partitions)
            for partition, end in self._consumer.end_offsets(self._partitions).items():
                start = starts[partition] if backlog is None else max(starts[partition], end - backlog // count)
                self._consumer.seek(partition, start)

    def poll(self) -> list[Any]:
        """The next `ConsumerRecord`s, or none after a moment's wait."""
        self._check_topic()
        with kafka_errors(self._settings):
            return [record for records in self._consumer.poll(_WAIT_MS).values() for record in records]

    def catch_up(self) -> Iterator[Any]:
        """The records that the topic holds now, and that were not read yet."""
        with kafka_errors(self._settings):
            for partition, end in self._consumer.end_offsets(self._partitions).items():
                while self._consumer.position(partition) < end:
                    yield from self.poll()

    def close(self) -> None:
        self._consumer.close(timeout_ms=1000)

    def _check_topic(self) -> None:
        """To the consumer, a dead broker or a replaced topic looks like a quiet one."""
        if time.monotonic() - self._checked_at > _CHECK_SECONDS:
            if describe_names(self._settings, [self._name]).get(self._name) != self._info:
                raise UnavailableError(f"the topic {self._name} was deleted or repartitioned; start reading again")
            self._checked_at = time.monotonic()
