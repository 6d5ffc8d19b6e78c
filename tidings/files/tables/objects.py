"""JSON records as the rows of a table, with their keys for a header."""

import json
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from tidings.files.opening import JsonRecords
from tidings.files.tables.table import SAMPLE_ROWS, Rows, Table

MAX_COLUMNS = 5000


def open_table(records: JsonRecords) -> Table:
    keys: dict[str, object] = {}  # of every record, since any may leave some out
    for number, cells in _flat_records(records):
        keys |= cells
        if len(keys) > MAX_COLUMNS:
            raise records.error(number, f"the records have over {MAX_COLUMNS:,} different keys; export fewer")
    header = list(keys)

    def rows(_: Collection[int] = ()) -> Rows:
        for number, cells in _flat_records(records):
            yield number, [as_text(cells[key]) if key in cells else "" for key in header]

    return Table(records.path, header, [row for _, row in islice(rows(), SAMPLE_ROWS)], rows, records.unit)


def flattened(value: Any, name: str = "") -> dict[str, Any]:
    """Each plain value, or list of them, under its path. Nulls are left out."""
    flat: dict[str, Any] = {}
    if isinstance(value, dict):
        for key, part in value.items():
            path = f"{name}.{key}" if name else key
            if isinstance(part, dict | list):
                flat |= flattened(part, path)
            elif part is not None:
                flat[path] = part
    elif isinstance(value, list):
        items = [flattened(item, name) for item in value]
        for path in dict.fromkeys(path for item in items for path in item):
            parts = (item.get(path) for item in items)  # a gap stays, so that lists keep in step
            flat[path] = [each for part in parts for each in (part if isinstance(part, list) else [part])]
    else:
        flat[name] = value
    return flat


def _flat_records(records: JsonRecords) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(records.lines(), 1):
        if line.strip():
            try:
                record = json.loads(line.decode())  # unlike msgspec, it takes the NaN that pandas writes
                cells = flattened(record) if isinstance(record, dict) else None
            except (ValueError, RecursionError) as error:
                raise records.error(number, f"not JSON ({error}); each line must be one record, in UTF-8") from None
            if cells is None:
                raise records.error(number, "not an object; each record must name its fields")
            yield number, cells


def as_text(value: object) -> str:
    if isinstance(value, list):
        return json.dumps(list(map(as_text, value)))
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # half an emoji, where a text was cut
    return "" if value is None else json.dumps(value)
