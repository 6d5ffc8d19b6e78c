import asyncio
import contextlib

import pytest

from tidings.brokers.broker import Partition
from tidings.brokers.kafka.broker import KafkaBroker
from tidings.brokers.kafka.follower import Follower
from tidings.brokers.kafka.topics import admin_client
from tidings.brokers.settings import Topic


@pytest.mark.parametrize("codec", ["gzip", "lz4", "snappy", "zstd"])
def test_both_libraries_read_a_compressed_topic(kafka_settings, codec):
    topic, values = Topic.RECOMMENDATIONS, [b"%0500d" % number for number in range(200)]
    wanted = {"num_partitions": 1, "replication_factor": 1, "configs": {"compression.type": codec}}
    with admin_client(kafka_settings) as admin:
        admin.create_topics({kafka_settings.topic(topic): wanted})

    async def write_and_read():
        broker = KafkaBroker(kafka_settings)
        await broker.send(topic, [b"k"] * len(values), values)
        await broker.close()
        return [record.value async for part in broker.read(Partition(topic, 0), 0, len(values)) for record in part]

    assert asyncio.run(write_and_read()) == values
    with contextlib.closing(Follower(kafka_settings, topic, backlog=None)) as follower:
        assert [record.value for record in follower.catch_up()] == values
