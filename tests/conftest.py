"""Fixtures for every test: real Kafka and Redis, and a namespace on them for each test.

The servers are started afresh, unless TIDINGS_TEST_SERVICES=running says to use TIDINGS_KAFKA and TIDINGS_REDIS.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
import redis
from hypothesis import HealthCheck, settings
from kafka import KafkaConsumer, TopicPartition
from playwright.sync_api import sync_playwright

from streams.services import KafkaServer, RedisServer
from tidings.brokers.kafka.connection import connection_options
from tidings.brokers.kafka.topics import admin_client, ensure_topics
from tidings.brokers.settings import KafkaSettings

# Taken out of the environment, so that the developer's own settings reach no test.
GIVEN = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("TIDINGS_")}
USE_RUNNING = GIVEN.get("TIDINGS_TEST_SERVICES") == "running"

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=2000, derandomize=False)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def kafka_address(tmp_path_factory):
    """A broker that all tests share. A test that stops or kills one starts its own `KafkaServer`."""
    if USE_RUNNING:
        yield GIVEN["TIDINGS_KAFKA"]
        return
    with KafkaServer(tmp_path_factory.mktemp("kafka")) as server:
        yield server.address


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    """A Redis that all tests share: keep to your namespace, and never flush it."""
    if USE_RUNNING:
        yield GIVEN["TIDINGS_REDIS"]
        return
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server.url


@pytest.fixture(scope="session")
def real_registry_url():
    return GIVEN.get("TIDINGS_TEST_SCHEMA_REGISTRY")


@pytest.fixture(scope="module")
def browser():
    """For no longer than a module, because no other event loop can run beside Playwright's."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def namespace():
    name = f"test-{uuid.uuid4().hex[:12]}"
    yield name
    if USE_RUNNING:
        with contextlib.closing(redis.Redis.from_url(GIVEN["TIDINGS_REDIS"])) as client:
            if keys := client.keys(f"*{name}*"):
                client.unlink(*keys)


@pytest.fixture
def kafka_settings(kafka_address, namespace):
    """Settings in this test's namespace. Its topics are not created; `topics` does that."""
    kafka = KafkaSettings(kafka=kafka_address, namespace=namespace, partitions=2)
    yield kafka
    with admin_client(kafka) as admin:
        if own := [name for name in admin.list_topics() if name.startswith(namespace)]:
            admin.delete_topics(own, raise_errors=False)


@pytest.fixture
def topics(kafka_settings):
    return ensure_topics(kafka_settings)


@pytest.fixture
def written():
    """`written(settings, topic)` is every record of a topic, read with none of our code."""

    def read(settings, topic):
        name, records = settings.topic(topic), []
        options = connection_options(settings) | {"fetch_max_wait_ms": 20, "check_crcs": False}
        with KafkaConsumer(**options, auto_offset_reset="earliest") as consumer:
            partitions = [TopicPartition(name, number) for number in range(settings.partitions)]
            consumer.assign(partitions)
            count = sum(consumer.end_offsets(partitions).values())
            while len(records) < count:
                records += [record for batch in consumer.poll(100).values() for record in batch]
        return records

    return read


@pytest.fixture
def cli_env(kafka_settings, redis_url):
    """The environment for running `tidings` in this test's namespace."""
    return os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        "TIDINGS_KAFKA": kafka_settings.kafka,
        "TIDINGS_REDIS": redis_url,
        "TIDINGS_NAMESPACE": kafka_settings.namespace,
        "TIDINGS_PARTITIONS": str(kafka_settings.partitions),
    }


@pytest.fixture
def run_tidings(cli_env):
    """`run_tidings("tail", "--count", 1)` runs the command to its end, and returns the `CompletedProcess`."""

    def run(*arguments, timeout=120):
        command = [sys.executable, "-m", "tidings", *map(str, arguments)]
        return subprocess.run(command, env=cli_env, capture_output=True, text=True, timeout=timeout)

    return run


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not in ../shared/data")
    return folder
