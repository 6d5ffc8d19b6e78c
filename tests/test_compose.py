"""The compose file's own settings and health checks, on servers outside a container."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import redis
import yaml
from kafka import KafkaConsumer

from streams.services import KafkaServer, RedisServer, free_port
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.client import Client, Interaction

SERVICES = yaml.safe_load((Path(__file__).parents[1] / "docker-compose.yml").read_text())["services"]


@pytest.fixture
def local():
    """Moves a container's addresses to free ports on loopback."""
    ports = {port: str(free_port()) for port in ("19092", "9092", "9093", "6379")}

    def move(text):
        text = re.sub(r"(?<=//)(kafka)?:|^kafka:", "127.0.0.1:", text)
        return re.sub("|".join(ports), lambda port: ports[port[0]], text)

    return move


def healthy(service, local):
    form, *command = map(local, SERVICES[service]["healthcheck"]["test"])
    return subprocess.run(command, shell=form == "CMD-SHELL", capture_output=True).returncode == 0


def test_ports_are_published_on_loopback_only():
    published = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert {port.split(":")[0] for port in published} == {"127.0.0.1"}


def test_kafka_serves_the_containers_and_the_host(tmp_path, local):
    class ComposedKafka(KafkaServer):
        def _properties(self):
            return {
                name.removeprefix("KAFKA_").lower().replace("_", "."): local(value)
                for name, value in SERVICES["kafka"]["environment"].items()
                if name not in ("CLUSTER_ID", "KAFKA_HEAP_OPTS")
            } | {"log.dirs": "data"}

    inside = KafkaSettings(kafka=local(SERVICES["worker"]["environment"]["TIDINGS_KAFKA"]))
    assert not healthy("kafka", local)
    with ComposedKafka(tmp_path), Client(KafkaSettings(kafka=local(KafkaSettings().kafka))) as outside:
        assert healthy("kafka", local)
        outside.publish(Interaction("ada", "a1"))
        group = {"group_id": "worker", "auto_offset_reset": "earliest", "consumer_timeout_ms": 60_000}
        with KafkaConsumer(inside.topic(Topic.INTERACTIONS), bootstrap_servers=inside.brokers, **group) as consumer:
            assert next(consumer).key == b"ada"


def test_redis_appends_and_never_evicts(tmp_path, local):
    class ComposedRedis(RedisServer):
        def _prepare(self):
            program, *_ = super()._prepare()
            return [program, *SERVICES["redis"]["command"][1:], "--bind", "127.0.0.1", "--port", str(self.port)]

    assert not healthy("redis", local)
    with ComposedRedis(tmp_path, port=int(local("6379"))) as server, redis.Redis.from_url(server.url) as client:
        assert client.config_get("appendonly", "maxmemory-policy") == {
            "appendonly": "yes",
            "maxmemory-policy": "noeviction",
        }
        if not shutil.which("redis-cli") and not os.environ.get("CI"):
            pytest.skip("the health check needs redis-cli")
        assert healthy("redis", local)
