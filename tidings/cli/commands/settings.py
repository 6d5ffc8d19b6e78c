"""`tidings settings`"""

import sys
from typing import TYPE_CHECKING, Any

import click
import msgspec
import tomli_w

from tidings.brokers.settings import KafkaSettings
from tidings.cli.control import with_control
from tidings.cli.options import with_settings
from tidings.engine.settings import EngineSettings
from tidings.stores.settings import RedisSettings

if TYPE_CHECKING:
    from tidings.state.control import Control

_LIMITS = ("retention_days", "max_reads", "max_articles", "archive_articles")


@click.command("settings")
@click.argument("words", metavar="[set NAME VALUE]", nargs=-1)
@with_settings(kafka=KafkaSettings, redis=RedisSettings)
def command(words: tuple[str, ...], kafka: KafkaSettings, redis: RedisSettings) -> None:
    """Show the settings that every process of the deployment shares, or change one for all of them at once."""
    from tidings.state.settings import SHARED, as_typed, change_settings, stored_settings

    async def show(control: "Control") -> None:
        stored = await stored_settings(control.store)
        for name in SHARED:
            line = f"{name} = {as_typed(stored[name])}" if name in stored else f"# {name}: the first worker stores it"
            click.echo(line)
        if control.broker.sources:
            click.echo("\n" + tomli_w.dumps({"sources": msgspec.to_builtins(control.inputs.codec.sources)}), nl=False)

    async def change(control: "Control", name: str, value: Any) -> None:
        before: Any = (await stored_settings(control.store)).get(name, value)
        if name in _LIMITS and value < before:
            warning = f"Lowering {name} deletes what is over the new limit, for good."
            if sys.stdin.isatty():
                click.confirm(f"{warning} Go on?", abort=True, err=True)
            else:
                click.echo(warning, err=True)
        await change_settings(control, {name: value})

    kafka = msgspec.structs.replace(kafka, sources=None)  # a settings file that disagrees must not hide what is stored
    match words:
        case ():
            with_control(show, kafka, redis)
        case ("set", typed, value):
            if (name := typed.replace("-", "_")) not in SHARED:
                raise click.UsageError(f"{typed!r} is not a stored setting; those are {', '.join(SHARED)}")
            values = EngineSettings.checked({name: value})
            with_control(lambda control: change(control, name, values[name]), kafka, redis)
            click.echo(f"{name} = {as_typed(values[name])}")
        case _:
            raise click.UsageError("give no arguments, or `set NAME VALUE`")
