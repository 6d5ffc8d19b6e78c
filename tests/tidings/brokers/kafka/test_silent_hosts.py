"""A host that is switched off refuses no connection: it says nothing."""

import asyncio
import contextlib
import socket

import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaConnectionError
from msgspec.structs import replace

from streams.feeds.memory import FeedMemory
from tidings.brokers.broker import Partition
from tidings.brokers.kafka import aiokafka_adapter, connection
from tidings.brokers.kafka.broker import KafkaBroker
from tidings.brokers.settings import Topic
from tidings.client import Article, Client
from tidings.doctor.kafka import check_addresses


@pytest.fixture(params=["never answers", "drops packets"])
def silent(request):
    listener = socket.create_server(("127.0.0.1", 0), backlog=500 if request.param == "never answers" else 0)
    with listener, socket.create_connection(listener.getsockname()):  # this one fills a backlog of 0
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def test_no_client_starts_from_a_silent_host(kafka_settings, silent, monkeypatch):
    monkeypatch.setattr(aiokafka_adapter, "CONNECT_SECONDS", 600)  # so that no client gets by with a second try
    settings = replace(kafka_settings, kafka=",".join([silent] * 9 + [kafka_settings.kafka]), partitions=1)
    partition = Partition(Topic.ARTICLES, 0)

    async def use_broker():
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback((broker := KafkaBroker(settings)).close)
            await broker.create_topics()
            await broker.send(Topic.ARTICLES, [b"k"], [b"v"])
            assert (await broker.offsets(Topic.ARTICLES)).ends == [1]
            assert [each.value async for records in broker.read(partition, 0, 1) for each in records] == [b"v"]
            stack.push_async_callback((subscription := broker.subscribe()).close)
            assert partition in await subscription.claim()

    asyncio.run(use_broker())
    with Client(settings) as client:
        client.publish(Article("a1", title="Ferry strike ends"))
        assert list(client.lists(idle_timeout=0)) == []
    FeedMemory(settings).close()


def test_aiokafka_gives_up_a_silent_host_before_a_requests_timeout(silent, monkeypatch):
    monkeypatch.setattr(aiokafka_adapter, "CONNECT_SECONDS", 0.05)
    aiokafka_adapter.mend_connections()

    async def start():
        consumer = AIOKafkaConsumer(bootstrap_servers=silent, request_timeout_ms=600_000)
        try:
            await asyncio.wait_for(consumer.start(), 30)
        finally:
            await consumer.stop()

    with pytest.raises(KafkaConnectionError):
        asyncio.run(start())


@pytest.mark.parametrize("silent", ["drops packets"], indirect=True)
def test_doctor_names_a_silent_host(kafka_settings, silent, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 1)
    finding = asyncio.run(check_addresses(replace(kafka_settings, kafka=f"{silent},{kafka_settings.kafka}")))
    assert finding.status == "warn"
    assert silent in finding.text
