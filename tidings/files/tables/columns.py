"""Matches a table's column names to fields."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tidings.errors import TidingsError
from tidings.files.entries import ReadContext
from tidings.files.options import pairs, plain_name
from tidings.files.settings import FileSettings
from tidings.files.tables.fields import FIELDS, Sort, field_of, usual_names

IGNORE = "ignore"


class FieldColumns(NamedTuple):
    """Where a field is in a row: one column, the parts of a time (`+`), or the first that has a value (`|`)."""

    positions: tuple[int, ...]
    joint: str = ""
    chosen: bool = False  # by --columns

    def label(self, header: Sequence[str]) -> str:
        return self.joint.join(header[position] for position in self.positions)


Columns = dict[str, FieldColumns]


def sort_of(columns: Columns) -> Sort:
    return "interaction" if "user_id" in columns else "article"


class ColumnChoices:
    """What `--columns` says about one file."""

    def __init__(self, settings: FileSettings, path: Path) -> None:
        self._pairs = pairs(settings, "columns")
        self._scope = f"{path.name}:"

    def sources(self, header: Sequence[str]) -> dict[tuple[str, str], FieldColumns]:
        """For each of the option's pairs whose columns this header has."""
        names = [plain_name(name) for name in header] if self._pairs else []
        found = {}
        for field, given in self._pairs:
            text = given.removeprefix(self._scope)
            joint = "" if text in header else next(iter(re.findall("[+|]", text)), "")
            parts = text.split(joint) if joint else [text]
            if all(plain_name(part) in names for part in parts):
                positions = (header.index(part) if part in header else names.index(plain_name(part)) for part in parts)
                found[field, given] = FieldColumns(tuple(positions), joint, chosen=True)
        return found

    def ignored(self, header: Sequence[str]) -> set[int]:
        return {n for (field, _), source in self.sources(header).items() if field == IGNORE for n in source.positions}

    def match(self, header: Sequence[str], fits: Callable[[str, int], bool] = lambda *_: True) -> Columns | None:
        """The columns of a table of interactions or of articles, or None if this is the header of neither."""
        log = self.columns(header, "interaction", fits)
        if "user_id" in log and ("article_id" in log or "shown_ids" in log):
            return log
        articles = self.columns(header, "article", fits)
        return articles if "title" in articles else None

    def columns(self, header: Sequence[str], sort: Sort, fits: Callable[[str, int], bool] = lambda *_: True) -> Columns:
        """The fields that this header has as a table of that sort. `fits` can veto a usual name by its column."""
        names = [plain_name(name) for name in header]
        chosen: Columns = {}
        for (name, _), source in self.sources(header).items():
            chosen.setdefault(name, source)
        # A log that has titles gives articles too.
        has_articles = sort == "article" or "title" in chosen or not set(names).isdisjoint(usual_names("title", sort))
        sorts = {"both", sort, "article" if has_articles else sort}
        wanted = [name for name in FIELDS | chosen if (field := field_of(name)) and field.of in sorts]
        ignored = self.ignored(header)
        taken = ignored.union(*(chosen[name].positions for name in wanted if name in chosen))
        columns: Columns = {}
        for name in wanted:
            barred = ignored if name == "url" else taken  # an address that serves as the id is still the address
            usual = (names.index(each) for each in usual_names(name, sort) if each in names)
            if name in chosen:
                columns[name] = chosen[name]
            elif (position := next((n for n in usual if n not in barred and fits(name, n)), None)) is not None:
                columns[name] = FieldColumns((position,))
        return columns


def check_fields(settings: FileSettings) -> None:
    if unknown := [name for name, _ in pairs(settings, "columns") if name != IGNORE and not field_of(name)]:
        known = ", ".join(f"{name}.KEY" if field.keyed else name for name, field in FIELDS.items())
        raise TidingsError(f"--columns takes FIELD=COLUMN, and {unknown[0]!r} is none of {known}, {IGNORE}")


def check_options_used(context: ReadContext) -> None:
    """A mistyped name would otherwise silently leave a field empty, or let every row through."""
    if not context.read_a_table:
        return
    for field, name in pairs(context.settings, "columns"):
        if field != IGNORE and (field, name) not in context.options_used:
            raise TidingsError(f"no table has the column {name!r} that --columns gives for {field}; check its spelling")
    for name, value in pairs(context.settings, "rows"):
        if (name, value) not in context.options_used:
            raise TidingsError(f"no table has the column {name.rstrip('! ')!r} that --rows names; check its spelling")


def described(header: Sequence[str], columns: Columns, filters: Sequence[int] = ()) -> str:
    """`Nr as article_id, title; unused: author`"""
    uses = [
        name if (label := source.label(header)) == name else f"{label} as {name}" for name, source in columns.items()
    ]
    uses += [f"{header[position]} to choose rows" for position in filters]
    used = {*filters, *(position for source in columns.values() for position in source.positions)}
    unused = [name[:60] for position, name in enumerate(header) if position not in used]
    more = f" and {len(unused) - 50:,} more" if len(unused) > 50 else ""
    return f"{', '.join(uses)}; unused: {', '.join(unused[:50]) or 'none'}{more}"
