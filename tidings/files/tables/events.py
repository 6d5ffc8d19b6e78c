"""Turns a table into articles and interactions."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import xxhash

from tidings.errors import BadEventError, TidingsError
from tidings.events import Article, Interaction
from tidings.files.entries import ARTICLES, TRAFFIC, UNDATED, Entry, ReadContext
from tidings.files.options import plain_name
from tidings.files.tables import cells
from tidings.files.tables.columns import ColumnChoices, Columns, described, sort_of
from tidings.files.tables.doubts import Doubts, fits
from tidings.files.tables.headers import no_columns
from tidings.files.tables.records import Fields, RecordReader
from tidings.files.tables.table import Rows, Table
from tidings.files.tables.words import RowFilter
from tidings.files.text import MISSING
from tidings.words import SKIP


def read(table: Table, context: ReadContext) -> Iterator[Entry]:
    settings = context.settings
    choices, wanted = ColumnChoices(settings, table.path), RowFilter(settings, table.header)
    columns = _columns(table, choices, context)
    used = {*wanted.tests, *(position for source in columns.values() for position in source.positions)}
    doubts = Doubts(table, columns, used | choices.ignored(table.header), settings)
    doubts.check()
    context.read_a_table = True
    context.options_used.update(choices.sources(table.header), wanted.pairs)
    context.describe(table.path, f"{sort_of(columns)}s, from {described(table.header, columns, list(wanted.tests))}")

    rows = table.rows(used | doubts.watched)
    if wanted.tests:
        rows = _kept(rows, wanted, context.skipped)
    entries = _interaction if sort_of(columns) == "interaction" else _article
    for number, fields in RecordReader(table, columns, settings).read(doubts.watching(rows)):
        if "clicked" in columns and "kind" not in fields:
            fields.setdefault("clicked", False)  # a join of showings to clicks leaves the others empty
        try:
            yield from entries(fields, context)
        except BadEventError as error:
            raise table.error(number, error) from None
    doubts.check()  # the first draft may come in the last row


def _columns(table: Table, choices: ColumnChoices, context: ReadContext) -> Columns:
    header = table.header
    if not (columns := choices.match(header, partial(fits, table))):
        raise no_columns(table, choices, context.settings)
    names = Counter(map(plain_name, header))
    for source in columns.values():
        name = header[source.positions[0]]
        if names[plain_name(name)] > 1 and not (source.chosen and header.count(name) == 1):
            raise TidingsError(f"{table.path}: two columns are named {name!r}; rename one, or choose with --columns")
    return columns


def _kept(rows: Rows, wanted: RowFilter, skipped: Counter[str]) -> Rows:
    for number, row in rows:
        if wanted.keeps(row):
            yield number, row
        elif any(row):
            skipped["rows left out by --rows"] += 1


def _interaction(fields: Fields, context: ReadContext) -> Iterator[Entry]:
    if fields.get("kind") == SKIP:
        context.skipped["rows left out by --kinds"] += 1
        return
    if "title" in fields and "article_id" in fields and fields["article_id"] not in context.article_times:
        yield from _article(fields, context)  # a log joined to its articles, or mixed with them
        if fields.keys().isdisjoint(("user_id", "at")):
            return
    if "shown_ids" in fields and "user_id" in fields:
        for article_id in fields["shown_ids"]:
            showing = {"article_id": article_id, "kind": "impression", "dwell_seconds": None}
            shown = cells.checked(fields | showing, Interaction)
            yield shown.at or UNDATED, TRAFFIC, shown
        if "article_id" not in fields:
            return
    if "user_id" not in fields or "article_id" not in fields:
        context.skipped["rows without a reader or an article"] += 1
        return
    if "clicked" in fields and fields.get("kind", "click") in ("click", "impression"):
        fields["kind"] = "click" if fields["clicked"] else "impression"
    interaction = cells.checked(fields, Interaction)
    yield interaction.at or UNDATED, TRAFFIC, interaction


def _article(fields: Fields, context: ReadContext) -> Iterator[Entry]:
    if "title" not in fields and not (fields.get("withdrawn") and "article_id" in fields):
        context.skipped["rows without a title"] += 1
        return
    if fields.get("title") in MISSING:
        context.assumed["with a title like NULL, which --rows 'COLUMN!=NULL' leaves out"] += 1
    if "article_id" not in fields:
        context.assumed["without an id"] += 1
        fields["article_id"] = xxhash.xxh3_64_hexdigest(repr(sorted(fields.items())).encode())
    article = cells.checked(fields, Article)
    time = context.article_times[article.article_id] = article.published_at or UNDATED
    yield time, ARTICLES, article
