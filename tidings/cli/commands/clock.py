"""`tidings clock`"""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from tidings.brokers.settings import KafkaSettings
from tidings.cli.control import with_control
from tidings.cli.options import with_settings
from tidings.stores.settings import RedisSettings

if TYPE_CHECKING:
    from tidings.state.control import Control


@click.command("clock")
@click.option("--present", is_flag=True, help="Move it to the present for good. Reads past retention are then dropped.")
@with_settings(kafka=KafkaSettings, redis=RedisSettings)
def command(present: bool, kafka: KafkaSettings, redis: RedisSettings) -> None:
    """Show the time that the namespace ranks at. After a replay of old events, that is their time."""
    from tidings.state.clock import HELD_BACK, move_to_present
    from tidings.state.replica import Replica

    async def show(control: "Control") -> None:
        if present:
            await move_to_present(control)
        replica = Replica(control.store)
        await replica.catch_up()
        now = f"{datetime.fromtimestamp(replica.now(), UTC):%F %T} UTC"
        if replica.clock.is_live:
            click.echo(f"{now}: the present.")
        elif not replica.clock.event_time:
            click.echo(f"{now}: no event has set the clock yet.")
        else:
            click.echo(f"{now}: the namespace's own time{f'; {HELD_BACK}' if replica.era.held_since else ''}.")

    with_control(show, kafka, redis)
