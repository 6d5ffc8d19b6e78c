"""Paths, query strings and bodies as typed values. A body is JSON whatever its Content-Type says."""

import codecs
import contextlib
import functools
from collections.abc import Iterator
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote

import msgspec
import msgspec.inspect

from streams.http.serving.problems import ProblemError, invalid
from tidings.events import MAX_ID_LENGTH

MAX_BODY_BYTES = 4 * 1024 * 1024
MAX_PUBLIC_BYTES = 64 * 1024  # which is also the most that a closing page can send
MAX_BATCH = 10_000
MAX_QUERY_BYTES = 16 * 1024

T = TypeVar("T")

_JSON_VALUES = msgspec.json.Decoder(msgspec.Raw)


class Records(msgspec.Struct):
    """The events of one request, each as it was sent."""

    values: list[bytes]
    is_batch: bool

    def place(self, position: int) -> str:
        return f"[{position}]" if self.is_batch else ""


def path_id(name: str, escaped: str) -> str:
    try:
        value = unquote(escaped, errors="strict")
    except UnicodeDecodeError:
        raise ProblemError(400, f"{name}: not percent-encoded UTF-8", name) from None
    if len(value) > MAX_ID_LENGTH:
        raise ProblemError(400, f"{name}: an id has at most {MAX_ID_LENGTH} characters", name)
    return value


@functools.lru_cache(256)  # a site asks the same few questions
def query_as(kind: Any, query: bytes) -> Any:
    """An array is a repeated parameter, an object is JSON, a bare flag is true, and jQuery's `_` is passed over."""
    if len(query) > MAX_QUERY_BYTES:
        raise ProblemError(414, f"the query is over {MAX_QUERY_BYTES:,} bytes; POST it to /v1/recommendations")
    try:
        pairs = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise ProblemError(400, "the query is not percent-encoded UTF-8") from None
    types: dict[str, type] = _field_types(kind)
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if types.get(name) is msgspec.inspect.VarTupleType:
            fields.setdefault(name, []).extend([value] if value else [])
        elif name in fields:
            raise ProblemError(400, f"{name}: given more than once", name)
        elif types.get(name) is msgspec.inspect.BoolType:
            fields[name] = value or True
        elif name not in types and name != "_":
            raise ProblemError(400, f"{name:.100}: no such parameter; there are {', '.join(types)}", name)
        elif value and types.get(name) is msgspec.inspect.DictType:
            fields[name] = _json_parameter(name, value)
        elif value and name in types:
            fields[name] = value
    with _json_errors():
        return msgspec.convert(fields, kind, strict=False)


def _json_parameter(name: str, value: str) -> object:
    try:
        return msgspec.json.decode(value)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ProblemError(400, f"{name}: not a JSON object ({error})", name) from None


def body_as(kind: type[T], body: bytes) -> T:
    with _json_errors():
        return msgspec.json.decode(body.removeprefix(codecs.BOM_UTF8).strip() or b"{}", type=kind)


def records_in(body: bytes) -> Records:
    """One object, an array, or JSON Lines, even after `curl -d @file` has taken the newlines out."""
    body = body.removeprefix(codecs.BOM_UTF8).strip()
    if not body:
        raise ProblemError(400, "the body is empty; send a JSON object, an array of them, or JSON Lines")
    is_array = body.startswith(b"[")
    with _json_errors():
        values = msgspec.json.decode(body, type=list[msgspec.Raw]) if is_array else _JSON_VALUES.decode_lines(body)
    if len(values) > MAX_BATCH:
        raise ProblemError(413, f"the request has {len(values):,} events; send at most {MAX_BATCH:,} at a time")
    return Records(list(map(bytes, values)), is_array or len(values) > 1)


@functools.cache
def _field_types(kind: Any) -> dict[str, type]:
    described = msgspec.inspect.type_info(kind)
    assert isinstance(described, msgspec.inspect.StructType)
    return {field.name: type(_plain(field.type)) for field in described.fields}


def _plain(kind: msgspec.inspect.Type) -> msgspec.inspect.Type:
    """Without its description, and without None as a choice."""
    if isinstance(kind, msgspec.inspect.Metadata):
        return _plain(kind.type)
    return _plain(kind.types[0]) if isinstance(kind, msgspec.inspect.UnionType) else kind


@contextlib.contextmanager
def _json_errors() -> Iterator[None]:
    try:
        yield
    except msgspec.ValidationError as error:
        raise invalid(error) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ProblemError(400, f"the body is not UTF-8 JSON: {error}") from None
