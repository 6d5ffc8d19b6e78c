"""Finds the records in a JSON document: an array, an API's answer, or one record laid out over many lines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tidings.errors import TidingsError
from tidings.files.entries import BadFileError
from tidings.files.opening import JsonRecords, whole_text
from tidings.files.options import plain_name
from tidings.files.settings import FileSettings
from tidings.files.tables.columns import ColumnChoices
from tidings.files.tables.objects import flattened

_TOP = "."
_SPACE = re.compile(r"[\s\0\ufeff]*")
_MAX_DEPTH = 4


def recognises(start: bytes) -> bool:
    """In JSON Lines, the first line is an object that goes on to no other, and more lines follow."""
    first, _, rest = start.partition(b"\n")
    return first.startswith(b"[") or not rest.strip() or first.rstrip(b"\0 \t\r").endswith((b"{", b"[", b",", b":"))


def parts(path: Path, settings: FileSettings) -> list[JsonRecords]:
    """The arrays that `--records` names, or else the only one that holds articles or interactions."""
    values = list(_values(path, whole_text(path, settings.encoding)))
    top = [record for value in values for record in (value if isinstance(value, list) else [_by_rows(value)])]
    if len(top) == 1 and isinstance(top[0], list):
        top = top[0]
    places = {_TOP: top} | _arrays(top, "", _MAX_DEPTH)
    chosen = [name for name in map(str.strip, settings.records.split(",")) if name in places]
    if not chosen:
        chosen = _likely(places, ColumnChoices(settings, path))
        if len(chosen) > 1 or (settings.records and chosen != [_TOP]):
            cause = "several arrays of records" if len(chosen) > 1 else "no array that --records names, but others"
            raise TidingsError(
                f"{path} has {cause} ({', '.join(chosen[:20]):.500}); name those to read, "
                f"as in --records {chosen[0]:.100}" + (f" or --records {','.join(chosen):.500}" if chosen[1:] else "")
            )
    return [_as_lines(path, places[name]) for name in chosen]


def _likely(places: dict[str, list[Any]], choices: ColumnChoices) -> list[str]:
    """What lies within a record is its pictures or related stories. A feed has a title too, but is not a record."""
    found = [name for name, records in places.items() if records and _is_record(records[0], choices)]
    for name in list(found):  # the outer ones come first
        within = [other for other in found if other != name and (name == _TOP or other.startswith(f"{name}."))]
        if name in found and within:
            is_feed = len(places[name]) == 1 and not _has_id(places[name][0])
            found = [other for other in found if other not in ([name] if is_feed else within)]
    if found or len(places[_TOP]) != 1 or not isinstance(places[_TOP][0], dict) or _has_id(places[_TOP][0]):
        return found or [_TOP]
    # The columns have unusual names. Reading the outermost array will say so.
    inner = [name for name in places if name != _TOP]
    return [name for name in inner[:100] if not any(name.startswith(f"{other}.") for other in inner[:100])] or [_TOP]


def _values(path: Path, text: str) -> Iterator[Any]:
    """`jq` and paged downloads write one document after another."""
    decoder, end = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            value, end = decoder.raw_decode(text, space.end())
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", 1)
            raise BadFileError(path, line, f"not JSON ({error}); correct it, or download the file again") from None
        yield value


def _by_rows(value: Any) -> Any:
    """pandas writes a table as an object of columns, each an object keyed by row number, or an array."""
    columns = list(value.values()) if isinstance(value, dict) else []
    if columns and all(isinstance(column, dict) and column and "".join(column).isdecimal() for column in columns):
        return [{name: column.get(row) for name, column in value.items()} for row in columns[0]]
    if len(columns) > 1 and all(_is_column(column) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    return value


def _is_column(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and not any(isinstance(each, dict) for each in value)


def _arrays(records: list[Any], name: str, depth: int) -> dict[str, list[Any]]:
    """The objects at each path under these records, where there is an array of them or an envelope's `data`."""
    inner: dict[str, list[Any]] = {}
    arrays = set()
    for record in records if depth else ():
        for key, value in record.items() if isinstance(record, dict) else ():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                inner.setdefault(f"{name}{key}", []).extend(value)
                arrays.add(f"{name}{key}")
            elif isinstance(value, dict):
                inner.setdefault(f"{name}{key}", []).append(value)
                if key in ("data", "node", "_source"):
                    arrays.add(f"{name}{key}")
    found = {path: values for path, values in inner.items() if path in arrays}
    for path, values in inner.items():
        found |= _arrays(values, f"{path}.", depth - 1)
    return found


def _is_record(record: Any, choices: ColumnChoices) -> bool:
    if not isinstance(record, dict):
        return False
    known = not record.keys().isdisjoint({"created_utc", "article_id", "user_id"})
    return known or choices.match(list(record)) is not None or choices.match(list(flattened(record))) is not None


def _has_id(record: dict[str, Any]) -> bool:
    return any(plain_name(key) in ("id", "articleid", "userid") for key in record)


def _as_lines(path: Path, records: list[Any]) -> JsonRecords:
    return JsonRecords(path, lambda: (json.dumps(record).encode() for record in records), "record")
