"""Doubts about a table's time: it is unused, or a part of it is, or the column taken for it is something else."""

import re
from collections.abc import Iterator, Sequence

from tidings.errors import BadEventError, TidingsError
from tidings.files.options import words_of
from tidings.files.settings import FileSettings
from tidings.files.tables.columns import IGNORE, Columns, sort_of
from tidings.files.tables.evidence import Column, Doubt
from tidings.files.tables.fields import TIME_FIELD
from tidings.files.tables.table import Table
from tidings.files.times import TimeParser

TIME_NAME = re.compile(
    r".*(?:time(?!zone)|(?<!candi)date|stamp|created|published|posted|epoch|utc$).*(?<!by)(?<!id)|.*edat|when|day|ts|dt"
)
_OTHER_TIME = re.compile(r"updat|modif|edit|expir|delet|birth|signup|regist|crawl|scrap|fetch|load|ingest|export")
_PARTS = [re.compile(rf"(?:[a-z]+ )?(?:{part})") for part in ("year", "month", "day", "hour|hr", "minute", "second")]
_ZONE = re.compile(r"tz|(?:time)?zone|(?:utc|tz|gmt)offset")
_ZONE_VALUE = re.compile(r"[A-Z][a-z]+/[\w/-]+|[+-]\d\d:?\d\d|[A-Z]{2,3}T")
_CLOCK = re.compile(r"(?:[01]?\d|2[0-3]):\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]\.?m\.?|Z|[+-][\d:]+)?", re.IGNORECASE)
_BARE_CLOCK = re.compile(r"[0-2]?\d[0-5]\d(?:[0-5]\d)?|0[.,]\d+")
_HALF_OF_DAY = re.compile(r"[AP]M|[ap]m")
_DAY_NUMBER = re.compile(r"\d{5}(?:[.,]\d+)?")
_DURATION = re.compile(r"duration|length|dwell|spent|elapsed|read|watch|onpage|engage")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_DAY_AND_HOUR = r"(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])(?:[01]\d|2[0-3])"
_PACKED = {"%Y%m%d%H": re.compile(rf"20\d\d{_DAY_AND_HOUR}"), "%y%m%d%H%M": re.compile(rf"2\d{_DAY_AND_HOUR}[0-5]\d")}
_IN_UTC = ("gmt", "utc")
_DAY = 86_400


def time_doubts(table: Table, columns: Columns, unused: Sequence[Column], settings: FileSettings) -> Iterator[Doubt]:
    field = TIME_FIELD[sort_of(columns)]
    unused = [column for column in unused if column.values]
    source = columns.get(field)
    taken = Column.of(table, source.positions[0]) if source else None
    if source and taken and taken.values:
        _refuse_packed_dates(table, taken, settings)
        if not source.joint:
            yield from _rival(field, taken, source.chosen, unused, settings)
    else:
        yield from _missed(field, unused)


def _missed(field: str, unused: Sequence[Column]) -> Iterator[Doubt]:
    times = sorted(
        filter(holds_times, unused),
        key=lambda each: (_is_other(each), _whole_days(each), not each.plain.endswith(_IN_UTC)),
    )
    parts = _parts(unused, _PARTS)
    if len(parts) >= 3 and not (times and not _whole_days(times[0])):
        doubt = parts[0].looks_like("part of the time", field, "+".join(part.name for part in parts))
        yield doubt._replace(dismissal=[(IGNORE, part.name) for part in parts])
    elif times:
        rest = _rest_of_day(unused) if _whole_days(times[0]) else []
        doubt = times[0].looks_like("a time", field, "+".join(part.name for part in [times[0], *rest]))
        yield doubt._replace(dismissal=[(IGNORE, column.name) for column in times])


def _rival(
    field: str, taken: Column, chosen: bool, unused: Sequence[Column], settings: FileSettings
) -> Iterator[Doubt]:
    first = next(iter(taken.values))
    times = [column for column in unused if not _is_other(column) and holds_times(column)]
    if _whole_days(taken) and (rest := _rest_of_day(unused)):
        doubt = rest[0].looks_like("the time of day", field, "+".join(part.name for part in [taken, *rest]))
        yield doubt._replace(dismissal=[(IGNORE, part.name) for part in rest])
    elif ":" in first and settings.time_zone == "UTC" and (zone := _zone_column(first, unused)):
        yield zone.looks_like("the zone of the times", field, f"{taken.name}+{zone.name}")
    elif chosen:
        return
    elif taken.plain == "time" and _holds_durations(taken):
        cause = f"{taken.name!r} ({first}) looks like a duration, and would be read as a spreadsheet's day"
        yield Doubt(cause, "columns", [(IGNORE, taken.name)], [(field, taken.name)])
    elif in_utc := [each for each in unused if each.plain in (taken.plain + name for name in _IN_UTC)]:
        if settings.time_zone == "UTC" and in_utc[0].values != taken.values:
            yield in_utc[0].looks_like(f"{taken.name!r} in UTC", field)
    elif taken.holds(_DAY_NUMBER) and (dates := [each for each in times if not each.holds(_DAY_NUMBER)]):
        yield dates[0].looks_like(f"the time, and {taken.name!r} like some other number", field)
    elif field == "published_at" and "creat" in taken.plain:
        yield from [each.looks_like("the time of publication", field) for each in times if "publi" in each.plain][:1]
    elif _whole_days(taken):
        day = _seconds(first) or 0
        finer = (each for each in times if not _whole_days(each))
        near = [each for each in finer if abs((_seconds(next(iter(each.values))) or 0) - day - _DAY / 2) <= _DAY]
        yield from [each.looks_like(f"a more exact time than {taken.name!r}", field) for each in near][:1]


def _refuse_packed_dates(table: Table, taken: Column, settings: FileSettings) -> None:
    for form, pattern in _PACKED.items():
        if not settings.date_format and taken.holds(pattern):
            raise TidingsError(
                f"{table.path}: {taken.name!r} ({next(iter(taken.values))}) looks like a date and an hour, but is "
                f"also a Unix time after 2032; add --date-format {form}"
            )


def holds_times(column: Column) -> bool:
    """With a telling name, even in a form that will need `--date-format`. Without one, only if they plainly are."""
    values = [value for value in column.values if value != "0"][:5]
    if not values or not all(len(value) < 100 and re.search(r"\d", value) for value in values):
        return False
    is_number, is_long = _NUMBER.fullmatch(values[0]), re.match(r"\d{8}", values[0])
    if TIME_NAME.fullmatch(column.plain) and not _CLOCK.fullmatch(values[0]):
        if _DURATION.search(column.plain) and not is_long:
            return not is_number and all(map(_seconds, values))
        return bool(is_long or not is_number) or all(map(_seconds, values))
    if is_number and (column.plain.endswith("id") or not re.match(r"1\d{9}|20\d{6}$", values[0])):
        return False
    return all(map(_seconds, values))


def _holds_durations(column: Column) -> bool:
    """A spreadsheet's times have a share of a day, and a table's first rows are seldom decades apart."""
    if not column.holds(_DAY_NUMBER):
        return False
    days = [int(value[:5]) for value in column.values]
    return all(map(str.isdecimal, column.values)) or max(days) - min(days) > 20 * 365


def _is_other(column: Column) -> bool:
    return _OTHER_TIME.search(column.plain) is not None


def _whole_days(column: Column) -> bool:
    return all((seconds := _seconds(value)) and seconds % _DAY == 0 for value in list(column.values)[:5])


def _rest_of_day(unused: Sequence[Column]) -> list[Column]:
    clocks = [
        column
        for column in unused
        if not _DURATION.search(column.plain)
        and (column.holds(_CLOCK) or (column.plain.endswith("time") and column.holds(_BARE_CLOCK)))
    ]
    rest = clocks[:1] or _parts(unused, _PARTS[3:])
    return rest and rest + [column for column in unused if column.holds(_HALF_OF_DAY)][:1]


def _parts(unused: Sequence[Column], names: Sequence[re.Pattern[str]]) -> list[Column]:
    """The columns with these names, as far as they run without a gap."""
    parts = []
    for name in names:
        if not (found := [each for each in unused if name.fullmatch(" ".join(words_of(each.name)))]):
            break
        parts.append(found[0])
    return parts


def _zone_column(time: str, unused: Sequence[Column]) -> Column | None:
    zones = [each for each in unused if _ZONE.fullmatch(each.plain) and any(map(_ZONE_VALUE.fullmatch, each.values))]
    return zones[0] if zones and _seconds(time) != _seconds(time, "Asia/Tokyo") else None


def _seconds(text: str, zone: str = "UTC") -> float | None:
    """The time under either order of day and month, since only its shape matters here."""
    for order in ("day-first", "month-first"):
        try:
            return TimeParser(FileSettings(time_zone=zone, date_order=order))(text)
        except BadEventError:
            pass
    return None
