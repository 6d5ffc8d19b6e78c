"""Fixtures that give a `Desk`."""

import asyncio
import contextlib

import pytest

from streams.worker import embedding, maintenance, outbox, worker
from tests.support.desk import Desk, small_model
from tidings.state.backend import connect, embedded
from tidings.stores.settings import RedisSettings


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    for name in ("IDLE_SECONDS", "RETRY_SECONDS", "REBUILD_QUIET_SECONDS", "COMMIT_SECONDS"):
        monkeypatch.setattr(worker, name, 0.005)
    monkeypatch.setattr(embedding, "IDLE_SECONDS", 0.005)
    monkeypatch.setattr(maintenance, "TICK", 0.01)
    monkeypatch.setattr(outbox, "_LONGEST_REPAIR_WAIT", 0)


@pytest.fixture
def runner():
    with asyncio.Runner() as runner:
        yield runner


@pytest.fixture
def idle_desk(runner):
    """Embedded, with no model and no worker yet."""
    desk = Desk(runner, embedded())
    yield desk
    desk.kill()


@pytest.fixture
def desk(idle_desk):
    idle_desk.use(small_model())
    idle_desk.start()
    return idle_desk


@pytest.fixture
def real_desk(runner, kafka_settings, redis_url):
    """On Kafka and Redis, with no model and no worker yet."""
    stack = contextlib.AsyncExitStack()
    control = runner.run(stack.enter_async_context(connect(kafka_settings, RedisSettings(redis=redis_url))))
    desk = Desk(runner, control, kafka_settings.namespace)
    desk.kafka_settings, desk.redis_url = kafka_settings, redis_url
    yield desk
    desk.kill()
    runner.run(stack.aclose())
