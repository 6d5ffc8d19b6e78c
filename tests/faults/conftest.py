import asyncio
import contextlib
import logging

import pytest

from streams.services import KafkaServer, RedisServer
from tests.faults.rig import FaultRig
from tidings.brokers.settings import KafkaSettings
from tidings.state.backend import connect
from tidings.stores.settings import RedisSettings


@pytest.fixture(scope="module")
def own_kafka(tmp_path_factory):
    with KafkaServer(tmp_path_factory.mktemp("faulty-kafka")) as server:
        yield server


@pytest.fixture
def rig(own_kafka, namespace, tmp_path, caplog):
    caplog.set_level(logging.CRITICAL, "aiokafka")
    own_kafka.start()  # a failed test may have left it down
    settings, stack = KafkaSettings(kafka=own_kafka.address, namespace=namespace), contextlib.AsyncExitStack()
    with RedisServer(tmp_path / "redis") as redis, asyncio.Runner() as runner:
        control = runner.run(stack.enter_async_context(connect(settings, RedisSettings(redis=redis.url), timeout=3)))
        rig = FaultRig(runner, control, own_kafka, redis, settings, tmp_path)
        yield rig
        for process in rig.processes:
            process.kill()
            process.wait()
        runner.run(stack.aclose())
