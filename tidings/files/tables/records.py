"""Turns a table's rows into the values of fields."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from tidings.errors import BadEventError, TidingsError
from tidings.files.options import extended
from tidings.files.settings import FileSettings
from tidings.files.tables import cells
from tidings.files.tables.columns import IGNORE, Columns, FieldColumns
from tidings.files.tables.fields import Field, field_of
from tidings.files.tables.table import Rows, Table
from tidings.files.tables.words import KindParser
from tidings.files.times import TimeParser, joined, order_of

Fields = dict[str, Any]
_IDS = frozenset({"user_id", "article_id"})
_IN_STEP = _IDS | {"at", "kind"}  # in other fields, brackets may be ordinary text


class _Step(NamedTuple):
    name: str
    position: int
    parse: Callable[[str], object]
    missing: frozenset[str]
    field: Field


class RecordReader:
    def __init__(self, table: Table, columns: Columns, settings: FileSettings) -> None:
        self._table, self._columns, self._settings = table, columns, settings
        self._kinds = KindParser(settings)
        self._combined: list[Callable[[Sequence[str]], str]] = []  # their cells are put after a row's own
        self._steps = [self._step(name, source, field) for name, source in columns.items() if (field := field_of(name))]

    def read(self, rows: Rows) -> Iterator[tuple[int, Fields]]:
        """The values in each row that has any, by field. A row with a list of ids gives one record for each."""
        records = self._records(rows)
        keyed = [name for name in self._columns if "." in name]
        yield from ((number, _nested(fields, keyed)) for number, fields in records) if keyed else records
        if problem := self._kinds.problem():
            raise TidingsError(f"{self._table.path}: in column {self._label('kind')!r}, {problem}")

    def _records(self, rows: Rows) -> Iterator[tuple[int, Fields]]:
        if self._combined:
            rows = ((number, [*row, *(cell(row) for cell in self._combined)]) for number, row in rows)
        steps = list(map(tuple, self._steps))  # plain tuples unpack faster
        step: Any
        for number, row in rows:
            fields: Fields = {}
            lists: dict[str, list[object]] = {}
            try:
                for step in steps:
                    name, position, parse, missing, _ = step
                    if (text := row[position].strip()) in missing:
                        continue
                    if (text[0] in "[{" or name == "shown_ids") and (items := _items(_Step(*step), text)) is not None:
                        lists[name] = items
                    elif (value := parse(text)) is not None:
                        fields[name] = value
            except BadEventError as error:
                raise self._table.error(number, self._in_column(name, error)) from None
            if lists:
                yield from ((number, each) for each in self._unnested(number, fields, lists))
            elif fields:
                yield number, fields

    def _unnested(self, number: int, fields: Fields, lists: dict[str, list[object]]) -> Iterator[Fields]:
        gathered = {}
        for name, _, _, _, field in self._steps:
            if field.gather and (values := [value for value in lists.pop(name, ()) if value is not None]):
                gathered[name] = field.gather(values)
        if len(lengths := {len(values) for values in lists.values() if values}) > 1:
            names = " and ".join(repr(self._label(name)) for name in lists)
            raise self._table.error(number, f"the lists in {names} differ in length; choose others with --columns")
        if (length := max(lengths, default=1)) > 1 and _IDS.isdisjoint(lists):
            name = max(lists, key=lambda name: len(lists[name]))
            raise self._table.error(number, self._in_column(name, f"a list of {length} stands where one value belongs"))
        fields |= gathered
        for index in range(length):
            yield fields | {
                name: values[index] for name, values in lists.items() if values and values[index] is not None
            }
            fields.pop("shown_ids", None)  # the row's list was shown once, however many clicks it got

    def _step(self, name: str, source: FieldColumns, field: Field) -> _Step:
        cell = partial(_cell, source, field)
        position = source.positions[0]
        if source.joint:
            position = len(self._table.header) + len(self._combined)
            self._combined.append(cell)
        if field.parse == "kind":
            parse: Callable[[str], object] = self._kinds
        elif isinstance(field.parse, str):
            texts = (cell(row) for _, row in _lazily(partial(self._table.rows, source.positions)))
            dates = (date for text in texts for date in (text[:1] == "[" and cells.items(text)) or [text])
            parse = partial(TimeParser(self._settings, partial(order_of, dates)).cell, field.parse == "expiry")
        elif field.parse is cells.attribute and _is_flag(cell(row) for _, row in self._table.rows(source.positions)):
            parse = cells.truth
        elif name in ("article_id", "shown_ids") and self._settings.id_pattern:
            parse = partial(_id_within, _compiled(self._settings.id_pattern))
        else:
            parse = field.parse
        return _Step(name, position, parse, field.missing, field)

    def _label(self, name: str) -> str:
        return self._columns[name].label(self._table.header)

    def _in_column(self, name: str, problem: object) -> str:
        label = self._label(name)
        if name in _IDS or self._columns[name].chosen:
            return f"in column {label!r}, {problem}"
        option = extended(self._settings, "columns", [(IGNORE, label)])
        return f"in column {label!r}, {problem}; if this column is not {name}, add {option}"


def _is_flag(texts: Iterable[str]) -> bool:
    """Whether a whole column is words such as yes and no, or 1 and 0. One that says only NO may mean Norway."""
    meanings = set()
    for text in filter(None, texts):
        if text.lower() not in cells.TRUTH:
            return False
        meanings.add(cells.TRUTH[text.lower()])
    return True in meanings


def _lazily(rows: Callable[[], Rows]) -> Rows:
    yield from rows()


def _cell(source: FieldColumns, field: Field, row: Sequence[str]) -> str:
    parts = [text for position in source.positions if (text := row[position].strip()) not in field.missing]
    if source.joint != "+" or not parts:
        return next(iter(parts), "")
    return joined(parts) if field.parse in ("time", "expiry") else " ".join(parts)


def _items(step: _Step, text: str) -> list[object] | None:
    """The parsed items of a cell that is a list."""
    if step.name != "body" and cells.is_struct(text):
        raise BadEventError(f"{text!r:.60} is nested; export the part that is meant as a column of its own")
    items = cells.items(text)
    if items is None and step.name == "shown_ids":
        items = cells.bare_items(text) or re.split("[,;|]", text.strip("[]"))
    elif items is None and step.name in _IN_STEP:
        items = cells.bare_items(text)
    if items is None or (step.field.parse in (cells.label, cells.prose) and len(items) == 1 and text[1].isdigit()):
        return None  # "[2024]" is a headline
    parse = step.field.parse_item or step.parse
    return [None if item in step.missing else parse(item) for item in map(str.strip, items)]


def _nested(fields: Fields, keyed: Sequence[str]) -> Fields:
    for name in keyed:
        if name in fields:
            stem, _, key = name.partition(".")
            fields.setdefault(stem, {})[key] = fields.pop(name)
    return fields


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise TidingsError(f"--id-pattern {pattern!r} is not a regular expression ({error}); correct it") from None


def _id_within(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text := cells.identifier(text))
    return (found and found[min(pattern.groups, 1)]) or text
