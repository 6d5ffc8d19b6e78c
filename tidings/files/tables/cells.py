"""Turns the text of cells into the values of fields."""

import re
import unicodedata
from collections.abc import Mapping
from typing import get_args

import msgspec

from tidings.errors import BadEventError
from tidings.events import MAX_RECORD_BYTES, Article, E, Kind
from tidings.files.tables.columns import pairs

MISSING = frozenset({"", "-", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "NaN", "nan", "NaT", "\\N"})
"""What exports write for no value."""

_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_WRAPPED_DIGITS = re.compile(r"""'(\d+)|="(\d+)"|(\d+)\.0""")  # kept as text by a spreadsheet; made a float by pandas
_TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1"), True) | dict.fromkeys(("false", "no", "n", "f", "0"), False)
_KINDS = {kind: kind for kind in get_args(Kind)} | dict.fromkeys(("view", "pageview", "page_view", "read"), "click")


def identifier(text: str) -> str:
    if text.isalnum():
        return text
    if _ROUNDED.fullmatch(text):
        raise BadEventError(f"a spreadsheet has rounded the id {text!r}; export the column again as text")
    wrapped = _WRAPPED_DIGITS.fullmatch(text)
    return "".join(wrapped.groups("")) if wrapped else text


def one_line(text: str) -> str:
    """Cells wrap, and pasted text brings non-breaking spaces and accents apart from their letters."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", " ").split())


def tags(text: str) -> list[str]:
    """From `a, b`, `a|b`, `a;b` or `["a", "b"]`."""
    return [tag for part in re.split("[,;|]", one_line(text).strip("[]{}")) if (tag := part.strip().strip("\"'"))]


def truth(text: str) -> bool:
    if text.lower() not in _TRUTH:
        raise BadEventError(f"expected true or false, got {text!r:.60}")
    return _TRUTH[text.lower()]


class KindParser:
    def __init__(self, setting: str) -> None:
        self._kinds = _KINDS | {word.lower(): kind.lower() for word, kind in pairs("--kinds", setting)}

    def __call__(self, text: str) -> str:
        if (kind := self._kinds.get(text.lower())) is None:
            known = ", ".join(get_args(Kind))
            raise BadEventError(f"{text!r:.60} is none of {known}; say what it means as in --kinds 'saved=like'")
        return kind


def checked(fields: Mapping[str, object], event_type: type[E]) -> E:
    """The event, if it keeps to the limits of the topics. Empty fields are left out."""
    try:
        event = msgspec.convert({name: value for name, value in fields.items() if value not in ("", [])}, event_type)
    except msgspec.ValidationError as error:
        raise BadEventError(str(error)) from None
    if event_type is Article and len(msgspec.json.encode(event)) > MAX_RECORD_BYTES:
        raise BadEventError(f"the article is larger than {MAX_RECORD_BYTES:,} bytes; shorten its body")
    return event
