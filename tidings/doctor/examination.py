"""Runs every check that can be run: one that depends on a server is left out when that server cannot be reached."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from tidings.brokers.kafka.broker import KafkaBroker
from tidings.brokers.kafka.topics import describe_topics
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.doctor import state
from tidings.doctor.findings import Finding, attempted
from tidings.doctor.kafka import check_addresses, check_brokers, check_source_topic, check_topic, check_workers
from tidings.doctor.redis import check_memory, check_persistence, describe_server
from tidings.doctor.sources import check_source
from tidings.engine.settings import EngineSettings
from tidings.errors import TidingsError
from tidings.state.backend import open_store
from tidings.state.inputs import Inputs
from tidings.state.settings import SharedSettings
from tidings.stores.redis import RedisStore
from tidings.stores.settings import RedisSettings


class Examination:
    def __init__(self, report: Callable[[Finding], None]) -> None:
        self.has_failed = False
        self._report = report

    async def run(self, kafka: KafkaSettings, redis: RedisSettings, shared: SharedSettings) -> None:
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback((store := open_store(redis, kafka.namespace)).close)
            with contextlib.suppress(TidingsError):  # reported below; topics are judged by the stored retention
                await shared.refresh(store)
            has_topics = await self._examine_kafka(kafka, shared.current)
            if not (await self._examine_redis(store, redis) and await self._check("format", state.check_format(store))):
                return
            await self._check("losses", state.check_losses(store))
            if not await self._check("settings", state.check_settings(store, shared)):
                shared = SharedSettings()
            if await self._check("model", state.check_model(store)):
                await self._check("articles", state.check_articles(store, shared))
            await self._check("trainer", state.check_trainer(store))
            await self._check("training", state.check_training(store))
            if has_topics:
                stack.push_async_callback((broker := KafkaBroker(kafka)).close)
                if await self._examine_sources(broker, store, kafka, shared.current):
                    await self._check("lag", state.check_lag(broker, store))

    async def _examine_sources(
        self, broker: KafkaBroker, store: RedisStore, kafka: KafkaSettings, engine: EngineSettings
    ) -> bool:
        try:
            await (inputs := Inputs(broker, store, kafka)).refresh()
        except TidingsError as error:
            return self._note(Finding("FAIL", "source", str(error)))
        if name := broker.sources.get(Topic.INTERACTIONS):
            await self._check("topic", asyncio.to_thread(check_source_topic, kafka, engine, name))
        return all([await self._check("source", check_source(broker, inputs, topic)) for topic in broker.sources])

    async def _examine_kafka(self, kafka: KafkaSettings, engine: EngineSettings) -> bool:
        try:
            self._note(await asyncio.to_thread(check_brokers, kafka))
            topics = await asyncio.to_thread(describe_topics, kafka)
        except TidingsError as error:
            return self._note(Finding("FAIL", "kafka", str(error)))
        await self._check("kafka", check_addresses(kafka))
        for topic in Topic:
            await self._check("topic", asyncio.to_thread(check_topic, kafka, engine, topic, topics.get(topic)))
        await self._check("workers", asyncio.to_thread(check_workers, kafka))
        return len(topics) == len(Topic)

    async def _examine_redis(self, store: RedisStore, redis: RedisSettings) -> bool:
        async def check_server() -> Finding:
            await store.check()
            return describe_server(info, redis.address)

        try:
            info = await store.info()
        except TidingsError as error:
            return self._note(Finding("FAIL", "redis", str(error)))
        await self._check("redis", check_server())
        self._note(check_persistence(info))
        self._note(check_memory(info))
        return True

    async def _check(self, subject: str, check: Awaitable[Finding]) -> bool:
        return self._note(await attempted(subject, check))

    def _note(self, finding: Finding) -> bool:
        """Whether it passed."""
        self._report(finding)
        self.has_failed |= finding.status == "FAIL"
        return finding.status != "FAIL"
