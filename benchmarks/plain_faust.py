"""The obvious design, for comparison: Faust's own streams, one event at a time, Redis calls and NumPy scoring.

It is given every easy advantage: uvloop, one pipelined round trip an event, a lingering producer that is not waited
for, no embedding, and a linear score over the 256 newest articles with no list rules.
"""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterable
from typing import Any

import faust
import msgspec
import numpy as np
import uvloop
from redis.asyncio import Redis

from streams.worker.worker import COMMIT_SECONDS
from tidings.brokers.kafka.broker import WORKER_GROUP
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.models import DIMENSIONS
from tidings.stores.settings import RedisSettings

CANDIDATES, CLUSTERS = 256, 32


class Recommender:
    def __init__(self, namespace: str) -> None:
        self._redis, self._prefix = Redis.from_url(RedisSettings.load().redis), namespace
        self._rng = np.random.default_rng(0)
        self._known: dict[str, tuple[int, np.ndarray]] = {}
        self._ids, self._slots = [""] * CANDIDATES, dict[str, int]()
        self._vectors = np.zeros((CANDIDATES, DIMENSIONS), np.float32)
        self._clusters, self._reads = np.zeros(CANDIDATES, int), np.zeros(CANDIDATES)

    def publish(self, article_id: str) -> None:
        slot = len(self._known) % CANDIDATES
        self._known[article_id] = int(self._rng.integers(CLUSTERS)), self._rng.random(DIMENSIONS, np.float32)
        self._slots.pop(self._ids[slot], None)
        self._slots[article_id], self._ids[slot], self._reads[slot] = slot, article_id, 0
        self._clusters[slot], self._vectors[slot] = self._known[article_id]

    async def click(self, user_id: str, article_id: str) -> list[dict[str, Any]]:
        cluster, vector = self._known.get(article_id) or (0, self._vectors[0])
        reader = f"{self._prefix}:{user_id}"
        pipeline = self._redis.pipeline(transaction=False)
        pipeline.sadd(f"{reader}:read", article_id)
        pipeline.hincrby(f"{reader}:counts", str(cluster), 1)
        pipeline.hincrby(f"{self._prefix}:reads", article_id, 1)
        pipeline.smembers(f"{reader}:read")
        pipeline.hgetall(f"{reader}:counts")
        *_, reads, read, counts = await pipeline.execute()
        if article_id in self._slots:
            self._reads[self._slots[article_id]] = reads
        membership = np.zeros(CLUSTERS)
        membership[list(map(int, counts))] = np.log1p(list(map(int, counts.values())))
        scores = membership[self._clusters] + self._vectors @ vector + np.log1p(self._reads)
        scores[[self._slots[name] for name in map(bytes.decode, read) if name in self._slots]] = -1e9
        best = np.argsort(-scores)[:10]
        return [
            {"article_id": self._ids[slot], "score": score}
            for slot, score in zip(best.tolist(), scores[best].round(4).tolist(), strict=True)
        ]


async def work(folder: str) -> None:
    kafka = KafkaSettings.load()
    app = faust.App(
        kafka.prefixed(WORKER_GROUP),
        broker=[f"kafka://{broker}" for broker in kafka.brokers],
        datadir=folder,
        web_enabled=False,
        topic_disable_leader=True,
        topic_allow_declare=False,
        broker_commit_interval=COMMIT_SECONDS,
        producer_linger=0.01,
        producer_max_batch_size=512 * 1024,
        value_serializer="raw",
    )
    articles, interactions, lists = (
        app.topic(kafka.topic(topic)) for topic in (Topic.ARTICLES, Topic.INTERACTIONS, Topic.RECOMMENDATIONS)
    )
    recommender = Recommender(kafka.namespace)

    @app.agent(articles)
    async def on_article(stream: AsyncIterable[bytes]) -> None:
        async for value in stream:
            recommender.publish(msgspec.json.decode(value)["article_id"])

    @app.agent(interactions)
    async def on_interaction(stream: AsyncIterable[bytes]) -> None:
        async for value in stream:
            event = msgspec.json.decode(value)
            items = await recommender.click(event["user_id"], event["article_id"])
            ranked = {"user_id": event["user_id"], "at": time.time(), "items": items}
            await lists.send(key=event["user_id"].encode(), value=msgspec.json.encode(ranked))

    app.finalize()
    await app.start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data_folder:
        uvloop.run(work(data_folder))
