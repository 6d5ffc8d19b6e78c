"""One round of what an operator does, through every kind of Kafka client that Tidings makes."""

import asyncio
import contextlib
import os
import subprocess
import sys
import time

from streams.feeds.memory import FeedMemory
from tidings.brokers.kafka.producer import BatchProducer
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.client import Article, Client, Interaction
from tidings.settings import variable_name


def write_with_both_libraries(settings):
    """The article a1 through kafka-python, and a tombstone for a2 through aiokafka."""

    async def send():
        async with BatchProducer(settings) as producer:
            await producer.send(settings.topic(Topic.ARTICLES), [b"a2"], [None])

    with Client(settings) as client:
        client.publish(Article("a1", title="Sealed"))
    asyncio.run(send())


def environment(kafka, redis_url):
    given = {name: getattr(kafka, name) for name in KafkaSettings.__struct_fields__} | {"redis": redis_url}
    return os.environ | {variable_name(name): str(value) for name, value in given.items() if value}


def tidings(env, *arguments):
    return subprocess.run([sys.executable, "-m", "tidings", *arguments], env=env, capture_output=True, text=True)


def go_round(kafka, redis_url, folder):
    """Gets a list from a worker, and erases its reader. Returns what `doctor` says, and the worker's log."""
    env, log = environment(kafka, redis_url), folder / "worker.log"
    with (
        log.open("w") as file,
        subprocess.Popen([sys.executable, "-m", "tidings", "worker"], env=env, stderr=file) as worker,
    ):
        try:
            while '"ready"' not in log.read_text():
                assert worker.poll() is None, log.read_text()
                assert '"waiting' not in log.read_text(), log.read_text()
                time.sleep(0.1)
            with Client(kafka) as client:
                lists = client.lists(idle_timeout=60)
                client.publish(Article("a1", title="Ferry strike ends"))
                client.publish(Article("a2", title="Ferries sail again"))
                client.publish(Interaction("ada", "a1"))
                assert any([item.article_id for item in each.items] == ["a2"] for each in lists)
            with contextlib.closing(FeedMemory(kafka)) as memory:
                memory.write({"key": 1})
                memory.catch_up()
            erasure, doctor = tidings(env, "forget", "ada"), tidings(env, "doctor")
        finally:
            worker.kill()
    assert erasure.returncode == 0, erasure.stderr
    assert doctor.returncode == 0, doctor.stdout + doctor.stderr
    return doctor.stdout, log.read_text()
