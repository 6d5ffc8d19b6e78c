"""What only real partitions, retention and topics can show."""

import json
import time

import pytest
from aiokafka import AIOKafkaProducer
from kafka import KafkaProducer, TopicPartition

from tests.support.desk import act, article
from tidings.brokers.kafka.connection import connection_options
from tidings.brokers.kafka.topics import admin_client
from tidings.brokers.settings import Topic
from tidings.errors import TidingsError
from tidings.events import MAX_RECORD_BYTES
from tidings.rules import Rule
from tidings.state import layout
from tidings.stores.store import get_all


@pytest.fixture
def produce(kafka_settings, topics):
    producer = KafkaProducer(**connection_options(kafka_settings))

    def send(topic, partition, event, seconds_ago=0):
        value, at = json.dumps(event).encode(), int((time.time() - seconds_ago) * 1000)
        producer.send(kafka_settings.topic(topic), value, partition=partition, timestamp_ms=at).get(10)

    yield send
    producer.close()


def test_between_partitions_the_latest_update_wins_in_any_order(real_desk, produce):
    real_desk.start()
    for partition, seconds_ago, fields in [
        (0, 1, {"title": "Latest"}),
        (1, 3, {"title": "First", "section": "first", "url": "kept"}),
        (1, 2, {"title": "Second", "section": "second"}),
    ]:
        produce(Topic.ARTICLES, partition, {"article_id": "a"} | fields, seconds_ago)
        real_desk.settle()
    facts = real_desk.facts()["a"]
    assert (facts["title"], facts["section"], facts["url"]) == ("Latest", "second", "kept")


def test_a_withdrawal_from_a_slow_host_wins_on_another_partition(real_desk, produce):
    real_desk.start()
    for partition, seconds_ago, fields in [
        (0, 0, {"title": "Wrong", "withdrawn": False}),
        (1, 30, {"withdrawn": True}),
    ]:
        produce(Topic.ARTICLES, partition, {"article_id": "a"} | fields, seconds_ago)
        real_desk.settle()
    assert real_desk.facts()["a"]["withdrawn"]


def test_a_record_past_the_size_limit_is_cut_and_flagged(real_desk, kafka_settings):
    real_desk.start()
    real_desk.tell(article(0, body="x" * 900_000), article(1), act("ada", 5))
    (letter,) = real_desk.dead_letters()
    assert (letter["topic"], letter["truncated"]) == (kafka_settings.topic(Topic.ARTICLES), "true")
    assert (len(letter["value"]), real_desk.list_of("ada")) == (MAX_RECORD_BYTES, ["a1"])


@pytest.mark.parametrize("when", ["before the start", "while running"])
def test_records_that_kafka_dropped_unread_are_reported(real_desk, produce, kafka_settings, caplog, when):
    if when == "while running":
        real_desk.start()
        real_desk.wait(0.2)
    for number in range(5):  # the worker's event loop stands still meanwhile
        produce(Topic.INTERACTIONS, 0, act("ada", number))
        time.sleep(0.2 * (number == 0))  # a fetch under way gets this one alone
    with admin_client(kafka_settings) as admin:
        admin.delete_records({TopicPartition(kafka_settings.topic(Topic.INTERACTIONS), 0): 4})
    real_desk.settle() if when == "while running" else real_desk.start()
    (lost,) = map(int, real_desk.run(get_all(real_desk.store, layout.LOSSES)).values())
    assert lost >= 3
    assert lost + real_desk.readers("ada")["ada"]["reads"] == 5
    assert f"no longer retains {lost} records of user-interaction/0" in caplog.text


def test_a_topic_replaced_under_a_worker_has_its_records_counted_once(real_desk, kafka_settings):
    desk = real_desk
    desk.start()
    desk.tell(article(0), act("ada", 0, "impression"))
    desk.run(desk.control.set_rule(Rule(rule_id="r", action="block", article_id="a9", until=time.time() + 999)))
    with admin_client(kafka_settings) as admin:
        admin.delete_topics([kafka_settings.topic(topic) for topic in (Topic.INTERACTIONS, Topic.CONTROL)])
    desk.run(desk.broker.close())
    desk.run(desk.broker.create_topics())
    desk.tell(*(act(f"u{number}", 0, "impression") for number in range(20)))
    assert desk.facts()["a0"]["shown"] == 21
    assert {b"rules/r", b"settings/retention_days"} <= {record.key for record in desk.records(Topic.CONTROL)}


def test_a_control_topic_with_several_partitions_is_refused(real_desk, kafka_settings):
    with admin_client(kafka_settings) as admin:
        admin.create_partitions({kafka_settings.topic(Topic.CONTROL): 2})
    real_desk.until(lambda: len(real_desk.run(real_desk.broker.offsets(Topic.CONTROL)).ends) == 2)
    with pytest.raises(TidingsError, match="several partitions"):
        real_desk.start()


def test_partitions_can_be_added_under_a_worker(real_desk, kafka_settings, monkeypatch):
    monkeypatch.setattr("tidings.brokers.kafka.broker._TOPIC_CHECK_SECONDS", 0.2)
    desk = real_desk
    desk.start()
    with admin_client(kafka_settings) as admin:
        admin.create_partitions({kafka_settings.topic(Topic.INTERACTIONS): 5})
    desk.until(lambda: len(desk.run(desk.broker.offsets(Topic.INTERACTIONS)).ends) == 5)
    desk.run(desk.broker.close())
    desk.tell(article(0), *(act(f"u{number}", 0, "impression") for number in range(30)))
    assert (desk.facts()["a0"]["shown"], len(desk.all_lists())) == (30, 30)


def test_only_committed_transactions_count(real_desk, kafka_settings):
    async def transact():
        options = connection_options(kafka_settings) | {"transactional_id": kafka_settings.namespace}
        async with AIOKafkaProducer(**options) as producer:
            for user_id, end in (("aborted", producer.abort_transaction), ("ada", producer.commit_transaction)):
                await producer.begin_transaction()
                value = json.dumps(act(user_id, 0)).encode()
                await producer.send_and_wait(kafka_settings.topic(Topic.INTERACTIONS), value, partition=0)
                await end()

    real_desk.start()
    real_desk.tell(article(0), article(1))
    real_desk.run(transact())
    real_desk.until(real_desk.all_lists)
    real_desk.send(article(2))  # the marker at the partition's end holds nothing up
    real_desk.until(lambda: sorted(real_desk.list_of("ada")) == ["a1", "a2"])
    assert (list(real_desk.all_lists()), real_desk.facts()["a0"]["reads"]) == (["ada"], 1)
