"""Stops where an unused column would change a table's meaning. A doubt never changes how a table is read."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from tidings.errors import TidingsError
from tidings.files.options import extended, plain_name
from tidings.files.settings import FileSettings
from tidings.files.tables import cells
from tidings.files.tables.columns import IGNORE, ColumnChoices, Columns, sort_of
from tidings.files.tables.evidence import Column, Doubt
from tidings.files.tables.fields import TIME_FIELD, usual_names
from tidings.files.tables.headers import likely_column
from tidings.files.tables.table import Rows, Table
from tidings.files.tables.time_doubts import TIME_NAME, holds_times, time_doubts
from tidings.files.tables.words import RowFilter
from tidings.files.text import MISSING, NO_READER
from tidings.words import KINDS, plain_word

# These match names in the form of `plain_name`.
_KIND = re.compile(
    r"(?:user|se)?(?:event|action|activity|behaviou?r|feedback|interaction|engagement|reaction|verb|hit|rating|vote)"
    r"(?:name|type|kind|action)?|(?:is)?(?:(?:dis)?liked|shared)|isimpression"
)
_CLICKED = re.compile(r"(?:is|was|has|did)?(?:click(?:ed|s)?|read|opened|label|target)")
_STATUS = re.compile(r"(?:post|article|story|content|entry|publish|publication|publishing|workflow)?status")
_STAGE = re.compile(r".*(?:status|state|stage|visibility)|(?:post)?type")
_LIVE_FLAG = re.compile(r"(?:is)?(?:published|live|public|active|visible|enabled|online)")
_HIDDEN_FLAG = re.compile(
    r"(?:is)?(?:draft|deleted|removed|trashed|hidden|private|unpublished|spam|bot|test)(?:at|on)?"
)
_VISITOR = re.compile(
    r"(?:anonymous|anon|userpseudo|domainuser|(?:full)?visitor|reader|distinct|cookie)id|visitor|reader"
)
_PERSON = re.compile(r"(?:user|member|subscriber|customer|client|session|device|u)(?:id|name)?")
# And these match values in the form of `plain_word`.
_LIVE = re.compile(r"publish(?:ed)?|live|public|active|online|sent|ok|true|1")
_HIDDEN = re.compile(
    r"(?:auto)?draft|trash(?:ed)?|deleted|removed|inherit|revision|attachment|navmenuitem|pending|future|scheduled"
    r"|private|hidden|unpublished|embargoed|(?:in)?review|spiked|killed|retracted|withdrawn|rejected"
)
_COUNT = re.compile(r"\d+")
_SAYS_WHAT_HAPPENED = ("kind", "clicked", "shown_ids")
_MAX_VALUES = 50


def fits(table: Table, field: str, position: int) -> bool:
    """`published` is a date or a flag, and `clicked` a flag or something else, as their values show."""
    if field not in ("published_at", "clicked"):
        return True
    values = [value for value in table.values(position) if value not in MISSING]
    flags = sum(value.lower() in cells.TRUTH for value in values)
    if field == "clicked":  # a stray cell is then refused, where an unused column would make every row a click
        return flags > 0 and not any(value.isdecimal() and int(value[:9]) > 1 for value in values)
    return not values or flags < len(values)


class Doubts:
    """Judges the unused columns by the first rows, and those with telling names by every row."""

    def __init__(self, table: Table, columns: Columns, settled: Collection[int], settings: FileSettings) -> None:
        self._table, self._columns, self._settings = table, columns, settings
        self._sort = sort_of(columns)
        self._unused = [Column.of(table, n) for n in range(len(table.header)) if n not in settled]
        telling = [_HIDDEN_FLAG, *([_KIND, _CLICKED] if self._sort == "interaction" else [_STAGE, _LIVE_FLAG])]
        if TIME_FIELD[self._sort] not in columns:
            telling.append(TIME_NAME)
        self._watched = [each for each in self._unused if any(name.fullmatch(each.plain) for name in telling)]

    @property
    def watched(self) -> set[int]:
        return {column.position for column in self._watched}

    def watching(self, rows: Rows) -> Rows:
        return self._noting_values(rows) if self._watched else rows

    def check(self) -> None:
        self._stop_for(list(self._sort_doubts()))
        times = time_doubts(self._table, self._columns, self._unused, self._settings)
        self._stop_for([*times, *self._kind_doubts(), *self._status_doubts()])
        self._stop_for(list(self._gap_doubts()))

    def check_missing_fields(self) -> None:
        """For events, which say their sort themselves and may carry any other keys."""
        is_dated = TIME_FIELD[self._sort] in self._columns
        times = () if is_dated else time_doubts(self._table, self._columns, self._unused, self._settings)
        self._stop_for([*times, *(doubt for doubt in self._kind_doubts() if doubt.remedy[0][0] == "kind")])

    def _stop_for(self, doubts: list[Doubt]) -> None:
        if not doubts:
            return
        advice = [
            extended(self._settings, option, added)
            for option in ("columns", "rows")
            if (added := [pair for doubt in doubts if doubt.option == option for pair in doubt.remedy])
        ]
        otherwise = extended(self._settings, "columns", [pair for doubt in doubts for pair in doubt.dismissal])
        causes = "; ".join(doubt.cause for doubt in doubts)
        raise TidingsError(f"{self._table.path}: {causes}; add {' '.join(advice)} or, if that is not so, {otherwise}")

    def _noting_values(self, rows: Rows) -> Rows:
        watched = [(column.position, column.values) for column in self._watched]
        for numbered in rows:
            for position, values in watched:
                if len(values) < _MAX_VALUES and (text := numbered[1][position].strip()) not in MISSING:
                    values[text] = None
            yield numbered

    def _cells(self, field: str) -> list[str]:
        return self._table.values(self._columns[field].positions[0])

    @cached_property
    def _repeats(self) -> bool:
        """Whether the rows name the same articles again and again, as a log does."""
        titles = [title for title in self._cells("title") if title not in MISSING]
        return len(set(titles)) < 0.8 * len(titles)

    @cached_property
    def _kind_says_nothing(self) -> bool:
        """As when `type` is "article" in every row, and another column says what the reader did."""
        return not self._columns["kind"].chosen and len(set(self._cells("kind"))) == 1

    def _sort_doubts(self) -> Iterator[Doubt]:
        table, columns = self._table, self._columns
        here = f"{table.path.name}:"  # the same name is a reader in the next file
        visitors = [column for column in self._unused if _VISITOR.fullmatch(column.plain) and column.values]
        if self._sort == "article":
            people = [column for column in self._unused if _PERSON.fullmatch(column.plain) and column.values]
            is_view = "body" not in columns and any(_KIND.fullmatch(column.plain) for column in self._unused)
            if readers := [*people, *visitors] if visitors or self._repeats or is_view else []:
                article = likely_column(table, "article_id") or columns["title"].label(table.header)
                cause = f"this looks like a log, with the reader column {readers[0].name!r}"
                remedy = [("user_id", "|".join(column.name for column in [*people[:1], *visitors[:1]]))]
                if "article_id" not in ColumnChoices(self._settings, table.path).columns(table.header, "interaction"):
                    cause += " and no article column"
                    remedy.append(("article_id", here + article))
                dismissal = [(IGNORE, here + column.name) for column in readers]
                yield Doubt(cause, "columns", remedy, dismissal)
        elif not columns["user_id"].chosen:
            name = columns["user_id"].label(table.header)
            readers_given = zip(self._cells("user_id"), table.sample, strict=True)
            unnamed = [row for reader, row in readers_given if reader in NO_READER]
            if others := [
                each for each in visitors if any(row[each.position].strip() not in NO_READER for row in unnamed)
            ]:
                cause = f"rows with no {name!r} would be dropped, though {others[0].name!r} seems to name their reader"
                yield Doubt(cause, "columns", [("user_id", f"{name}|{others[0].name}")], [(IGNORE, others[0].name)])
            elif self._lists_authors(name):
                cause = f"each article comes once, so this looks like a table of articles with {name!r} as the author"
                yield Doubt(cause, "columns", [(IGNORE, here + name)], [("user_id", here + name)])

    def _lists_authors(self, name: str) -> bool:
        columns = self._columns
        if "title" not in columns or "kind" in columns or not _PERSON.fullmatch(plain_name(name)):
            return False
        ids = [text for text in self._cells("article_id") if text] if "article_id" in columns else []
        is_dated_as_log = "at" in columns and "creat" not in columns["at"].label(self._table.header).lower()
        is_described = "body" in columns or "published_at" in columns or len(ids) >= 20
        return bool(ids) and len(set(ids)) == len(ids) and is_described and not is_dated_as_log

    def _gap_doubts(self) -> Iterator[Doubt]:
        """A field is empty in rows where an unused column is not, as when an export's schema has changed."""
        rows = list(filter(RowFilter(self._settings, self._table.header).keeps, self._table.sample))
        for field in ("article_id", "at" if self._sort == "interaction" else "title"):
            if not (source := self._columns.get(field)) or source.chosen:
                continue
            name = source.label(self._table.header)
            gaps = [row for row in rows if row[source.positions[0]].strip() in MISSING]
            others = [each for each in self._unused if any(row[each.position].strip() not in MISSING for row in gaps)]
            if field == "at" and "click" in name.lower() and self._columns.keys().isdisjoint(_SAYS_WHAT_HAPPENED):
                for other in list(filter(holds_times, others))[:1]:
                    cause = f"rows with {other.name!r} and no {name!r} would count as clicks"
                    yield Doubt(cause, "rows", [(f"{name}!", "")], [(IGNORE, other.name)])
                continue
            usual = usual_names(field, self._sort)
            for other in [each for each in others if each.plain in usual or each.name.startswith(f"{name}.")][:1]:
                yield other.looks_like(f"the {field} of the rows with no {name!r}", field, f"{name}|{other.name}")

    def _kind_doubts(self) -> Iterator[Doubt]:
        if self._sort != "interaction" or "clicked" in self._columns:
            return
        for column in self._unused:
            kinds = [KINDS.get(plain_word(value)) for value in column.values]
            if _CLICKED.fullmatch(column.plain) and self._says_no_at_times(column):
                yield column.looks_like("whether the article was clicked", "clicked")
            elif _CLICKED.fullmatch(column.plain) and "0" in column.values and column.holds(_COUNT):
                doubt = column.looks_like("a count of clicks, with rows that have none", "clicked")
                yield doubt._replace(option="rows", remedy=[(f"{column.name}!", "0")])
            elif set(kinds) <= {"click"} or set(column.flags) == {False}:
                continue
            elif "kind" in self._columns:
                if self._kind_says_nothing and _KIND.fullmatch(column.plain) and any(kinds):
                    yield column.looks_like("the kind of interaction", "kind")
            elif _KIND.fullmatch(column.plain) or kinds.count(None) < len(kinds) / 2:
                yield column.looks_like("the kind of interaction", "kind")

    def _says_no_at_times(self, column: Column) -> bool:
        """Whether a flag is false in some rows, or true in some and empty in others."""
        rows = (row for row in self._table.sample if any(row))
        has_gaps = any(row[column.position].strip() in MISSING for row in rows)
        return None not in column.flags and (False in column.flags or (True in column.flags and has_gaps))

    def _status_doubts(self) -> Iterator[Doubt]:
        for column in self._unused:
            if tests := self._tests_for(column):
                shown = ", ".join(f"{value!r:.40}" for value in list(column.values)[:8])
                cause = f"the status column {column.name!r} ({shown}) seems to mark rows that should be left out"
                yield Doubt(cause, "rows", tests, [(IGNORE, column.name)])

    def _tests_for(self, column: Column) -> list[tuple[str, str]]:
        """The pairs for `--rows` that would leave out what the column marks."""
        name, plain, values = column.name, column.plain, list(column.values)
        flags = list(zip(values, column.flags, strict=True))
        if _HIDDEN_FLAG.fullmatch(plain):
            dated = plain.endswith(("at", "on")) and any(flag is None and value[0] != "0" for value, flag in flags)
            return [(name, "")] if dated else [(f"{name}!", value) for value, flag in flags if flag]
        if self._sort != "article":
            return []
        if _LIVE_FLAG.fullmatch(plain):
            return [(f"{name}!", value) for value, flag in flags if flag is False]
        live = [value for value in values if _LIVE.fullmatch(plain_word(value))]
        hidden = [value for value in values if _STAGE.fullmatch(plain) and _HIDDEN.fullmatch(plain_word(value))]
        is_status = _STATUS.fullmatch(plain) or (plain == "state" and "1" in values)
        if is_status and len(live) < len(values) > 1 and (live or not hidden):
            return [(name, value) for value in live or ["VALUE"]]
        return [(f"{name}!", value) for value in hidden]
