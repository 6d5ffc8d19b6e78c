"""What travels on the topics and in event files, and how it is checked on the way in."""

import functools
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Meta, Struct

from tidings.errors import BadEventError
from tidings.selectors import ATTRIBUTE, MAX_TEXT_LENGTH, Selector, Where, parse
from tidings.times import unix_seconds

MAX_RECORD_BYTES = 512 * 1024
MAX_LIST_LENGTH = 1000
MAX_CANDIDATES = 10_000
MAX_ID_LENGTH = 512
MAX_TITLE_LENGTH = 2000
MAX_URL_LENGTH = 4096
MAX_EMBEDDING_LENGTH = 4096
MAX_CONTEXT_LABELS = 8
MAX_ATTRIBUTES, MAX_ATTRIBUTE_BYTES = 64, 32 * 1024  # of an article, whatever updates brought them
MAX_CHOICES, MAX_CHOICE_BYTES = 200, 32 * 1024
EARLIEST_TIME = datetime(1980, 1, 1, tzinfo=UTC).timestamp()
LATEST_TIME = datetime(2100, 1, 1, tzinfo=UTC).timestamp()

Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]
Time = Annotated[float, Meta(ge=EARLIEST_TIME, le=LATEST_TIME)]
Label = Annotated[str, Meta(max_length=256)]
Context = Annotated[dict[Label, Label], Meta(max_length=MAX_CONTEXT_LABELS)]
_Coordinate = Annotated[float, Meta(ge=-1e9, le=1e9)]  # finite, and so are sums of squares in float32
Kind = Literal["click", "comment", "publish", "like", "share", "dislike", "impression"]
IdentityKind = Literal["identify", "preferences"]
IDENTITY_KINDS = frozenset(get_args(IdentityKind))
NOT_READS = frozenset({"dislike", "impression"}) | IDENTITY_KINDS
AttributeValue = (
    Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
    | bool
    | Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
    | Annotated[float, Meta(ge=-1e300, le=1e300)]
    | Annotated[tuple[Label, ...], Meta(max_length=100)]
    | None
)
Attributes = Annotated[
    dict[Annotated[str, Meta(min_length=1, max_length=64)], AttributeValue], Meta(max_length=MAX_ATTRIBUTES)
]
Selectors = Annotated[tuple[Where, ...], Meta(max_length=MAX_CHOICES)]
Clearable = Literal[
    "published_at",
    "body",
    "section",
    "url",
    "tags",
    "expires_at",
    "priority",
    "embedding",
    "attributes",
    "refreshed_at",
    "evergreen",
]
# Producers may have used these names for something else in the past, so an ill-formed one is only dropped.
_LENIENT_FIELDS = frozenset(
    {"clear", "embedding", "priority", "attributes", "refreshed_at", "evergreen"}
    | {"context", "dwell_seconds", "previous_id", "follow", "mute", "position"}
)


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
    attributes: Attributes | None = None
    refreshed_at: Time | None = None
    evergreen: bool | None = None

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
    """What a reader did with an article, or said of themselves. `request_id` names the list that showed it."""

    user_id: Id
    article_id: Id = ""
    kind: Kind | IdentityKind = "click"
    at: Time | None = None
    request_id: Id | None = None
    context: Context | None = None
    dwell_seconds: Annotated[float, Meta(ge=0, le=1e7)] | None = None
    previous_id: Id | None = None
    follow: Selectors | None = None
    mute: Selectors | None = None
    position: Annotated[int, Meta(ge=1, le=MAX_LIST_LENGTH)] | None = None


class Request(Struct, omit_defaults=True, gc=False):
    """A question in an event file: the best `n` articles for a reader, or these candidates in order."""

    request_id: Id
    user_id: Id
    at: Time | None = None
    n: Annotated[int, Meta(ge=1, le=MAX_CANDIDATES)] | None = None
    candidates: Annotated[list[Id], Meta(max_length=MAX_CANDIDATES)] | None = None
    context: Context | None = None
    article_id: Id | None = None
    placement: Label | None = None
    where: Where | None = None
    related: Annotated[float, Meta(ge=0, le=1)] | None = None


class Reason(Struct, omit_defaults=True, gc=False):
    """Why an item is in a list. `weight` is what this signal added to its score, against the average candidate."""

    signal: Literal[
        "interest",
        "section",
        "similar",
        "read_next",
        "trending",
        "new",
        "explore",
        "pinned",
        "boosted",
        "follow",
        "related",
    ]
    text: str
    weight: float
    article_id: str | None = None


class Item(Struct, omit_defaults=True, gc=False):
    article_id: str
    score: float
    reasons: list[Reason] | None = None


class RankedList(Struct, omit_defaults=True, gc=False):
    """A reader's list, best first. Of two lists for one reader, the one with the higher `version` is current."""

    user_id: str
    request_id: str
    version: int
    at: float
    valid_until: float
    model: str
    items: list[Item]
    placement: str | None = None
    variant: str | None = None


Event = Article | Interaction | Request
E = TypeVar("E", bound=Struct)

_ID_FIELDS = ("article_id", "user_id", "request_id", "previous_id")
_TIME_FIELDS = ("at", "published_at", "expires_at", "refreshed_at")
_NOBODY = frozenset({"anonymous", "guest", "nan", "nil", "none", "null", "undefined", "unknown"})
_MAX_CAUSE_LENGTH = 200


def time_of(event: Event) -> float | None:
    return event.published_at or event.refreshed_at if isinstance(event, Article) else event.at


def decode(record: bytes, event_type: type[E], dropped: dict[str, str] | None = None) -> E:
    """Parse one JSON record, or raise `BadEventError`. `dropped` is as for `convert`."""
    if len(record) > MAX_RECORD_BYTES:
        raise BadEventError(f"the record has {len(record):,} bytes; the limit is {MAX_RECORD_BYTES:,}")
    try:
        try:
            return _complete(msgspec.json.decode(record, type=event_type))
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
    if fields.get("kind") in tuple(IDENTITY_KINDS):
        dropped = None  # without its `mute`, such an event would say the opposite of what was meant
    given = {}
    for name, value in fields.items():
        if name in event_type.__struct_fields__ and value is not None:
            try:
                if name == "attributes" and dropped is not None:
                    value = _well_formed_attributes(value, dropped)
                given[name] = _canonical(name, value)
                if name in _LENIENT_FIELDS:
                    _checked({name: given[name]}, _only(event_type, name))
            except BadEventError as error:
                if dropped is None or name not in _LENIENT_FIELDS:
                    raise
                dropped[name] = str(error)
                given.pop(name, None)
    return _complete(_checked(given, event_type))


def _well_formed_attributes(attributes: object, dropped: dict[str, str]) -> object:
    """One by one, so that a nested author does not take the paywall's flag with it."""
    if not isinstance(attributes, dict) or len(attributes) > MAX_ATTRIBUTES:
        return attributes
    kept: Attributes = {}
    for key, value in attributes.items():
        try:
            kept |= msgspec.convert({key: value}, Attributes)
        except msgspec.ValidationError as error:
            dropped[f"{ATTRIBUTE}{key:.64}"] = str(error).partition(" - at `")[0][:_MAX_CAUSE_LENGTH]
    return kept


def _complete(event: E) -> E:
    """Checks what the types cannot say."""
    if isinstance(event, Interaction):
        if event.kind in IDENTITY_KINDS:
            _check_identity(event)
        elif not event.article_id:
            raise BadEventError("Object missing required field `article_id`")
    elif isinstance(event, Request) and (event.where or event.placement):
        selector_at(event.where, "where")
        if event.candidates is not None:
            raise BadEventError(
                "Expected no `where` or `placement`, as all of these are put in order - at `$.candidates`"
            )
    return event


def _check_identity(event: Interaction) -> None:
    if event.kind == "identify" and not event.previous_id:
        raise BadEventError("Object missing required field `previous_id`")
    if event.kind == "identify" and not _NOBODY.isdisjoint((event.user_id.lower(), str(event.previous_id).lower())):
        raise BadEventError("Expected ids of one reader, and no placeholder that many share - at `$.previous_id`")
    if event.kind == "preferences" and event.follow is None and event.mute is None:
        raise BadEventError("Object missing required field `follow`, or `mute`; an empty array clears the choices")
    for name, choices in (("follow", event.follow or ()), ("mute", event.mute or ())):
        if len(msgspec.json.encode(choices)) > MAX_CHOICE_BYTES:
            raise BadEventError(f"Expected at most {MAX_CHOICE_BYTES:,} bytes of selectors - at `$.{name}`")
        for position, where in enumerate(choices):
            if not where:
                raise BadEventError(f"Expected a selector with a condition - at `$.{name}[{position}]`")
            selector_at(where, f"{name}[{position}]")


def selector_at(where: Where | None, place: str) -> Selector:
    """Raises `BadEventError`, which names the place in the JSON."""
    try:
        return parse(where or {})
    except ValueError as error:
        raise BadEventError(f"{error} - at `$.{place}`") from None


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
    if name in ("n", "priority", "position") and isinstance(value, float) and value.is_integer():
        return int(value)
    if name == "candidates" and isinstance(value, list):
        return [_canonical("article_id", candidate) for candidate in value]
    return _seconds(name, value) if name in _TIME_FIELDS else value


def label_of(value: object) -> object:
    """A whole number or a truth value in a context counts as its JSON text."""
    return str(value).lower() if isinstance(value, int) else value


def _seconds(name: str, value: object) -> float:
    try:
        seconds = unix_seconds(value)
    except ValueError as error:
        raise BadEventError(f"{error} - at `$.{name}`") from None
    if not EARLIEST_TIME <= seconds <= LATEST_TIME:
        raise BadEventError(f"Expected a time from 1980 to 2100, got {value!r:.60} - at `$.{name}`")
    return seconds
