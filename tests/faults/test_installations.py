"""A whole round on the oldest servers that work, and on a cluster that has lost a host."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from kafka import KafkaConsumer

from streams.services import KafkaServer, free_port
from tests.support.old_servers import OldestRedis, old_kafka
from tests.support.rounds import environment, go_round, tidings
from tidings.brokers.kafka.connection import live_options
from tidings.brokers.kafka.topics import ensure_topics
from tidings.brokers.settings import KafkaSettings

pytestmark = pytest.mark.faults


def test_the_oldest_kafka_and_redis(tmp_path):
    user = {"user": "desk on >secret ~{tidings}:* +@all -@dangerous"}
    with old_kafka(tmp_path, "2.8.2") as kafka, OldestRedis(tmp_path / "redis", config=user) as redis:
        said, log = go_round(KafkaSettings(kafka=kafka.address), redis.url.replace("//", "//desk:secret@"), tmp_path)
    assert "version 6.2." in said
    assert "waiting" not in log


@pytest.mark.parametrize(("version", "config"), [("2.7.2", {}), ("2.8.2", {"inter.broker.protocol.version": "2.7"})])
def test_a_kafka_without_topic_ids_gets_one_line(tmp_path, redis_url, namespace, version, config):
    with old_kafka(tmp_path, version, config) as kafka:
        result = tidings(environment(KafkaSettings(kafka=kafka.address, namespace=namespace), redis_url), "worker")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert "use Kafka 2.8 or later" in line


@pytest.fixture
def three_brokers(tmp_path):
    ports = {node: (free_port(), free_port()) for node in (1, 2, 3)}
    shared = {
        "controller.quorum.voters": ",".join(f"{node}@127.0.0.1:{port}" for node, (_, port) in ports.items()),
        "offsets.topic.replication.factor": 3,
    }
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(3) as threads:
        servers = []
        for node, (client, controller) in ports.items():
            own = {"node.id": node, "listeners": f"CLIENT://127.0.0.1:{client},CONTROLLER://127.0.0.1:{controller}"}
            servers.append(KafkaServer(tmp_path / f"kafka-{node}", client, shared | own))
            stack.callback(servers[-1].kill)
        list(threads.map(KafkaServer.start, servers))  # none is ready without a quorum
        yield servers


def test_three_brokers_of_which_one_is_silent(three_brokers, redis_url, namespace, tmp_path):
    silent, *others = three_brokers
    kafka = KafkaSettings(kafka=",".join(each.address for each in three_brokers), namespace=namespace)
    ensure_topics(kafka)
    silent.freeze()
    for server in others:
        await_fencing(KafkaSettings(kafka=server.address), silent.port)
    said, log = go_round(kafka, redis_url, tmp_path)
    assert f"{silent.address} cannot be used" in said
    assert "waiting" not in log


def await_fencing(kafka, port):
    for _ in range(300):
        with contextlib.closing(KafkaConsumer(**live_options(kafka))) as consumer:
            if port not in [broker.port for broker in consumer._cluster.brokers()]:
                return
        time.sleep(0.2)
    pytest.fail("the cluster never gave the broker up")
