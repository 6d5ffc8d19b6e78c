"""A fresh namespace on the running Kafka and Redis, and the processes under test in it."""

import asyncio
import contextlib
import os
import subprocess
import sys
import time
import uuid
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import httpx
import msgspec
import redis
from prometheus_client.parser import text_string_to_metric_families

from streams.services import free_port
from tidings.brokers.kafka.broker import WORKER_GROUP
from tidings.brokers.kafka.topics import admin_client
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.events import Article, Event, Interaction
from tidings.state.backend import connect
from tidings.state.control import Control
from tidings.stores.settings import RedisSettings

PATIENCE = 900
_SENT_AT_ONCE = 20_000


class Encoded(NamedTuple):
    topic: Topic
    keys: list[bytes]
    values: list[bytes]


def encode(events: Sequence[Event]) -> list[Encoded]:
    """Ahead of the timing, in parts that keep articles before their reads."""
    parts = []
    for start in range(0, len(events), _SENT_AT_ONCE):
        articles = [event for event in events[start : start + _SENT_AT_ONCE] if isinstance(event, Article)]
        clicks = [event for event in events[start : start + _SENT_AT_ONCE] if isinstance(event, Interaction)]
        for topic, keys, chosen in (
            (Topic.ARTICLES, [article.article_id for article in articles], articles),
            (Topic.INTERACTIONS, [click.user_id for click in clicks], clicks),
        ):
            if keys:
                parts.append(Encoded(topic, list(map(str.encode, keys)), list(map(msgspec.json.encode, chosen))))
    return parts


class Process(NamedTuple):
    url: str
    seconds_to_ready: float = 0

    def megabytes(self) -> float:
        return self.metric("process_resident_memory_bytes") / 1e6

    def metric(self, name: str, **labels: str) -> float:
        families = text_string_to_metric_families(httpx.get(f"{self.url}/metrics", trust_env=False).text)
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


class Rig:
    def __init__(self, kafka: KafkaSettings, redis_settings: RedisSettings, control: Control) -> None:
        self.kafka, self.control, self.broker = kafka, control, control.broker
        self.redis = redis.Redis.from_url(redis_settings.redis)
        self.environment = os.environ | {"TIDINGS_NAMESPACE": kafka.namespace, "TIDINGS_LOG_LEVEL": "warning"}

    @contextlib.contextmanager
    def running(self, *arguments: str | Path, port_flag: str | None = None) -> Iterator[Process]:
        """`python -m ARGUMENTS`, once it is ready if it has a port to ask."""
        port, started = free_port(), time.monotonic()
        command = [sys.executable, "-m", *map(str, arguments), *([port_flag, str(port)] if port_flag else [])]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL) as process:
            try:
                url = f"http://127.0.0.1:{port}"
                with httpx.Client(trust_env=False) as client:
                    while port_flag and not _is_ready(client, url):
                        if process.poll() is not None or time.monotonic() - started > PATIENCE:
                            raise RuntimeError(f"{arguments} did not become ready")
                        time.sleep(0.05)
                yield Process(url, time.monotonic() - started)
            finally:
                process.terminate()

    def seconds_to_run(self, *arguments: str | Path) -> float:
        started = time.monotonic()
        subprocess.run(
            [sys.executable, "-m", "tidings", *arguments], env=self.environment, capture_output=True, check=True
        )
        return time.monotonic() - started

    def worker(self, *options: str | Path) -> contextlib.AbstractContextManager[Process]:
        return self.running("tidings", "worker", *options, port_flag="--status-port")

    def server(self, *options: str) -> contextlib.AbstractContextManager[Process]:
        return self.running("tidings", "serve", *options, port_flag="--port")

    async def send(self, parts: Iterable[Encoded]) -> None:
        for part in parts:
            await self.broker.send(*part)

    async def load(self, history: Iterable[Sequence[Event]], model: Path) -> float:
        """Build state as a rebuild does, without lists. Returns the interactions counted a second."""
        interactions = 0
        for events in history:
            await self.send(encode(events))
            interactions += sum(isinstance(event, Interaction) for event in events)
        subscription = self.broker.subscribe()
        await subscription.commit({partition: claim.end for partition, claim in (await subscription.claim()).items()})
        await subscription.close()
        with self.worker("--model", model) as worker:
            started = time.monotonic()
            await until(lambda: worker.metric("tidings_events_total", type="interaction") == interactions, 0.25)
            rate = interactions / (time.monotonic() - started)
            await until(lambda: worker.metric("tidings_lag_records") == 0, 0.25)
        return rate

    async def drain(self, parts: Sequence[Encoded]) -> float:
        """Seconds from the first send until the group has committed the last record, and so confirmed its list."""
        with admin_client(self.kafka) as admin:
            group = self.kafka.prefixed(WORKER_GROUP)

            def committed() -> int:
                offsets = admin.list_group_offsets(group)[group]
                return sum(max(0, at.offset) for each, at in offsets.items() if each.topic.endswith(Topic.INTERACTIONS))

            wanted = sum((await self.broker.offsets(Topic.INTERACTIONS)).ends)
            wanted += sum(len(part.keys) for part in parts if part.topic is Topic.INTERACTIONS)
            started = time.monotonic()
            await self.send(parts)
            await until(lambda: committed() >= wanted, 0.05)
            return time.monotonic() - started

    def own_keys(self) -> list[bytes]:
        return list(self.redis.scan_iter(f"*{self.kafka.namespace}*", count=10_000))


@contextlib.asynccontextmanager
async def fresh_rig() -> AsyncIterator[Rig]:
    kafka, redis_settings = KafkaSettings.load(namespace=f"bench-{uuid.uuid4().hex[:8]}"), RedisSettings.load()
    async with connect(kafka, redis_settings, timeout=60) as control:
        rig = Rig(kafka, redis_settings, control)
        try:
            yield rig
        finally:
            for key in rig.own_keys():
                rig.redis.delete(key)
            with admin_client(kafka) as admin:
                admin.delete_topics([name for name in admin.list_topics() if name.startswith(kafka.namespace)])


async def until(holds: Callable[[], bool], every: float) -> None:
    async with asyncio.timeout(PATIENCE):
        while not holds():
            await asyncio.sleep(every)


def _is_ready(client: httpx.Client, url: str) -> bool:
    try:
        return client.get(f"{url}/readyz").is_success
    except httpx.TransportError:
        return False
