"""Writes the reference pages for commands and settings, and the table of features, from the code: `make docs`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec.inspect

from tidings.cli import main
from tidings.cli.options import description_of, fields_of
from tidings.engine.ranking.signals import FEATURE_NAMES, Feature
from tidings.settings import Settings

GROUP_TITLES = {
    "KafkaSettings": "Kafka",
    "RedisSettings": "Redis",
    "EngineSettings": "State and lists",
    "WorkerSettings": "Worker",
    "ServerSettings": "HTTP",
    "ServerProcessSettings": "HTTP processes",
    "TrainSettings": "Training",
    "TuneSettings": "Tuning",
    "RetrainSettings": "Retraining",
    "PruneSettings": "Pruning",
    "EvaluateSettings": "Evaluation",
    "FileSettings": "Files",
    "ReplaySettings": "Replay",
    "LogSettings": "Logs",
    "StatusSettings": "Health and metrics",
}
SETTINGS_INTRODUCTION = """# Settings

Each setting has three spellings. A flag beats a variable, which beats the TOML file named by `--config` or
`TIDINGS_CONFIG`. One file can serve every command; a name that no command knows is an error.

| Flag | Variable | File |
|---|---|---|
| `--list-length 20` | `TIDINGS_LIST_LENGTH=20` | `list_length = 20` |

The settings for [state and lists](#state-and-lists), except `explain`, are
[stored once](operations.md#stored-settings) for the whole deployment. `tidings settings set` changes them. The
[`sources`](topics.md) are stored too.
"""
COMMANDS_INTRODUCTION = """# Commands

`tidings COMMAND --help` shows the same with every flag. An error is one line on standard error, and exit status 1, or 2
for a mistake in the command line.
"""


def pages() -> dict[str, str]:
    return {"settings.md": "\n".join(_settings()), "commands.md": "\n".join(_commands()), "ranking.md": _ranking()}


def _ranking() -> str:
    """The page is written by hand, but for the rows of one table."""
    rows = "".join(
        f"| `{name}` | `{each.signal}` | {each.built_in_weight or ''} | {each.reason or ''} | {each.definition} |\n"
        for name, each in zip(FEATURE_NAMES, Feature, strict=True)
    )
    page = (Path(__file__).parent / "ranking.md").read_text()
    return re.sub(r"(\| Feature \|.*\n.*\n)(?:\|.*\n)*", lambda table: table[1] + rows, page)


def _settings() -> Iterator[str]:
    yield SETTINGS_INTRODUCTION
    for group in _groups():
        users = [f"`{name}`" for name, command in _leaves(main) if group in _groups_of(command)]
        yield f"## {_title(group)}\n\nFor {', '.join(users)}.\n\n| Setting | Default | Meaning |\n|---|---|---|"
        for field in fields_of(group):
            default = "" if field.default in (None, "") else f"`{msgspec.json.encode(field.default).decode()}`"
            kind = getattr(field.type, "type", None)
            choices = (
                f" One of {', '.join(map(str, kind.values))}." if isinstance(kind, msgspec.inspect.LiteralType) else ""
            )
            yield f"| `{field.name}` | {default} | {_cell(description_of(field))}{choices} |"
        yield ""


def _commands() -> Iterator[str]:
    yield COMMANDS_INTRODUCTION
    for name, command in _leaves(main):
        usage = " ".join(["tidings", name, *command.collect_usage_pieces(click.Context(command))])
        yield f"## {name}\n\n    {usage}\n\n{inspect.cleandoc(command.help or '').replace(chr(8), '')}\n"
        groups = _groups_of(command)
        shared = {"config", *(field for group in groups for field in group.__struct_fields__)}
        own = [each for each in command.params if isinstance(each, click.Option) and each.name not in shared]
        if own:
            rows = (f"| `{', '.join(option.opts)}` | {_cell(option.help or '')} |" for option in own)
            yield "\n".join(["| Option | Meaning |", "|---|---|", *rows, ""])
        if groups:
            links = (f"[{title}](settings.md#{title.lower().replace(' ', '-')})" for title in map(_title, groups))
            yield f"Settings: {', '.join(links)}.\n"


def _leaves(group: click.Group, prefix: str = "") -> Iterator[tuple[str, click.Command]]:
    for name, command in sorted(group.commands.items()):
        if isinstance(command, click.Group):
            yield from _leaves(command, f"{name} ")
        else:
            yield prefix + name, command


def _groups() -> list[type[Settings]]:
    order = list(GROUP_TITLES)
    return sorted(Settings.__subclasses__(), key=lambda group: order.index(group.__name__))


def _groups_of(command: click.Command) -> list[type[Settings]]:
    return [group for group in _groups() if {*group.__struct_fields__} <= {each.name for each in command.params}]


def _title(group: type[Settings]) -> str:
    return GROUP_TITLES[group.__name__]


def _cell(text: str) -> str:
    return text.replace("|", "\\|").replace("<", "&lt;")


if __name__ == "__main__":
    for page, text in pages().items():
        (Path(__file__).parent / page).write_text(text)
