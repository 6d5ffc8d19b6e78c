"""`tidings check`"""

import re
import sys
from pathlib import Path

import click
import msgspec

from tidings.cli.options import with_settings
from tidings.cli.reading import read_and_report
from tidings.events import Event, Interaction
from tidings.files.settings import FileSettings

_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # those that JSON leaves for a terminal to obey


@click.command("check")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--events", is_flag=True, help="Print the events as JSON Lines, and the report on standard error.")
@with_settings(files=FileSettings)
def command(paths: tuple[Path, ...], events: bool, files: FileSettings) -> None:
    """Say how files are read: their columns, their dates, and how many interactions match an article."""
    log = read_and_report(paths, files, err=events)
    if events:
        sys.stdout.buffer.writelines(map(_line, log))


def _line(event: Event) -> bytes:
    """As an event file has it, and with the kind even of a click."""
    fields = {"type": type(event).__name__.lower(), **msgspec.to_builtins(event)}
    if isinstance(event, Interaction):
        fields["kind"] = event.kind
    text = msgspec.json.encode(fields).decode()
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text).encode() + b"\n"
