"""Event files: JSON Lines in which each event says its `type`."""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import Struct

from tidings.errors import BadEventError
from tidings.events import Article, Event, Interaction, Request, decode
from tidings.files.entries import ARTICLES, OPENING, TRAFFIC, UNDATED, Entry, ReadContext
from tidings.files.opening import JsonRecords
from tidings.files.tables.columns import ColumnChoices, FieldColumns, described
from tidings.files.tables.doubts import Doubts
from tidings.files.tables.objects import as_text
from tidings.files.tables.table import Table

_TYPES: dict[str, type[Event]] = {"article": Article, "interaction": Interaction, "request": Request}


class _Line(Struct, gc=False):
    type: Literal["article", "interaction", "request"]


_decode_line = msgspec.json.Decoder(_Line).decode


def recognises(line: bytes) -> bool:
    """A CMS's own records may also say `"type": "article"`, but they have other names for the id."""
    try:
        record = msgspec.json.decode(line, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return False
    return str(record.get("type")) in _TYPES and not record.keys().isdisjoint({"article_id", "user_id"})


def read(records: JsonRecords, context: ReadContext) -> Iterator[Entry]:
    renames: dict[str, dict[str, str]] = {}  # for each type, the keys that --columns gives for fields
    time = UNDATED  # of the line before
    # Precedence never falls, which keeps line order, yet a file of articles goes ahead of a file of interactions.
    precedence = ARTICLES
    for number, line in enumerate(records.lines(), 1):
        if not line or line.isspace():
            continue
        event: Event
        try:
            line_type = _type_of(line)
            if line_type not in renames:
                renames[line_type] = _study(records, line, line_type, context)
            if renames[line_type]:
                record = msgspec.json.decode(line)
                renamed = {to: record[key] for to, key in renames[line_type].items() if key in record}
                line = msgspec.json.encode(record | renamed)
            if line_type == "article":
                event = decode(line, Article)
                time, precedence = _place_article(event, time, precedence, context)
            else:
                event = decode(line, Interaction) if line_type == "interaction" else decode(line, Request)
                precedence = TRAFFIC
                if event.at is not None:
                    time = event.at
                elif (time := _continued(time, context)) != UNDATED:
                    event.at = time
                    context.assumed["without a time"] += 1
        except BadEventError as error:
            raise records.error(number, f"{error}; each {records.unit} must be one event, in UTF-8") from None
        yield time, OPENING if time == UNDATED else precedence, event
    context.last_line = _continued(time, context), max(precedence, context.last_line[1])


def _type_of(line: bytes) -> str:
    try:
        return _decode_line(line).type
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return decode(line, _Line).type  # slower, but it names the cause


def _study(records: JsonRecords, line: bytes, line_type: str, context: ReadContext) -> dict[str, str]:
    """Reports the keys of a type's first line, and stops if its time or its kind is under another name."""
    try:
        record = msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return {}  # reading the line will say what is wrong
    header, known = [key for key in record if key != "type"], _TYPES[line_type].__struct_fields__
    choices = ColumnChoices(context.settings, records.path)
    given = {pair: source for pair, source in choices.sources(header).items() if pair[0] in known and not source.joint}
    renamed = {name: source for (name, _), source in given.items() if name not in record}
    columns = {
        key: FieldColumns((position,), chosen=True) for position, key in enumerate(header) if key in known
    } | renamed
    context.options_used.update(given)
    context.describe(records.path, f"{line_type} events, the first with {described(header, columns)}")
    if line_type != "request" and ("user_id" if line_type == "interaction" else "title") in columns:
        table = Table(records.path, header, [[as_text(record[key]) for key in header]], lambda _: iter(()))
        settled = choices.ignored(header).union(*(source.positions for source in columns.values()))
        Doubts(table, columns, settled, context.settings).check_missing_fields()
    return {name: source.label(header) for name, source in renamed.items()}


def _continued(time_before: float, context: ReadContext) -> float:
    """At the top of a file, the line before is the last of the previous file."""
    return context.last_line[0] if time_before == UNDATED else time_before


def _place_article(article: Article, time_before: float, precedence: int, context: ReadContext) -> tuple[float, int]:
    """A new article goes by its date. An update goes neither before the line above nor before what it updates."""
    known = article.article_id in context.article_times
    if article.title is not None and not known:
        if article.published_at is None and time_before != UNDATED:
            article.published_at = time_before
            context.assumed["without a time"] += 1
        time = context.article_times[article.article_id] = article.published_at or UNDATED
        return time, precedence
    time = max(_continued(time_before, context), article.published_at or UNDATED, article.refreshed_at or UNDATED)
    if known:
        time = context.article_times[article.article_id] = max(time, context.article_times[article.article_id])
    elif article.withdrawn or (article.published_at is None and len(article.given()) > 1):
        context.assumed["updates of articles that no earlier line has"] += 1
    else:
        raise BadEventError("a new article needs a `title`")
    return time, max(precedence, context.last_line[1])
