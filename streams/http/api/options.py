"""What a request may ask of a list. A query string and a JSON body use the same names."""

from typing import Annotated

from msgspec import Meta, Struct

from streams.http.api.paging import ids_in
from tidings.engine.engine import Engine
from tidings.engine.query import Query
from tidings.events import MAX_CANDIDATES, MAX_CONTEXT_LABELS, MAX_LIST_LENGTH, Id, Label, label_of

MAX_LABELS = 100
MAX_VISIT_READS = 100

AnyId = Id | int
Labels = Annotated[tuple[Label, ...], Meta(max_length=MAX_LABELS)]
Explain = Annotated[bool, Meta(description="Give each item its `reasons`.")]
Details = Annotated[bool, Meta(description="Give each item its `article` (title, URL and so on) and `cluster`.")]
AskedContext = Annotated[
    Annotated[dict[Label, Label | int | bool | None], Meta(max_length=MAX_CONTEXT_LABELS)] | None,
    Meta(description="Labels such as a region. By default, the reader's latest."),
]
Reader = Annotated[AnyId | None, Meta(description="The reader. Leave it out for an anonymous visit.")]
Read = Annotated[
    tuple[AnyId, ...],
    Meta(max_length=MAX_VISIT_READS, description="Articles just read, oldest first. They are not stored."),
]


class Filters(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    n: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_LIST_LENGTH)] | None,
        Meta(description="How many items. By default, the server's `list_length`."),
    ] = None
    section: Annotated[Labels, Meta(description="Only articles in one of these sections.")] = ()
    tag: Annotated[Labels, Meta(description="Only articles with one of these tags.")] = ()
    exclude_section: Annotated[Labels, Meta(description="No articles in these sections.")] = ()
    exclude_tag: Annotated[Labels, Meta(description="No articles with these tags.")] = ()
    exclude_id: Annotated[tuple[AnyId, ...], Meta(max_length=MAX_CANDIDATES, description="Not these articles.")] = ()
    max_age: Annotated[
        Annotated[float, Meta(gt=0, le=1e10)] | None,
        Meta(description="Only articles published within this many seconds."),
    ] = None
    cursor: Annotated[str | None, Meta(description="The `next` of the page before.")] = None
    details: Details = False

    def query(self, engine: Engine, explain: bool = False) -> Query:
        excluded = (*map(str, self.exclude_id), *(ids_in(self.cursor, engine) if self.cursor else ()))
        return Query(
            self.n, self.section, self.tag, self.exclude_section, self.exclude_tag, excluded, self.max_age, explain
        )


class ListOptions(Filters, frozen=True, kw_only=True):
    explain: Explain = False
    context: AskedContext = None


class Visit(ListOptions, frozen=True, kw_only=True):
    """Who is asking, and for what."""

    user_id: Reader = None
    read: Read = ()


class Candidates(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Articles to put in order for a reader."""

    candidates: Annotated[list[AnyId], Meta(max_length=MAX_CANDIDATES)]
    user_id: Reader = None
    read: Read = ()
    context: AskedContext = None
    explain: Explain = False
    details: Details = False


def labels_in(context: AskedContext) -> tuple[tuple[str, str], ...]:
    return tuple((name, str(label_of(value))) for name, value in (context or {}).items() if value is not None)
