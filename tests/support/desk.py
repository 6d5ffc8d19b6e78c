"""Drives a broker, a store and a worker from plain test code."""

import asyncio
import contextlib
import copy
import functools
import inspect
import json
import random
import time
from unittest import mock

import msgspec
import redis
from kafka import TopicPartition

from offline.content import fit_content
from offline.settings import TrainSettings
from streams.worker.settings import WorkerSettings
from streams.worker.worker import Worker, end_tasks
from tidings.brokers.broker import INPUTS, Partition
from tidings.brokers.kafka.topics import admin_client
from tidings.brokers.memory import MemoryBroker
from tidings.brokers.settings import Topic
from tidings.engine.serving import warm_kernels
from tidings.events import Article, RankedList
from tidings.registry.models import publish_model
from tidings.registry.swap import activate
from tidings.state.offsets import read_offsets
from tidings.state.replica import Replica
from tidings.state.settings import SharedSettings
from tidings.stores.memory import MemoryStore

_DUMP = """local all = {}
for _, key in ipairs(redis.call('KEYS', ARGV[1])) do all[#all + 1] = key; all[#all + 1] = redis.call('DUMP', key) end
return all"""
_RESTORE = """for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end
for at = 2, #ARGV, 2 do redis.call('RESTORE', ARGV[at], 0, ARGV[at + 1]) end"""
SUBJECTS = [
    "match goal league striker referee stadium keeper derby trophy coach penalty winger season relegation",
    "senate ballot minister campaign coalition treaty veto cabinet mayor reform speaker petition quorum bill",
    "shares profit inflation merger bond dividend market lender revenue tariff audit pension export yield",
    "galaxy vaccine genome telescope fossil enzyme climate neutron orbit microbe comet glacier plasma reef",
]


def headline(number):
    return " ".join(random.Random(number).sample(SUBJECTS[number % 4].split(), 5))


@functools.cache
def small_model(clusters=4):
    articles = [Article(f"a{number}", headline(number)) for number in range(80)]
    return fit_content(articles, [], TrainSettings(encoder="ngrams", topic_count=4, cluster_count=clusters))


def article(number, **fields):
    return {"article_id": f"a{number}", "title": headline(number)} | fields


def act(user_id, number, kind="click", **fields):
    return {"user_id": user_id, "article_id": f"a{number}", "kind": kind} | fields


def ids(ranked):
    return [item.article_id for item in ranked.items]


class Desk:
    def __init__(self, runner, control, namespace=""):
        warm_kernels()  # or the first wait would include compiling them
        self.run, self.control, self.broker, self.store = runner.run, control, control.broker, control.store
        self.given, self.namespace, self.worker, self._task = {}, namespace, None, None

    def start(self, **settings):
        self.launch(**settings)
        self.settle()

    def launch(self, **settings):
        self.worker = Worker(self.control, SharedSettings(self.given), WorkerSettings(**settings))

        async def spawn():
            return asyncio.create_task(self.worker.run())

        self._task = self.run(spawn())

    def stop(self):
        self.worker.stop()
        self._end()

    def kill(self):
        if self._task:
            self.run(end_tasks(self._task))
            self._end()

    def use(self, model):
        self.run(publish_model(self.control, model))
        self.run(activate(self.control, model))

    def send_raw(self, topic, values, keys=None):
        self.run(self.broker.send(topic, keys or [None] * len(values), values))

    def send(self, *events):
        for topic, key in zip(INPUTS, ("article_id", "user_id"), strict=True):
            chosen = [event for event in events if ("user_id" in event) == (key == "user_id")]
            keys = [str(event[key]).encode() for event in chosen]
            self.send_raw(topic, [json.dumps(event).encode() for event in chosen], keys)

    def send_skewed(self, seconds, topic, values, keys):
        """From a host whose clock is so many seconds fast."""
        skewed = mock.Mock(time_ns=lambda: time.time_ns() + int(seconds * 1e9))
        with (
            mock.patch("tidings.brokers.memory.time", skewed),
            mock.patch("tidings.brokers.kafka.producer.time", side_effect=lambda: time.time() + seconds),
        ):
            self.send_raw(topic, values, keys)

    def snapshot(self):
        if isinstance(self.store, MemoryStore):
            return copy.deepcopy(vars(self.store))
        with redis.Redis.from_url(self.redis_url) as client:
            return client.eval(_DUMP, 0, f"{{tidings:{self.namespace}}}:*")

    def restore(self, snapshot=None):
        """In one step. Without a snapshot, the store is emptied."""
        if isinstance(self.store, MemoryStore):
            vars(self.store).update(copy.deepcopy(snapshot) or vars(MemoryStore()))
            return
        with redis.Redis.from_url(self.redis_url) as client:
            client.eval(_RESTORE, 0, f"{{tidings:{self.namespace}}}:*", *snapshot or ())

    def expire(self, topic):
        """As if every record so far had passed the topic's retention."""
        ends = self.run(self.broker.offsets(topic)).ends
        if isinstance(self.broker, MemoryBroker):
            self.broker.delete_before(topic, ends[0])
            return
        with admin_client(self.kafka_settings) as admin:
            name = self.kafka_settings.topic(topic)
            admin.delete_records({TopicPartition(name, number): end for number, end in enumerate(ends)})

    def tell(self, *events):
        self.send(*events)
        self.settle()

    def settle(self):
        """Until the worker has applied everything, and has then had some turns with nothing to send."""
        self.until(self.is_drained)
        self.until(lambda: not self.worker.replica.unembedded)
        for _ in range(4):
            self.until(lambda before=self.worker.progressed_at: self.worker.progressed_at > before)
            self.until(lambda: self.worker.is_ready)

    def until(self, ask, seconds=60):
        """The first true answer. `ask` may return a coroutine."""
        deadline = time.monotonic() + seconds
        while not (answer := self.run(asked) if inspect.iscoroutine(asked := ask()) else asked):
            if self._task and self._task.done():
                self._end()
            assert time.monotonic() < deadline, "it never happened"
            self.wait(0.005 if self._task else 0.1)
        return answer

    def wait(self, seconds):
        self.run(asyncio.sleep(seconds))

    async def ends(self):
        """By partition: its topic's id and its end."""
        extents = {topic: await self.broker.offsets(topic) for topic in INPUTS}
        return {
            Partition(topic, number): (extent.id, end)
            for topic, extent in extents.items()
            for number, end in enumerate(extent.ends)
            if end > extent.starts[number]
        }

    async def has_passed(self, ends, field="applied"):
        stored = {partition: each.offset for partition, each in (await read_offsets(self.store)).items()}
        return all(
            partition in stored and stored[partition].topic_id == topic_id and getattr(stored[partition], field) >= end
            for partition, (topic_id, end) in ends.items()
        )

    async def is_drained(self):
        return await self.has_passed(await self.ends())

    def records(self, topic):
        """Partition by partition, each in its order."""

        async def read():
            _, starts, ends = await self.broker.offsets(topic)
            return [
                record
                for number, span in enumerate(zip(starts, ends, strict=True))
                async for records in self.broker.read(Partition(topic, number), *span)
                for record in records
            ]

        return self.run(read())

    def all_lists(self):
        """By reader, as on the topic. A tombstone is None."""
        lists, decode = {}, msgspec.json.Decoder(RankedList).decode
        for record in self.records(Topic.RECOMMENDATIONS):
            lists.setdefault(record.key.decode(), []).append(record.value and decode(record.value))
        return lists

    def list_of(self, user_id):
        return ids(self.all_lists()[user_id][-1])

    def dead_letters(self):
        return [
            {name: value.decode() for name, value in record.headers} | {"key": record.key, "value": record.value}
            for record in self.records(Topic.DEAD_LETTER)
        ]

    def replica(self):
        """What a process that started now would see."""
        replica = Replica(self.store)
        self.run(replica.catch_up())
        return replica

    def facts(self):
        """By article id: its fields, cluster and counts."""
        catalogue = self.replica().engine.catalogue
        return {name: catalogue.facts(row) for row, name in enumerate(catalogue.ids[: catalogue.size]) if name}

    def readers(self, *user_ids):
        readers = self.run(self.replica().readers(user_ids))
        return {
            user_id: {
                "history": sorted(readers.entries(place).tolist()),
                "reads": len(readers.reads(place)),
                "membership": readers.membership(place),
            }
            for place, user_id in enumerate(user_ids)
        }

    def _end(self):
        async def end(task):
            with contextlib.suppress(asyncio.CancelledError):
                await task

        task, self._task = self._task, None
        self.run(end(task))
