"""Dates and times as people and spreadsheets write them."""

import math
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache, partial
from zoneinfo import ZoneInfo

import dateutil.parser

from tidings.errors import BadEventError, TidingsError
from tidings.events import EARLIEST_TIME, LATEST_TIME
from tidings.files.settings import FileSettings

_NUMBER = re.compile(r"\d+([.,]\d+)?")
_GROUPED_NUMBER = re.compile(r"(\d{1,3}([,.'’\s])\d{3}(?:\2\d{3}){2,})([.,]\d+)?")
_NUMERIC_DATE = re.compile(r"(?:[^\W\d]+\.?,? )?(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b[ ,]*(.*)")
_CLOCK = re.compile(r"(?<![\d:+-])(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?:\s*([ap])\.?m\b\.?)?", re.IGNORECASE)
_UNITS_PER_SECOND = (1, 1e3, 1e6, 1e9)  # real dates are far enough apart in each to tell which is meant
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SPREADSHEET_DAYS = range(29_221, 73_051)  # 1980 to 2100


class TimeParser:
    """Turns text into Unix seconds, or raises `BadEventError`.

    `day_first` is asked once, when a date such as 01/02/2024 comes and the settings leave its order open.
    """

    def __init__(self, settings: FileSettings, day_first: Callable[[], bool | None] = lambda: None) -> None:
        self._format = settings.date_format
        self._midnight = lru_cache(maxsize=100_000)(self._date)
        order = settings.date_order
        self._day_first = cache(day_first if order == "auto" else lambda: order == "day-first")
        try:
            self._zone = UTC if settings.time_zone.upper() == "UTC" else ZoneInfo(settings.time_zone)
        except (KeyError, ValueError, OSError):
            raise TidingsError(f"there is no time zone {settings.time_zone!r}; name one like Europe/Paris") from None

    def __call__(self, text: str) -> float:
        try:
            moment = self._moment(text) if len(text) <= 100 else math.nan
            if isinstance(moment, datetime):
                moment = (moment if moment.tzinfo else moment.replace(tzinfo=self._zone)).timestamp()
        except (ValueError, ArithmeticError, re.error):
            moment = math.nan
        if not EARLIEST_TIME <= moment <= LATEST_TIME:
            raise BadEventError(f"{text!r:.60} is not a clear date from 1980 to 2100; correct it or give --date-format")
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
        if not (clock := _CLOCK.search(text)):
            return self._midnight(text)
        # Parsing a date is slow, so the clock is taken out and the rest is parsed once for each day.
        return self._midnight(f"{text[: clock.start()]}00:00{text[clock.end() :]}") + _since_midnight(clock)

    def _date(self, text: str) -> datetime:
        if not (date := _NUMERIC_DATE.fullmatch(text)):
            return _spelled_date(text)
        spelled = date[0].removesuffix(date[5]).strip(" ,")
        first, second, year = int(date[1]), int(date[3]), int(date[4])
        day_first = self._day_first()
        if day_first is None and first != second:
            raise BadEventError(f"{spelled!r} could be day-first or month-first; say which with --date-order")
        day, month = (first, second) if day_first else (second, first)
        if month > 12 >= day:
            order = "day-first" if day_first else "month-first"
            raise BadEventError(f"{spelled!r} is not {order}, as this column is read; correct it or --date-order")
        if year < 100:
            year += 1900 if year >= 80 else 2000
        return _spelled_date(f"{datetime(year, month, day):%Y-%m-%d} {date[5]}")


def day_comes_first(dates: Iterable[str]) -> bool | None:
    """What the first date that can be read only one way says, if there is one."""
    for date in filter(None, map(_NUMERIC_DATE.fullmatch, dates)):
        if max(int(date[1]), int(date[3])) > 12:
            return int(date[1]) > 12
    return None


def time_range(settings: FileSettings) -> tuple[float, float]:
    def bound(flag: str, text: str, default: float) -> float:
        try:
            return TimeParser(settings, lambda: day_comes_first([text]))(text.strip()) if text else default
        except BadEventError:
            raise TidingsError(f"{flag} {text!r} is not one clear date; write it as 2021-09-30") from None

    return bound("--since", settings.since, EARLIEST_TIME), bound("--until", settings.until, math.inf)


def _number(text: str) -> datetime | float:
    if len(text) in (8, 12, 14) and text.startswith(("19", "20")) and text.isdigit():
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")  # 20240131, with or without a time
    number = float(text.replace(",", "."))
    if int(number) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    return next((number / unit for unit in _UNITS_PER_SECOND if number / unit <= LATEST_TIME), math.nan)


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour, minute, second = int(clock[1]), int(clock[2]), float((clock[3] or "0").replace(",", "."))
    if clock[4] and 1 <= hour <= 12:
        hour = hour % 12 + (12 if clock[4] in "pP" else 0)
    if hour > 23 or minute > 59 or second >= 61:
        raise ValueError("no such time of day")
    return timedelta(seconds=hour * 3600 + minute * 60 + second)


def _spelled_date(text: str) -> datetime:
    """Parsed under two sets of guesses, so that a date that lacks a part or has two readings is refused."""
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", "", text)  # dateutil would take GMT+1 as an hour behind, like POSIX
    text = re.sub(r"(\d+)[年년] ?(\d+)[月월] ?(\d+)[日일]", r"\1-\2-\3 ", text)
    parse = partial(dateutil.parser.parse, text, tzinfos=_named_zone)
    one = parse(default=datetime(1, 1, 1))
    if one != parse(default=datetime(2, 3, 3), dayfirst=not text[:4].isdigit()):
        raise ValueError("unclear date")
    return one


def _named_zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is None and name:
        raise BadEventError(f"the zone {name!r} means different things in different places; write it as +01:00")
    return None if offset is None else timezone(timedelta(seconds=offset))
