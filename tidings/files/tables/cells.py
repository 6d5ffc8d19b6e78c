"""Turns the text of cells into the values of fields. A parser returns None for a cell that holds nothing."""

import ast
import json
import re
import unicodedata
from collections.abc import Mapping

import msgspec

from tidings.errors import BadEventError
from tidings.events import MAX_RECORD_BYTES, Article, E
from tidings.files.text import is_removed, unescaped

TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0"), True)
TRUTH |= dict.fromkeys(("false", "no", "n", "f", "0", "0.0"), False)

_ROUNDED = re.compile(r"-?\d(?:[.,]\d+E\+?|E\+)\d+|-?(?:9\d{15}|\d{17,})\.0", re.IGNORECASE)
_WRAPPED_DIGITS = re.compile(r"""'(\d+)|="(\d+)"|(-?\d+)\.0+""")  # kept as text by a spreadsheet; a float; a decimal
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?", re.ASCII)
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_BYTES = re.compile(rf"b(?:{_QUOTED})")
_ITEM = re.compile(rf"{_QUOTED}|-?\d++(?:\.\d*+)?(?:e\+\d+)?|null|None|nan")
_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM.pattern})(?:[,\s]++|(?=\])))*+\]")
_BARE_LIST = re.compile(r"\[[^\[\]]*\]|\{(?:\d*|[^{},]*,[^{}]*)\}")
_STRUCT = re.compile(rf"\[?\s*\{{\s*(?:{_QUOTED})\s*:.*[}}\]]", re.DOTALL)
_TAG = re.compile(rf"\s*({_QUOTED})\s*(?=[,;|]|$)|([^,;|]+)")
_decode_texts = msgspec.json.Decoder(list[str]).decode


def identifier(text: str) -> str:
    if text.isalnum():
        return text
    if _ROUNDED.fullmatch(text):
        raise BadEventError(
            f"a spreadsheet or a float has rounded the id {text!r:.60}; export the column again as text"
        )
    wrapped = _WRAPPED_DIGITS.fullmatch(text)
    return "".join(wrapped.groups("")) if wrapped else _without_bytes(text)


def one_line(text: str) -> str:
    """Cells wrap, and pasted text brings non-breaking spaces and accents apart from their letters."""
    return " ".join(unicodedata.normalize("NFC", _without_bytes(text)).replace("\0", " ").split())


def label(text: str) -> str | None:
    return None if is_removed(text) else one_line(unescaped(text)) or None


def prose(text: str) -> str | None:
    return None if is_removed(text) else _without_bytes(text)


def tags(text: str) -> list[str] | None:
    """From `a, b`, `a|b`, `a;b` or PostgreSQL's `{a,"b, c"}`."""
    text = label(text) or ""
    parts = _TAG.findall(text[1:-1] if text[:1] + text[-1:] in ("[]", "{}") else text)
    return [tag for quoted, bare in parts if (tag := (quoted[1:-1] or bare).strip())] or None


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise BadEventError(f"{text!r:.60} is not a number") from None


def whole_number(text: str) -> int:
    if not (value := number(text)).is_integer():
        raise BadEventError(f"{text!r:.60} is not a whole number")
    return int(value)


def truth(text: str) -> bool:
    if text.lower() not in TRUTH:
        raise BadEventError(f"expected true or false, got {text!r:.60}")
    return TRUTH[text.lower()]


def attribute(text: str) -> str | float | bool | None:
    """Only what is plainly a truth value or a number becomes one: `NO` is a country, and `0150` a postcode."""
    if text.lower() in ("true", "false"):
        return truth(text)
    value: str | float | None = json.loads(text) if _PLAIN_NUMBER.fullmatch(text) else label(text)
    return value


def items(text: str) -> list[str] | None:
    """The items, if the cell is a list as JSON, Python or NumPy writes one."""
    try:
        return _decode_texts(text)
    except msgspec.DecodeError:
        return list(map(_item, _ITEM.findall(text))) if _LIST.fullmatch(text) else None


def bare_items(text: str) -> list[str] | None:
    """The items of a list without quotes, as DuckDB, Spark or PostgreSQL writes one. A GUID in braces is not a list."""
    return [item.strip(" \"'") for item in text[1:-1].split(",")] if _BARE_LIST.fullmatch(text) else None


def is_struct(text: str) -> bool:
    return _STRUCT.fullmatch(text) is not None


def checked(fields: Mapping[str, object], event_type: type[E]) -> E:
    """The event, if it keeps to the limits of the topics."""
    try:
        event = msgspec.convert(fields, event_type)
    except msgspec.ValidationError as error:
        raise BadEventError(str(error)) from None
    if event_type is Article and len(msgspec.json.encode(event)) > MAX_RECORD_BYTES:
        raise BadEventError(f"the article is larger than {MAX_RECORD_BYTES:,} bytes; shorten its body")
    return event


def _item(text: str) -> str:
    if text[0] not in "\"'":
        return text.removesuffix(".")
    try:
        return str(json.loads(text) if text[0] == '"' else ast.literal_eval(text)).encode().decode()
    except (ValueError, SyntaxError):
        return text[1:-1]


def _without_bytes(text: str) -> str:
    """pandas writes bytes into a CSV file as `b'...'`."""
    if text[-1:] not in "\"'" or not _BYTES.fullmatch(text):
        return text
    try:
        return str(ast.literal_eval(text), "utf-8")
    except (ValueError, SyntaxError):
        raise BadEventError(f"{text!r:.60} is bytes that are not UTF-8; export the column again as text") from None
