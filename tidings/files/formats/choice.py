"""Tells a file's format by what it holds."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from tidings.errors import TidingsError
from tidings.files.entries import Entry, ReadContext
from tidings.files.formats import documents, event_lines, mind, reddit
from tidings.files.opening import JSON_SUFFIXES, JsonRecords, format_suffix, head, is_parquet, line_blocks
from tidings.files.tables import delimited, objects
from tidings.files.tables import events as tables

_UNSUPPORTED = (".xlsx", ".xls", ".ods", ".zip", ".tar", ".tgz", ".7z")
_JSON = re.compile(rb"\{|\[\s*(?:\{|\]\s*$)")
_FIRST_RECORDS = 100


def entries_of(path: Path, context: ReadContext) -> Iterator[Entry]:
    suffix = format_suffix(path)
    if suffix in _UNSUPPORTED:
        raise TidingsError(f"{path} is a workbook or an archive; save its sheets as CSV, or unpack it")
    if is_parquet(path):
        from tidings.files.tables import parquet  # DuckDB is slow to import

        return tables.read(parquet.open_table(path), context)
    start = head(path)
    if not start or _JSON.match(start) or suffix in JSON_SUFFIXES:
        if documents.recognises(start) and not event_lines.recognises(start.partition(b"\n")[0]):
            parts = documents.parts(path, context.settings)
        else:
            parts = [JsonRecords(path, lambda: chain.from_iterable(line_blocks(path)))]
        return chain.from_iterable(_json_entries(records, context) for records in parts)
    if mind.NEWS.search(start):
        return mind.read_news(path, context)
    if mind.BEHAVIOURS.search(start):
        return mind.read_behaviours(path, context)
    return tables.read(delimited.open_table(path, context.settings), context)


def _json_entries(records: JsonRecords, context: ReadContext) -> Iterator[Entry]:
    first = list(islice(filter(bytes.strip, records.lines()), _FIRST_RECORDS))
    if not first:
        context.describe(records.path, "empty")
        return iter(())
    if reddit.recognises(b"".join(first)):
        return reddit.read(records, context)
    if any(map(event_lines.recognises, first)):
        return event_lines.read(records, context)
    return tables.read(objects.open_table(records), context)
