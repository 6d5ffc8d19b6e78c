"""Tells a file's format by what it holds."""

from collections.abc import Iterator
from pathlib import Path

from tidings.errors import TidingsError
from tidings.files.entries import Entry, ReadContext
from tidings.files.formats import event_lines, mind, reddit
from tidings.files.opening import JSON_SUFFIXES, format_suffix, head
from tidings.files.tables import events as tables

_UNSUPPORTED = (".xlsx", ".xls", ".ods", ".zip", ".tar", ".tgz", ".7z")


def entries_of(path: Path, context: ReadContext) -> Iterator[Entry]:
    suffix = format_suffix(path)
    if suffix in _UNSUPPORTED:
        raise TidingsError(f"{path} is a workbook or an archive; save its sheets as CSV, or unpack it")
    if suffix == ".parquet":
        return tables.read(path, context)
    start = head(path)
    if not start or start.startswith(b"{") or suffix in JSON_SUFFIXES:
        return (reddit.read if reddit.recognises(start) else event_lines.read)(path, context)
    if mind.NEWS.search(start):
        return mind.read_news(path, context)
    if mind.BEHAVIOURS.search(start):
        return mind.read_behaviours(path, context)
    return tables.read(path, context)
