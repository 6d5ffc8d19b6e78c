"""A broker and a store together: Kafka and Redis, or the embedded pair."""

import contextlib
from collections.abc import AsyncIterator

from tidings.brokers.kafka.broker import KafkaBroker
from tidings.brokers.memory import MemoryBroker
from tidings.brokers.settings import KafkaSettings
from tidings.state.control import Control
from tidings.state.layout import check_format
from tidings.stores.memory import MemoryStore
from tidings.stores.redis import RedisStore
from tidings.stores.settings import RedisSettings


@contextlib.asynccontextmanager
async def connect(kafka: KafkaSettings, redis: RedisSettings, timeout: float = 10.0) -> AsyncIterator[Control]:
    """Check both, and create any missing topics. `Control` holds the `broker` and the `store`."""
    store, broker = RedisStore(redis, kafka.namespace, timeout), KafkaBroker(kafka, timeout)
    try:
        await store.check()
        await check_format(store)
        await broker.create_topics()
        yield Control(broker, store)
    finally:
        await broker.close()
        await store.close()


def embedded() -> Control:
    return Control(MemoryBroker(), MemoryStore())
