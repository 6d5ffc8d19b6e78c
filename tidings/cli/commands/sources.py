"""`tidings sources`"""

from typing import TYPE_CHECKING

import click
import msgspec

from tidings.brokers.settings import KafkaSettings
from tidings.cli.control import with_control
from tidings.cli.options import with_settings
from tidings.stores.settings import RedisSettings
from tidings.terminal import printable

if TYPE_CHECKING:
    from tidings.state.control import Control

_SHOWN_CAUSES = 5


@click.command("sources")
@click.option("--store", is_flag=True, help="Make the given sources the deployment's, for every process at once.")
@click.option("-n", "--count", type=click.IntRange(min=0), default=3, help="How many events to show of each source.")
@with_settings(kafka=KafkaSettings, redis=RedisSettings)
def command(store: bool, count: int, kafka: KafkaSettings, redis: RedisSettings) -> None:
    """Show how the latest records of existing topics are read, by the given sources or else by the deployment's."""
    from tidings.doctor.sources import sample_source
    from tidings.state.settings import change_sources

    async def run(control: "Control") -> None:
        if kafka.sources is not None:
            control.inputs.use(kafka.sources)
        if not control.broker.sources:
            click.echo("There are no sources: Tidings reads only its own topics.")
        for topic in control.broker.sources:
            sample = await sample_source(control.broker, control.inputs, topic)
            lines = [msgspec.json.encode(event).decode() for event in sample.events[::-1][:count]]
            lines += [f"{times:,} refused: {cause}" for cause, times in sample.refused.most_common(_SHOWN_CAUSES)]
            lines += [f"left out `{name}`: {cause}" for name, cause in sample.dropped.items()]
            click.echo("\n  ".join(map(printable, [sample.summary(), *lines])))
        if store and kafka.sources is not None:
            await change_sources(control, kafka.sources)
            click.echo("Stored. Running processes follow within ten seconds.")

    if store and kafka.sources is None:
        raise click.UsageError("--store needs `sources` from --config; --sources '{}' removes them all")
    with_control(run, msgspec.structs.replace(kafka, sources=None), redis)
