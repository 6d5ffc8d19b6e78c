"""For commands that talk to a deployment and then end."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from tidings.brokers.settings import KafkaSettings
from tidings.stores.settings import RedisSettings

if TYPE_CHECKING:
    from tidings.state.control import Control

T = TypeVar("T")


def with_control(use: Callable[["Control"], Awaitable[T]], kafka: KafkaSettings, redis: RedisSettings) -> T:
    """Connect, bring Redis up to date with the control topic, and run `use`."""
    import asyncio

    from tidings.state.backend import connect

    async def run() -> T:
        async with connect(kafka, redis) as control:
            await control.sync()
            return await use(control)

    return asyncio.run(run())
