"""Reads a command's files, and says how they were read."""

from collections.abc import Sequence
from pathlib import Path

import click

from tidings.errors import TidingsError
from tidings.files import EventLog, read_events
from tidings.files.settings import FileSettings
from tidings.terminal import printable


def read_and_report(
    paths: Sequence[Path], files: FileSettings, *, to_learn: bool = False, err: bool = True
) -> EventLog:
    """Nothing can be learned from articles and interactions that share no id. A replay may find its own in Kafka."""
    log = read_events(paths, files)
    refusal = str(log.matches) if to_learn and log.matches.disjoint else None
    for line in log.report():
        if line != refusal:
            click.echo(printable(line), err=err)
    if refusal:
        raise TidingsError(refusal)
    return log
