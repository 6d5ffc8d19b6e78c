"""A transactional producer leaves offsets that no record has."""

import json

import pytest
from aiokafka import AIOKafkaProducer

from streams.worker import markers, worker
from tests.support.desk import act, article
from tidings.brokers.broker import INPUTS
from tidings.brokers.kafka.connection import connection_options
from tidings.brokers.settings import Topic
from tidings.state.changelog import lacks_articles
from tidings.state.offsets import has_lost_records, lag, read_losses


@pytest.fixture
def desk(real_desk, kafka_settings, monkeypatch):
    """Each input ends with a commit's marker, an aborted record and its marker."""

    async def transact():
        options = connection_options(kafka_settings) | {"transactional_id": kafka_settings.namespace}
        async with AIOKafkaProducer(**options) as producer:
            for number, end in enumerate((producer.commit_transaction, producer.abort_transaction)):
                await producer.begin_transaction()
                for topic, event in zip(INPUTS, (article(number), act("ada", number)), strict=True):
                    await producer.send_and_wait(kafka_settings.topic(topic), json.dumps(event).encode(), partition=0)
                await end()

    monkeypatch.setattr(markers, "PAUSE_SECONDS", 0)
    real_desk.launch()
    real_desk.run(transact())
    real_desk.until(lambda: is_at_the_end(real_desk))
    return real_desk


def is_at_the_end(desk):
    committed = [desk.run(desk.broker.worker_offsets(topic)) for topic in INPUTS]
    return committed == [[4, 0], [4, 0]] and not any(desk.run(lag(desk.broker, desk.store)).values())


def test_markers_neither_wait_nor_get_lost(desk):
    desk.stop()
    desk.restore()
    desk.launch()
    desk.until(lambda: is_at_the_end(desk))
    assert not desk.run(has_lost_records(desk.broker, desk.store, Topic.INTERACTIONS))

    desk.stop()
    for topic in INPUTS:
        desk.expire(topic)
    desk.start()
    assert desk.run(read_losses(desk.store)) == {}
    assert {name: facts["reads"] for name, facts in desk.facts().items()} == {"a0": 1}


def test_servers_need_not_wait_for_a_rebuilds_interactions(desk, monkeypatch):
    """Nor may the batch that is taken ahead be passed over with the markers."""
    desk.stop()
    desk.restore()
    desk.send(*(act(f"reader {number}", 0) for number in range(200)))
    monkeypatch.setattr(worker.Feed, "lag", worker.BUSY_LAG + 1)
    desk.launch(batch_size=20)
    desk.until(lambda: not desk.run(lacks_articles(desk.control)))
    desk.until(lambda: not any(desk.run(lag(desk.broker, desk.store)).values()))
    assert desk.facts()["a0"]["reads"] == 201
