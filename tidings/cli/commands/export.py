"""`tidings export`"""

import json

import click
import msgspec

from tidings.brokers.settings import KafkaSettings
from tidings.cli.control import with_control
from tidings.cli.options import with_settings
from tidings.stores.settings import RedisSettings


@click.command("export")
@click.argument("user_id", metavar="USER")
@with_settings(kafka=KafkaSettings, redis=RedisSettings)
def command(user_id: str, kafka: KafkaSettings, redis: RedisSettings) -> None:
    """Print everything that Redis and Kafka hold about a reader, under all their ids, as JSON."""
    from tidings.state.export import export_all

    held = with_control(lambda control: export_all(control, user_id), kafka, redis)
    click.echo(json.dumps(msgspec.to_builtins(held)))
