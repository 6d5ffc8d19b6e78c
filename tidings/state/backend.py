"""A broker and a store together: Kafka and Redis, or the embedded pair."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

from tidings.brokers.kafka.broker import KafkaBroker
from tidings.brokers.memory import MemoryBroker
from tidings.brokers.settings import KafkaSettings
from tidings.state import layout
from tidings.state.control import Control
from tidings.state.format import MigrationNeededError, check_format
from tidings.stores.memory import MemoryStore
from tidings.stores.redis import RedisStore
from tidings.stores.settings import RedisSettings


def open_store(redis: RedisSettings, namespace: str, timeout: float = 10.0) -> RedisStore:
    return RedisStore(redis, namespace, timeout, layout.FORMAT)


@contextlib.asynccontextmanager
async def connect(
    kafka: KafkaSettings,
    redis: RedisSettings,
    timeout: float = 10.0,
    if_outdated: Callable[[Control], Awaitable[object]] | None = None,
) -> AsyncIterator[Control]:
    """Check both, and create any missing topics. An earlier release's state is refused, or left to `if_outdated`."""
    store, broker = open_store(redis, kafka.namespace, timeout), KafkaBroker(kafka, timeout)
    try:
        await store.check()
        with contextlib.suppress(MigrationNeededError) if if_outdated else contextlib.nullcontext():
            await check_format(store)
        await broker.create_topics()
        control = Control(broker, store, kafka)
        await control.inputs.refresh()
        if if_outdated:
            await if_outdated(control)
        yield control
    finally:
        await broker.close()
        await store.close()


def embedded() -> Control:
    return Control(MemoryBroker(), MemoryStore())
