"""Turns groups of settings into command-line flags."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click
import msgspec.inspect

from tidings.settings import Settings, read_settings_file, variable_name

Command = Callable[..., None]


class Given(NamedTuple):
    """Asks for just the values that were given, as a dict, where the deployment stores the others."""

    group: type[Settings]


def with_settings(**wanted: type[Settings] | Given) -> Callable[[Command], Command]:
    """Give a command `--config` and a flag per field, and pass it each group, loaded, under its keyword.

    @click.command("tail")
    @with_settings(kafka=KafkaSettings)
    def command(kafka: KafkaSettings) -> None: ...
    """
    groups = {keyword: each.group if isinstance(each, Given) else each for keyword, each in wanted.items()}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_loaded_groups(config: Path | None, **arguments: Any) -> None:
            file = read_settings_file(config) if config else {}
            loaded = {}
            for keyword, group in groups.items():
                given = group.given(file, **{name: arguments.pop(name) for name in group.__struct_fields__})
                loaded[keyword] = given if isinstance(wanted[keyword], Given) else group(**given)
            command(**arguments, **loaded)

        flags = [_flag(field) for group in groups.values() for field in fields_of(group)]
        decorated: Command = _CONFIG(with_loaded_groups)
        for flag in reversed(flags):
            decorated = flag(decorated)
        return decorated

    return decorate


def fields_of(group: type[Settings]) -> tuple[msgspec.inspect.Field, ...]:
    described = msgspec.inspect.type_info(group)
    assert isinstance(described, msgspec.inspect.StructType)
    return described.fields


def description_of(field: msgspec.inspect.Field) -> str:
    assert isinstance(field.type, msgspec.inspect.Metadata), f"{field.name} needs a description"
    return str((field.type.extra_json_schema or {})["description"])


def _flag(field: msgspec.inspect.Field) -> Callable[[Command], Command]:
    assert isinstance(field.type, msgspec.inspect.Metadata), f"{field.name} needs a description"
    name, kind = field.name.replace("_", "-"), field.type.type
    default = "" if field.default in (None, "") else f"default: {field.default}; "
    text = f"{description_of(field)}  [{default}{variable_name(field.name)}]"
    if isinstance(kind, msgspec.inspect.BoolType):
        return click.option(f"--{name}/--no-{name}", default=None, help=text)
    if isinstance(kind, msgspec.inspect.LiteralType):
        return click.option(f"--{name}", type=click.Choice(kind.values), help=text)
    return click.option(f"--{name}", metavar="VALUE", help=text)


_CONFIG = click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="TIDINGS_CONFIG",
    help="A TOML file of settings.  [TIDINGS_CONFIG]",
)
