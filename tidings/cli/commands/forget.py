"""`tidings forget`"""

import click

from tidings.brokers.settings import KafkaSettings
from tidings.cli.control import with_control
from tidings.cli.options import with_settings
from tidings.stores.settings import RedisSettings
from tidings.terminal import printable


@click.command("forget")
@click.argument("user_ids", metavar="USER...", nargs=-1, required=True)
@with_settings(kafka=KafkaSettings, redis=RedisSettings)
def command(user_ids: tuple[str, ...], kafka: KafkaSettings, redis: RedisSettings) -> None:
    """Erase readers, under all their ids: their state, their lists, and their events from rebuilds and training."""
    all_ids = with_control(lambda control: control.forget(*user_ids), kafka, redis)
    click.echo(printable(f"Forgot {', '.join(all_ids)}."))
