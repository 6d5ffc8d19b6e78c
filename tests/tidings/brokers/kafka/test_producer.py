import asyncio
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka.partitioner import murmur2

from tidings.brokers.kafka.partitions import partitions_of
from tidings.brokers.kafka.producer import MAX_VALUE_BYTES, BatchProducer
from tidings.brokers.kafka.topics import admin_client, describe_topics, ensure_topics
from tidings.brokers.settings import Topic
from tidings.errors import TidingsError, UnavailableError

TOPIC = Topic.INTERACTIONS


@given(st.lists(st.binary(max_size=70)), st.integers(1, 2**31))
def test_keys_are_partitioned_like_other_clients(keys, count):
    assert partitions_of(keys, count).tolist() == [(murmur2(key) & 0x7FFFFFFF) % count for key in keys]


def test_concurrent_sends_keep_each_keys_order(kafka_settings, topics, written):
    keys = [b"reader%d" % (number % 7) for number in range(3000)]
    values = [b"%01000d" % number for number in range(3000)]  # several batches to a partition

    async def send():
        async with BatchProducer(kafka_settings) as producer:
            calls = []
            for part in (slice(0, 2000), *(slice(start, start + 50) for start in range(2000, 3000, 50))):
                calls.append(asyncio.create_task(producer.send(topics[TOPIC].name, keys[part], values[part])))
                await asyncio.sleep(0.001)
            await asyncio.gather(*calls)

    asyncio.run(send())
    records = written(kafka_settings, TOPIC)
    assert all(record.partition == partitions_of([record.key], 2)[0] for record in records)
    by_key = sorted(((record.key, record.value) for record in records), key=lambda pair: pair[0])
    assert by_key == sorted(zip(keys, values, strict=True))


def test_headers_tombstones_and_the_largest_value(kafka_settings, topics, written):
    name, largest = topics[TOPIC].name, b"x" * MAX_VALUE_BYTES

    async def send():
        async with BatchProducer(kafka_settings) as producer:
            await producer.send(name, [], [])
            with pytest.raises(TidingsError, match="1,000,001 bytes"):
                await producer.send(name, [b"over"], [largest + b"x"])
            await producer.send(name, [None, b"gone", b"big"], [b"v", None, largest], [[("cause", b"why")], [], []])

    asyncio.run(send())
    assert {record.key: (record.value, record.headers) for record in written(kafka_settings, TOPIC)} == {
        None: (b"v", [("cause", b"why")]),
        b"gone": (None, []),
        b"big": (largest, []),
    }


def test_a_cancelled_send_does_not_disturb_the_others(kafka_settings, topics, written):
    async def send():
        async with BatchProducer(kafka_settings) as producer:
            first, second = (asyncio.create_task(producer.send(topics[TOPIC].name, [k], [k])) for k in (b"a", b"b"))
            await asyncio.sleep(0)
            first.cancel()
            await second

    asyncio.run(send())
    assert b"b" in [record.value for record in written(kafka_settings, TOPIC)]


def test_a_deleted_topic_fails_and_a_recreated_one_works(kafka_settings, topics, written):
    name = topics[TOPIC].name

    async def send():
        async with BatchProducer(kafka_settings, timeout=2) as producer:
            await producer.send(name, [b"k"], [b"before"])
            with admin_client(kafka_settings) as admin:
                admin.delete_topics([name])
            while TOPIC in describe_topics(kafka_settings):
                time.sleep(0.05)
            with pytest.raises(UnavailableError):
                await producer.send(name, [b"k"], [b"lost"])
            assert ensure_topics(kafka_settings)[TOPIC].id != topics[TOPIC].id
            await producer.send(name, [b"k"], [b"after"])

    asyncio.run(send())
    assert [record.value for record in written(kafka_settings, TOPIC)] == [b"after"]
