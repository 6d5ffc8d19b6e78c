"""Dates and times as people and spreadsheets write them."""

import email.utils
import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache, partial
from itertools import takewhile
from zoneinfo import ZoneInfo

import dateutil.parser

from tidings.errors import BadEventError, TidingsError
from tidings.events import EARLIEST_TIME, LATEST_TIME
from tidings.files.settings import FileSettings

_NUMBER = re.compile(r"\d+([.,]\d+)?")
_GROUPED_NUMBER = re.compile(r"(\d{1,3}([,.'’\s])\d{3}(?:\2\d{3}){2,})([.,]\d+)?")
_NUMERIC_DATE = re.compile(r"(?:[^\W\d]+\.?,? )?(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b[ ,]*(.*)")
_CLOCK = re.compile(r"(?<![\d:+-])(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?:\s*([ap])\.?m\b\.?)?", re.IGNORECASE)
_ACCESS_LOG = re.compile(r"\[?(\d\d/[A-Za-z]{3}/\d{4}):([^\]]*)\]?")
_MAIL_DATE = re.compile(r"(?:\w{3}, )?\d\d? \w{3} \d{4} [\d:]+ (?:[EMP][SD]T|CDT)")  # RFC 2822 defines these zones
_AFTER_OFFSET = re.compile(r"(:\d\d ?(?:(?:GMT|UTC)?[+-]\d\d:?\d\d|Z))(?: ?[(\[].*[)\]]| [A-Z]{3,5}| [+-]\d+)$")
_PLACE = re.compile(r"(.*\d)[ \[]([A-Z][a-z]{3,}/[\w/-]+)\]?")
_NO_DATE = re.compile(r"-1|-infinity|(?:0000-00-00|0001-01-01|1753-01-01|1899-12-3[01]|1900-01-0[01])(?:[ T].*)?")
_NEVER = re.compile(r"never$|infinity$|9999-|253402\d{6}$", re.IGNORECASE)  # the last: 9999 in Unix time
_DAY_OR_MONTH, _ANY_ORDER = "day-first or month-first", "year-first, day-first or month-first"
_DAY = 86_400
_UNITS_PER_SECOND = (1, 1e3, 1e6)  # real dates are far enough apart in each to tell which is meant
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SPREADSHEET_DAYS = range(29_221, 73_051)  # 1980 to 2100


class TimeParser:
    """Turns text into Unix seconds, or raises `BadEventError`.

    `order` is asked once, when a date such as 01/02/2024 comes and the settings leave its order open.
    """

    def __init__(self, settings: FileSettings, order: Callable[[], str] = lambda: _DAY_OR_MONTH) -> None:
        self._format = settings.date_format
        self._midnight = lru_cache(maxsize=100_000)(self._date)
        self._order = cache(order if settings.date_order == "auto" else lambda: settings.date_order)
        self._zone = _zone(settings.time_zone)

    def __call__(self, text: str) -> float:
        if not EARLIEST_TIME <= (seconds := self._seconds(text)) <= LATEST_TIME:
            raise _unclear(text)
        return seconds

    def cell(self, is_expiry: bool, text: str) -> float | None:
        """None for the dates that databases write to mean no date, or no end."""
        if EARLIEST_TIME <= (seconds := self._seconds(text)) <= LATEST_TIME:
            return seconds
        if (
            _NO_DATE.fullmatch(text)
            or abs(seconds) < _DAY
            or (is_expiry and (seconds > LATEST_TIME or _NEVER.match(text)))
        ):
            return None
        raise _unclear(text)

    def _seconds(self, text: str) -> float:
        """NaN if the text is no time."""
        if len(text) == 10 and text.isdecimal() and not self._format:  # by far the commonest form
            return float(text) if float(text) <= LATEST_TIME else math.nan
        try:
            moment = self._moment(text) if len(text) <= 100 else math.nan
            if isinstance(moment, datetime):
                return (moment if moment.tzinfo else moment.replace(tzinfo=self._zone)).timestamp()
        except (ValueError, ArithmeticError, re.error):
            return math.nan
        return moment

    def _moment(self, text: str) -> datetime | float:
        if self._format:
            try:
                return datetime.strptime(text, self._format)
            except ValueError:
                pass  # another table may be in a form that needs no format
        if _NUMBER.fullmatch(text):
            return _number(text)
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
        if grouped := _GROUPED_NUMBER.fullmatch(text):
            return _number(grouped[1].replace(grouped[2], "") + (grouped[3] or ""))
        if text[-3:].isupper() and (mail := _MAIL_DATE.fullmatch(text)):
            return email.utils.parsedate_to_datetime(mail[0])
        if text.count(":") == 3 and (logged := _ACCESS_LOG.fullmatch(text)):
            text = " ".join(logged.groups())
        if not (clock := _CLOCK.search(text)):
            return self._midnight(text)
        # Parsing a date is slow, so the clock is taken out and the rest is parsed once for each day.
        return self._midnight(f"{text[: clock.start()]}00:00{text[clock.end() :]}") + _since_midnight(clock)

    def _date(self, text: str) -> datetime:
        text = _AFTER_OFFSET.sub(r"\1", text)
        if place := _PLACE.fullmatch(text):
            return self._date(place[1]).replace(tzinfo=_zone(place[2]))
        if not (date := _NUMERIC_DATE.fullmatch(text)):
            return _spelled_date(text, self._zone)
        spelled = date[0].removesuffix(date[5]).strip(" ,")
        first, second, year = int(date[1]), int(date[3]), int(date[4])
        order = self._order()
        if order == _ANY_ORDER or (order == _DAY_OR_MONTH and first != second) or (order == "year-first" and year > 99):
            choices = _DAY_OR_MONTH if year > 99 else order
            options = " or ".join(f"--date-order {name}" for name in re.findall(r"\w+-first", choices))
            raise BadEventError(f"{spelled!r} could be {choices}, so its order is ambiguous; add {options}")
        day, month = (first, second) if order == "day-first" else (second, first)
        if order == "year-first":
            year, month, day = first, second, year
        if month > 12 >= day:
            raise BadEventError(f"{spelled!r} is not {order}, as this column is read; correct it or --date-order")
        return _spelled_date(f"{datetime(_full_year(year), month, day):%Y-%m-%d} {date[5]}", self._zone)


def order_of(texts: Iterable[str]) -> str:
    """The order that a column's dates show, or the orders that they leave open."""
    order, short = _DAY_OR_MONTH, set()
    for date in filter(None, map(_NUMERIC_DATE.fullmatch, texts)):
        first, second, last = int(date[1]), int(date[3]), int(date[4])
        if order == _DAY_OR_MONTH and max(first, second) > 12:
            order = "day-first" if first > 12 else "month-first"
        short.add((first, second, last))
        if order != _DAY_OR_MONTH and (second > 12 or not 1 <= last <= 31):
            return order
    if not short or any(not 1 <= last <= 31 for _, _, last in short):
        return order
    # 24/01/15 may begin with its year, unless that would scatter the column's dates more widely.
    year_first = [_full_year(first) * 372 + second * 31 + last for first, second, last in short]
    year_last = [_full_year(last) * 372 + second * 31 + first for first, second, last in short]
    return order if max(year_last) - min(year_last) < max(year_first) - min(year_first) else _ANY_ORDER


def joined(parts: Sequence[str]) -> str:
    """One time from its columns: a date or its year, month and day; then any clock or its numbers; then any zone."""
    parts = [re.sub(r"^(\d+)\.0$", r"\1", part) for part in parts]
    if len(parts[0]) == 4 and len(parts) >= 3:
        parts[:3] = ["-".join(part.zfill(2) for part in parts[:3])]
    date, *rest = parts
    if date.isdecimal() and len(date) == 5:  # a spreadsheet's day
        date = f"{_SPREADSHEET_EPOCH + timedelta(int(date)):%Y-%m-%d}"
    if rest and re.fullmatch(r"0[.,]\d+", rest[0]):  # and its share of a day
        rest[0] = str(timedelta(seconds=min(round(float(rest[0].replace(",", ".")) * _DAY), _DAY - 1)))
    elif rest and re.fullmatch(r"\d{3,6}", rest[0]):  # 0742 or 074200
        rest[:1] = re.findall("..", rest[0].zfill(4 if len(rest[0]) <= 4 else 6))
    numbers = list(takewhile(str.isdecimal, rest))
    clock = [":".join(number.zfill(2) for number in [*numbers, "0"][:3])] if numbers else []
    if numbers or (rest and _CLOCK.match(rest[0])):
        date = re.sub(r"[ T]00?:00(:00)?$", "", date)
    return " ".join([date, *clock, *rest[len(numbers) :]])


def time_range(settings: FileSettings) -> tuple[float, float]:
    def bound(flag: str, text: str, default: float) -> float:
        try:
            return TimeParser(settings, lambda: order_of([text]))(text.strip()) if text else default
        except BadEventError:
            raise TidingsError(f"{flag} {text!r} is not one clear date; write it as 2021-09-30") from None

    _zone(settings.time_zone)
    return bound("--since", settings.since, EARLIEST_TIME), bound("--until", settings.until, math.inf)


def _number(text: str) -> datetime | float:
    if len(text) in (8, 12, 14) and text.startswith(("19", "20")) and text.isdigit():
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")  # 20240131, with or without a time
    number = float(text.replace(",", "."))
    if int(number) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * _DAY))
    if number >= 1e18:  # nanoseconds from 2001 on; smaller ones are likelier to be .NET's ticks
        return number / 1e9
    if 0 < number < EARLIEST_TIME:
        return math.nan  # a duration or a count, and not 1970
    return next((number / unit for unit in _UNITS_PER_SECOND if number / unit <= LATEST_TIME), math.nan)


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour, minute, second = int(clock[1]), int(clock[2]), float((clock[3] or "0").replace(",", "."))
    if clock[4] and 1 <= hour <= 12:
        hour = hour % 12 + (12 if clock[4] in "pP" else 0)
    if hour > 23 or minute > 59 or second >= 61:
        raise ValueError("no such time of day")
    return timedelta(seconds=hour * 3600 + minute * 60 + second)


def _spelled_date(text: str, zone: tzinfo) -> datetime:
    """Parsed under two sets of guesses, so that a date that lacks a part or has two readings is refused."""
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", "", text)  # dateutil would take GMT+1 as an hour behind, like POSIX
    text = re.sub(r"(\d+)[年년] ?(\d+)[月월] ?(\d+)[日일]", r"\1-\2-\3 ", text)
    parse = partial(dateutil.parser.parse, text, tzinfos=partial(_named_zone, zone))
    one = parse(default=datetime(1, 1, 1))
    if one != parse(default=datetime(2, 3, 3), dayfirst=not text[:4].isdigit()):
        raise ValueError("unclear date")
    return one


def _named_zone(zone: tzinfo, name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None or not name:
        return None if offset is None else timezone(timedelta(seconds=offset))
    for season in (datetime(2020, 1, 1), datetime(2020, 7, 1)):
        if zone.tzname(season) == name:
            return timezone(zone.utcoffset(season) or timedelta())
    raise BadEventError(
        f"the zone {name!r} means different things in different places; name the place as in --time-zone Europe/Paris"
    )


def _zone(name: str) -> tzinfo:
    try:
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise BadEventError(f"there is no time zone {name!r}; name one like Europe/Paris") from None


def _full_year(year: int) -> int:
    return year if year > 99 else year + (1900 if year >= 70 else 2000)


def _unclear(text: str) -> BadEventError:
    return BadEventError(f"{text!r:.60} is not a clear date from 1980 to 2100; correct it or give --date-format")
