"""How far event time has come in a namespace, judged by the last records of its input topics."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from tidings.brokers.kafka.connection import connection_options, kafka_errors
from tidings.brokers.kafka.topics import TopicInfo
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.errors import BadEventError
from tidings.events import Article, Interaction, decode

_RECORDS_PER_PARTITION = 100
_SKEW_SECONDS = 300
_TIMEOUT_SECONDS = 15


async def namespace_clock(kafka: KafkaSettings, topics: Mapping[Topic, TopicInfo]) -> float | None:
    """None if the namespace has had no dated event."""
    partitions = [
        TopicPartition(topics[topic].name, number)
        for topic in (Topic.ARTICLES, Topic.INTERACTIONS)
        for number in range(topics[topic].partitions)
    ]
    with kafka_errors(kafka):
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            records = await _last_records(kafka, partitions)
    return max(_event_times(records, topics[Topic.ARTICLES].name), default=None)


async def _last_records(kafka: KafkaSettings, partitions: list[TopicPartition]) -> list[ConsumerRecord]:
    options = connection_options(kafka) | {"auto_offset_reset": "earliest", "fetch_max_wait_ms": 20}
    records = []
    async with AIOKafkaConsumer(**options) as consumer:
        consumer.assign(partitions)
        starts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
        for partition in partitions:
            consumer.seek(partition, max(starts[partition], ends[partition] - _RECORDS_PER_PARTITION))
        while behind := [partition for partition in partitions if await consumer.position(partition) < ends[partition]]:
            for batch in (await consumer.getmany(*behind, timeout_ms=100)).values():
                records += batch
    return records


def _event_times(records: Iterable[ConsumerRecord], article_topic: str) -> Iterator[float]:
    """Bad records, and times still to come when they were sent (an embargo, a wrong clock), move no clock."""
    for record in records:
        value, sent_at = record.value or b"", record.timestamp / 1000
        try:
            if record.topic == article_topic:
                time = decode(value, Article).published_at
            else:
                time = decode(value, Interaction).at or sent_at
        except BadEventError:
            continue
        if time is not None and time <= sent_at + _SKEW_SECONDS:
            yield time
