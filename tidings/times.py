"""The spellings of a time that events and selectors share."""

from datetime import datetime
from typing import Annotated

import msgspec

_MILLISECONDS_FROM = 1e11  # the year 5138 in seconds, 1973 in milliseconds
_ZonedTime = Annotated[datetime, msgspec.Meta(tz=True)]


def unix_seconds(value: object) -> float:
    """From Unix seconds or milliseconds, or RFC 3339 with a zone. Raises `ValueError` for anything else."""
    try:
        if isinstance(value, str | datetime):
            seconds: float = msgspec.convert(value, _ZonedTime).timestamp()
            return seconds
        seconds = msgspec.convert(value, float)
    except msgspec.ValidationError:
        raise ValueError(f"Expected Unix time or RFC 3339 with a zone, got {value!r:.60}") from None
    return seconds / 1000 if seconds >= _MILLISECONDS_FROM else seconds
