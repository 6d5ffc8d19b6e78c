"""For commands that talk to a deployment and then end."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from tidings.brokers.settings import KafkaSettings
from tidings.stores.settings import RedisSettings

if TYPE_CHECKING:
    from tidings.state.control import Control


def with_control(use: Callable[["Control"], Awaitable[object]], kafka: KafkaSettings, redis: RedisSettings) -> None:
    """Connect, bring Redis up to date with the control topic, and run `use`."""
    import asyncio

    from tidings.state.backend import connect

    async def run() -> None:
        async with connect(kafka, redis) as control:
            await control.sync()
            await use(control)

    asyncio.run(run())
