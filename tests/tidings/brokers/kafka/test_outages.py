import asyncio

import pytest

from tidings.brokers.kafka import follower
from tidings.brokers.kafka.producer import BatchProducer
from tidings.brokers.kafka.topics import ensure_topics
from tidings.brokers.settings import Topic
from tidings.client import Client, Interaction
from tidings.errors import UnavailableError


@pytest.mark.faults
def test_outages_are_errors_and_then_everything_resumes(own_broker, secure_settings, written, monkeypatch):
    """One test, because each restart of the broker takes seconds."""
    name = ensure_topics(secure_settings)[Topic.DEAD_LETTER].name

    async def run(client):
        producer, stopped = BatchProducer(secure_settings, timeout=3), BatchProducer(secure_settings, timeout=3)
        await producer.send(name, [b"k"], [b"before"])
        await stopped.send(name, [b"k"], [b"before"])
        client.publish(Interaction("ada", "before"))
        lists = client.lists()

        own_broker.freeze()
        await asyncio.sleep(0.5)  # each of its threads stops only when it next gets a core
        calls = producer.send(name, [b"k"], [b"frozen"]), stopped.send(name, [b"k"], [b"frozen"])
        outcomes = await asyncio.gather(*map(asyncio.create_task, calls), stopped.stop(), return_exceptions=True)
        assert [type(outcome) for outcome in outcomes] == [UnavailableError, UnavailableError, type(None)]

        own_broker.kill()
        with pytest.raises(UnavailableError, match="cannot reach Kafka"):
            await producer.send(name, [b"k"], [b"down"])
        with pytest.raises(UnavailableError):
            client.publish(Interaction("ada", "down"))
        monkeypatch.setattr(follower, "_CHECK_SECONDS", 0)
        with pytest.raises(UnavailableError):
            next(lists)

        own_broker.start()
        await producer.send(name, [b"k"], [b"after"])
        client.publish(Interaction("ada", "after"))
        await producer.stop()
        assert asyncio.all_tasks() == {asyncio.current_task()}

    with Client(secure_settings, timeout=3) as client:
        asyncio.run(run(client))
    assert [record.value for record in written(secure_settings, Topic.DEAD_LETTER)] == [b"before", b"before", b"after"]
    assert [record.value for record in written(secure_settings, Topic.INTERACTIONS)] == [
        b'{"user_id":"ada","article_id":"before"}',
        b'{"user_id":"ada","article_id":"after"}',
    ]
