"""Topics that are copied to another cluster, and erasures that must outlast that."""

import json
import time

import pytest
from kafka import KafkaProducer

from tests.support.desk import act, article
from tidings.brokers.broker import Partition
from tidings.brokers.kafka.connection import connection_options
from tidings.brokers.kafka.topics import admin_client
from tidings.brokers.settings import Topic
from tidings.rules import Rule
from tidings.state.holds import Lookahead


def mirror(desk):
    """The same records, in new topics and at other offsets."""

    async def read(topic):
        _, starts, ends = await desk.broker.offsets(topic)
        return [
            (number, record)
            for number, span in enumerate(zip(starts, ends, strict=True))
            async for records in desk.broker.read(Partition(topic, number), *span)
            for record in records
        ]

    kafka, copies = desk.kafka_settings, {topic: desk.run(read(topic)) for topic in Topic}
    with admin_client(kafka) as admin:
        admin.delete_topics([kafka.topic(topic) for topic in Topic])
        desk.until(lambda: not any(name.startswith(kafka.namespace) for name in admin.list_topics()))
    desk.run(desk.broker.close())
    desk.run(desk.broker.create_topics())
    with KafkaProducer(**connection_options(kafka)) as producer:
        for topic, records in copies.items():
            for number, record in records:
                producer.send(kafka.topic(topic), record.value, record.key, None, number, record.timestamp)


@pytest.mark.parametrize("is_redis_kept", [True, False])
def test_a_move_to_another_cluster_counts_nothing_twice_and_brings_nobody_back(real_desk, is_redis_kept):
    desk = real_desk
    desk.start()
    desk.tell(*map(article, range(3)), *(act(user_id, 2, "impression") for user_id in "wxyz"))
    desk.expire(Topic.ARTICLES)
    desk.expire(Topic.INTERACTIONS)
    desk.tell(
        {"article_id": "a1", "withdrawn": True},
        act("eve", 0, at=time.time() + 45),
        *[act("ada", 0, "impression")] * 50,
        act("ada", 2),
    )
    desk.run(desk.control.forget("eve"))
    desk.stop()
    desk.send_raw(Topic.ARTICLES, [None], [b"a2"])
    desk.send(act("ada", 0, "impression"), article(2))
    desk.run(Lookahead(desk.control).catch_up())
    mirror(desk)
    if not is_redis_kept:
        desk.restore()
    desk.start()

    facts, readers = desk.facts(), desk.readers("ada", "eve")
    assert (facts["a0"]["shown"], facts["a1"]["withdrawn"], len(facts)) == (51, True, 3)
    assert "withdrawn" not in facts["a2"]
    assert (readers["ada"]["reads"], readers["eve"]["reads"]) == (1, 0)


def test_an_erasure_covers_a_transaction_that_was_open(real_desk):
    desk, kafka = real_desk, real_desk.kafka_settings
    desk.start()
    with KafkaProducer(**connection_options(kafka), transactional_id=kafka.namespace) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        fast = json.dumps(act("eve", 0, at=time.time() + 30)).encode()
        producer.send(kafka.topic(Topic.INTERACTIONS), fast, b"eve").get(10)
        desk.run(desk.control.forget("eve"))
        producer.commit_transaction()
    desk.until(lambda: desk.records(Topic.INTERACTIONS))  # the broker writes the marker after it has answered
    desk.tell(act("eve", 1, at=time.time() - 5), act("eve", 2))
    assert desk.readers("eve")["eve"]["reads"] == 1


def test_a_restored_snapshot_keeps_no_rule_whose_tombstone_is_gone(desk):
    for rule_id in ("ended", "kept"):
        desk.run(desk.control.set_rule(Rule(rule_id=rule_id, action="block", tag="x", until=2e9)))
    desk.stop()
    snapshot = desk.snapshot()
    desk.run(desk.control.delete_rules("ended"))
    for record in desk.records(Topic.CONTROL):
        record.key = None if record.key == b"rules/ended" else record.key
    read = desk.broker.read

    async def read_compacted(*span):
        async for records in read(*span):
            yield [record for record in records if record.key]

    desk.broker.read = read_compacted
    desk.restore(snapshot)
    desk.start()
    assert [rule.rule_id for rule in desk.replica().rules] == ["kept"]
