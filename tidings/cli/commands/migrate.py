"""`tidings migrate`"""

from typing import TYPE_CHECKING

import click

from tidings.brokers.settings import KafkaSettings
from tidings.cli.options import with_settings
from tidings.status import LogSettings, start_logging
from tidings.stores.settings import RedisSettings

if TYPE_CHECKING:
    from tidings.state.control import Control


@click.command("migrate")
@with_settings(kafka=KafkaSettings, redis=RedisSettings, logs=LogSettings)
def command(kafka: KafkaSettings, redis: RedisSettings, logs: LogSettings) -> None:
    """Upgrade what an earlier release stored. Stop that release's processes first. It is safe to run again."""
    import asyncio

    from tidings.state.backend import connect
    from tidings.state.migrations.runner import migrate

    async def upgrade(control: "Control") -> None:
        click.echo("Migrated." if await migrate(control) else "There is nothing to migrate.")

    async def run() -> None:
        async with connect(kafka, redis, if_outdated=upgrade):
            pass

    start_logging(logs)
    asyncio.run(run())
