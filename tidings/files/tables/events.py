"""Turns the rows of a table into articles and interactions."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import xxhash

from tidings.errors import BadEventError
from tidings.events import Article, Interaction
from tidings.files.entries import ARTICLES, TRAFFIC, UNDATED, BadFileError, Entry, ReadContext
from tidings.files.settings import FileSettings
from tidings.files.tables import cells
from tidings.files.tables.columns import plain_name
from tidings.files.tables.rows import Table, open_table
from tidings.files.times import TimeParser, day_comes_first

Fields = dict[str, object]
_TEXT_FIELDS = ("title", "body")  # where "NA" or "-" may be meant


def read(path: Path, context: ReadContext) -> Iterator[Entry]:
    table = open_table(path, context.settings)
    context.column_names.update(map(plain_name, table.header))
    has_interactions = "user_id" in table.columns
    for number, fields in _records(path, table, context.settings):
        try:
            if has_interactions:
                yield from _interaction(fields, context)
            else:
                yield from _article(fields, context)
        except BadEventError as error:
            raise BadFileError(path, number, error) from None


def _interaction(fields: Fields, context: ReadContext) -> Iterator[Entry]:
    if "user_id" not in fields or "article_id" not in fields:
        context.skipped["rows without a reader or an article"] += 1
        return
    interaction = cells.checked(fields, Interaction)
    if "title" in fields and interaction.article_id not in context.article_times:  # a log joined to its articles
        yield from _article(fields, context)
    yield interaction.at or UNDATED, TRAFFIC, interaction


def _article(fields: Fields, context: ReadContext) -> Iterator[Entry]:
    if "title" not in fields and not (fields.get("withdrawn") and "article_id" in fields):
        context.skipped["rows without a title"] += 1
        return
    if "article_id" not in fields:
        context.assumed["without an id"] += 1
        fields["article_id"] = xxhash.xxh3_64_hexdigest(repr(sorted(fields.items())).encode())
    article = cells.checked(fields, Article)
    time = context.article_times[article.article_id] = article.published_at or UNDATED
    yield time, ARTICLES, article


def _records(path: Path, table: Table, settings: FileSettings) -> Iterator[tuple[int, Fields]]:
    """The values in each row that has any, by field."""
    plan = [
        (field, position, _parser(field, table, settings), {""} if field in _TEXT_FIELDS else cells.MISSING)
        for field, position in table.columns.items()
    ]
    width, header = len(table.header), list(table.header)
    for number, row in table.rows():
        if len(row) != width:
            if any(map(str.strip, row[width:])):
                problem = f"{len(row)} cells under a header of {width}; put quotes around text that holds a separator"
                raise BadFileError(path, number, problem)
            row = [*row, *[""] * width]
        if row == header:  # files joined end to end
            continue
        fields: Fields = {}
        for field, position, parse, missing in plan:
            if (text := row[position].strip()) not in missing:
                try:
                    fields[field] = parse(text)
                except BadEventError as error:
                    raise BadFileError(path, number, f"in column {header[position]!r}, {error}") from None
        if fields:
            yield number, fields


def _parser(field: str, table: Table, settings: FileSettings) -> Callable[[str], object]:
    if field in ("at", "published_at", "expires_at"):
        return TimeParser(settings, partial(_day_comes_first, table, table.columns[field]))
    if field == "kind":
        return cells.KindParser(settings.kinds)
    if field.endswith("_id"):
        return cells.identifier
    parsers: dict[str, Callable[[str], object]] = {"body": str, "tags": cells.tags, "withdrawn": cells.truth}
    return parsers.get(field, cells.one_line)


def _day_comes_first(table: Table, position: int) -> bool | None:
    return day_comes_first(row[position].strip() for _, row in table.rows() if len(row) > position)
