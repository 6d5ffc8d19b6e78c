"""How long a click takes to become a list, and an article to be recommended and pushed."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Sequence

import numpy as np
from aiokafka import AIOKafkaConsumer, TopicPartition

from benchmarks.figures import Figures
from benchmarks.http import Connection, get
from benchmarks.loads import Site
from benchmarks.rig import Process, Rig, encode, until
from tidings.brokers.kafka.connection import connection_options
from tidings.brokers.settings import Topic
from tidings.rules import Rule

EVENTS_PER_SECOND, ARTICLES_PER_SECOND, SECONDS = 5000, 2, 10
ACTIVE_READERS = 10_000
ARTICLES = 100


@contextlib.asynccontextmanager
async def arrivals(rig: Rig, holding: bytes = b"") -> AsyncIterator[dict[bytes, float]]:
    """When each reader's first list from now on, of those that hold these bytes, reached a consumer."""
    arrived: dict[bytes, float] = {}
    consumer = AIOKafkaConsumer(**connection_options(rig.kafka))

    async def listen() -> None:
        while True:
            fetched, now = await consumer.getmany(timeout_ms=100), time.monotonic()
            for records in fetched.values():
                for record in records:
                    if record.key not in arrived and holding in record.value:
                        arrived[record.key] = now

    ends = (await rig.broker.offsets(Topic.RECOMMENDATIONS)).ends
    async with consumer:
        partitions = [TopicPartition(rig.kafka.topic(Topic.RECOMMENDATIONS), number) for number in range(len(ends))]
        consumer.assign(partitions)
        for partition, end in zip(partitions, ends, strict=True):
            consumer.seek(partition, end)
        listener = asyncio.create_task(listen())
        try:
            yield arrived
        finally:
            listener.cancel()


async def time_pushes(figures: Figures, rig: Rig, site: Site, runs: int) -> None:
    """The article is pinned beforehand, so that every list must change. No other reader may be active."""
    await rig.drain(encode(site.clicks(range(ACTIVE_READERS))))
    for _ in range(runs):
        article = site.breaking()
        await rig.control.set_rule(Rule(rule_id="bench", action="pin", article_id=article.article_id, until=4e9))
        await asyncio.sleep(2)
        async with arrivals(rig, f'"{article.article_id}"'.encode()) as arrived:
            started = time.monotonic()
            await rig.send(encode([article]))
            await until(lambda: len(arrived) == ACTIVE_READERS, 0.05)
        figures.add("Article to the last of 10,000 pushes", "ms", (max(arrived.values()) - started) * 1000)
    await rig.control.delete_rules("bench")


async def time_clicks(figures: Figures, rig: Rig, site: Site, readers: Sequence[int]) -> None:
    """Each of these readers, who must not be active, clicks once. A click is timed from when it was due to be sent."""
    parts = encode(site.clicks(readers))
    keys, values = [key for part in parts for key in part.keys], [value for part in parts for value in part.values]
    articles = [encode([site.breaking()]) for _ in range(ARTICLES_PER_SECOND * SECONDS)]

    async def publish() -> None:
        for article in articles:
            await rig.send(article)
            await asyncio.sleep(1 / ARTICLES_PER_SECOND)

    async with arrivals(rig) as arrived, asyncio.TaskGroup() as tasks:
        tasks.create_task(publish())
        started, sent = time.monotonic(), 0
        while sent < len(keys):
            await asyncio.sleep(0.002)
            due = int((time.monotonic() - started) * EVENTS_PER_SECOND)
            await rig.broker.send(Topic.INTERACTIONS, keys[sent:due], values[sent:due])
            sent = due
        await asyncio.sleep(0.5)
        await until(lambda: all(key in arrived for key in keys), 0.2)
    delays = np.array([arrived[key] for key in keys]) - started - np.arange(len(keys)) / EVENTS_PER_SECOND
    for percentile in (50, 99):
        figures.add(f"Click to list at 5,000/s, p{percentile}", "ms", np.percentile(delays, percentile) * 1000)


async def time_articles(figures: Figures, rig: Rig, site: Site, server: Process) -> None:
    """From sending an article to Kafka until an HTTP request for its tag returns it."""
    delays, rng = [], np.random.default_rng(0)
    async with Connection(server.url) as connection:
        for _ in range(ARTICLES):
            article = site.breaking()
            parts, request = encode([article]), get(f"/v1/users/someone/recommendations?tag={article.article_id}")
            started = time.monotonic()
            await rig.send(parts)
            async with asyncio.timeout(60):
                while f'"{article.article_id}"'.encode() not in await connection.ask(request):
                    await asyncio.sleep(0.002)
            delays.append(time.monotonic() - started)
            await asyncio.sleep(rng.uniform(0.05, 0.15))
    for percentile in (50, 99):
        figures.add(f"Tidings, article to recommendable, p{percentile}", "ms", np.percentile(delays, percentile) * 1000)
