"""What travels on the topics and in event files, and how it is checked on the way in."""

import functools
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

import msgspec
from msgspec import Meta, Struct

from tidings.errors import BadEventError

MAX_RECORD_BYTES = 512 * 1024
MAX_LIST_LENGTH = 1000
MAX_CANDIDATES = 10_000
MAX_ID_LENGTH = 512
MAX_TITLE_LENGTH = 2000
MAX_URL_LENGTH = 4096
MAX_EMBEDDING_LENGTH = 4096
MAX_CONTEXT_LABELS = 8
EARLIEST_TIME = datetime(1980, 1, 1, tzinfo=UTC).timestamp()
LATEST_TIME = datetime(2100, 1, 1, tzinfo=UTC).timestamp()

Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]
Time = Annotated[float, Meta(ge=EARLIEST_TIME, le=LATEST_TIME)]
Label = Annotated[str, Meta(max_length=256)]
Context = Annotated[dict[Label, Label], Meta(max_length=MAX_CONTEXT_LABELS)]
_Coordinate = Annotated[float, Meta(ge=-1e9, le=1e9)]  # finite, and so are sums of squares in float32
Kind = Literal["click", "comment", "publish", "like", "share", "dislike", "impression"]
NOT_READS: frozenset[Kind] = frozenset({"dislike", "impression"})
Clearable = Literal["published_at", "body", "section", "url", "tags", "expires_at", "priority", "embedding"]
# Producers may have used these names for something else in the past, so an ill-formed one is only dropped.
_LENIENT_FIELDS = frozenset({"clear", "embedding", "priority", "context", "dwell_seconds"})


class Article(Struct, omit_defaults=True, gc=False):
    """A new article, or an update in which omitted fields keep their values."""

    article_id: Id
    title: Annotated[str, Meta(min_length=1, max_length=MAX_TITLE_LENGTH)] | None = None
    published_at: Time | None = None
    body: str | None = None
    section: Label | None = None
    url: Annotated[str, Meta(max_length=MAX_URL_LENGTH)] | None = None
    tags: Annotated[tuple[Label, ...], Meta(max_length=100)] | None = None
    expires_at: Time | None = None
    withdrawn: bool | None = None
    clear: Annotated[tuple[Clearable, ...], Meta(max_length=100)] | None = None
    embedding: Annotated[tuple[_Coordinate, ...], Meta(min_length=2, max_length=MAX_EMBEDDING_LENGTH)] | None = None
    priority: Annotated[int, Meta(ge=1, le=5)] | None = None

    @property
    def text(self) -> str:
        """What encoders read: the title, then the body on the lines after it."""
        return f"{self.title or ''}\n{self.body or ''}".strip()

    def brief(self) -> "Article":
        """Without the large fields that only a model reads."""
        return msgspec.structs.replace(self, body=None, embedding=None)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in msgspec.structs.asdict(self).items() if value is not None}


class Interaction(Struct, omit_defaults=True, gc=False):
    """Something that a reader did with an article. `request_id` names the list that showed it."""

    user_id: Id
    article_id: Id
    kind: Kind = "click"
    at: Time | None = None
    request_id: Id | None = None
    context: Context | None = None
    dwell_seconds: Annotated[float, Meta(ge=0, le=1e7)] | None = None


class Request(Struct, omit_defaults=True, gc=False):
    """A question in an event file: the best `n` articles for a reader, or these candidates in order."""

    request_id: Id
    user_id: Id
    at: Time | None = None
    n: Annotated[int, Meta(ge=1, le=MAX_CANDIDATES)] | None = None
    candidates: Annotated[list[Id], Meta(max_length=MAX_CANDIDATES)] | None = None
    context: Context | None = None


class Reason(Struct, omit_defaults=True, gc=False):
    """Why an item is in a list. `weight` is what this signal added to its score, against the average candidate."""

    signal: Literal["interest", "section", "similar", "read_next", "trending", "new", "explore", "pinned", "boosted"]
    text: str
    weight: float
    article_id: str | None = None


class Item(Struct, omit_defaults=True, gc=False):
    article_id: str
    score: float
    reasons: list[Reason] | None = None


class RankedList(Struct, gc=False):
    """A reader's list, best first. Of two lists for one reader, the one with the higher `version` is current."""

    user_id: str
    request_id: str
    version: int
    at: float
    valid_until: float
    model: str
    items: list[Item]


Event = Article | Interaction | Request
E = TypeVar("E", bound=Struct)

_ID_FIELDS = ("article_id", "user_id", "request_id")
_TIME_FIELDS = ("at", "published_at", "expires_at")
_MILLISECONDS_FROM = 1e11  # the year 5138 in seconds, 1973 in milliseconds
_ZonedTime = Annotated[datetime, Meta(tz=True)]
_MAX_CAUSE_LENGTH = 200


def time_of(event: Event) -> float | None:
    return event.published_at if isinstance(event, Article) else event.at


def decode(record: bytes, event_type: type[E], dropped: dict[str, str] | None = None) -> E:
    """Parse one JSON record, or raise `BadEventError`. `dropped` is as for `convert`."""
    if len(record) > MAX_RECORD_BYTES:
        raise BadEventError(f"the record has {len(record):,} bytes; the limit is {MAX_RECORD_BYTES:,}")
    try:
        try:
            return msgspec.json.decode(record, type=event_type)
        except msgspec.ValidationError:
            return convert(msgspec.json.decode(record), event_type, dropped)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadEventError(f"not JSON: {error}") from None


def convert(fields: object, event_type: type[E], dropped: dict[str, str] | None = None) -> E:
    """Build an event from parsed fields, which may hold integer ids, milliseconds and RFC 3339 times.

    Given `dropped`, a lenient field that is ill-formed is left out, and its cause is put there by its name.
    """
    if not isinstance(fields, dict):
        return _checked(fields, event_type)
    given = {}
    for name, value in fields.items():
        if name in event_type.__struct_fields__ and value is not None:
            try:
                given[name] = _canonical(name, value)
                if name in _LENIENT_FIELDS:
                    _checked({name: given[name]}, _only(event_type, name))
            except BadEventError as error:
                if dropped is None or name not in _LENIENT_FIELDS:
                    raise
                dropped[name] = str(error)
                given.pop(name, None)
    return _checked(given, event_type)


@functools.cache
def _only(event_type: type[Struct], name: str) -> type[Struct]:
    return msgspec.defstruct(name, [(name, get_type_hints(event_type, include_extras=True)[name])])


def _checked(fields: object, event_type: type[E]) -> E:
    try:
        return msgspec.convert(fields, event_type)
    except msgspec.ValidationError as error:
        cause, at, field = str(error).rpartition(" - at `")  # the cause may quote a value of any length
        raise BadEventError(f"{cause[:_MAX_CAUSE_LENGTH]}{at}{field}") from None


def _canonical(name: str, value: object) -> object:
    if name in _ID_FIELDS:
        return str(value) if type(value) is int else value
    if name == "context" and isinstance(value, dict):
        return {key: label_of(each) for key, each in value.items() if each is not None}
    if name in ("n", "priority") and isinstance(value, float) and value.is_integer():
        return int(value)
    if name == "candidates" and isinstance(value, list):
        return [_canonical("article_id", candidate) for candidate in value]
    return _seconds(name, value) if name in _TIME_FIELDS else value


def label_of(value: object) -> object:
    """A whole number or a truth value in a context counts as its JSON text."""
    return str(value).lower() if isinstance(value, int) else value


def _seconds(name: str, value: object) -> float:
    try:
        if isinstance(value, str | datetime):
            seconds: float = msgspec.convert(value, _ZonedTime).timestamp()
        else:
            seconds = msgspec.convert(value, float)
            seconds /= 1000 if seconds >= _MILLISECONDS_FROM else 1
    except msgspec.ValidationError:
        raise BadEventError(f"Expected Unix time or RFC 3339 with a zone, got {value!r:.60} - at `$.{name}`") from None
    if not EARLIEST_TIME <= seconds <= LATEST_TIME:
        raise BadEventError(f"Expected a time from 1980 to 2100, got {value!r:.60} - at `$.{name}`")
    return seconds
