"""An entry's date. feedparser's own reading takes CEST for UTC, and finds a date in almost any digits."""

import re
import time
from datetime import datetime

from dateutil import parser

from tidings.events import EARLIEST_TIME

_YEAR = 365 * 86_400  # workers refuse an article that is dated further ahead
_ZONES = {
    **{"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2},
    **{"EET": 2, "EEST": 3, "MSK": 3, "SAST": 2, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "BRT": -3},
    **{"AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "AST": -4, "ADT": -3, "HST": -10},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_WEEKDAY = re.compile(r"^[^\W\d]+\.?,\s*")  # in any language
# dateutil reads GMT+1 as POSIX does, an hour behind, and drops the offset of GMT +1.
_BESIDE_OFFSET = re.compile(r"(?<![A-Z])(?![AP]M)[A-Z]{2,4} ?(?=[+-]\d[\d:]*(?: \(.*)?$)|(?<=[+-]\d{4}) [A-Z]{3,4}$")
_UNAMBIGUOUS = re.compile(r"^\d{4}[-/]\d\d?[-/]\d|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)


def seconds_of(written: str, notes: list[str]) -> float | None:
    """Unix time. Any doubt is added to `notes`."""

    def offset(zone: str | None, seconds: int | None) -> int:
        if seconds is None and zone and zone not in _ZONES:
            notes.append(f"has the unknown time zone {zone}, which is taken for UTC")
        return seconds if seconds is not None else 3600 * _ZONES.get(zone or "", 0)

    text = _BESIDE_OFFSET.sub(" ", _WEEKDAY.sub("", written[:100]))
    try:
        if _UNAMBIGUOUS.search(text):
            moment = parser.parse(text, default=datetime.min, tzinfos=offset).timestamp()
            if EARLIEST_TIME <= moment < time.time() + _YEAR:
                return moment
    except (ValueError, OverflowError):
        pass
    notes.append(f"counts as undated: {written!r:.60} is not an RFC 822 or 3339 date from 1980 to a year ahead")
    return None
