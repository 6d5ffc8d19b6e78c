"""What a request may ask of a list. A query string and a JSON body use the same names."""

from dataclasses import replace
from typing import Annotated

from msgspec import Meta, Struct

from streams.http.api.paging import ids_in
from tidings.engine.engine import Engine
from tidings.engine.query import Query
from tidings.events import MAX_CANDIDATES, MAX_CONTEXT_LABELS, Id, Label, label_of, selector_at
from tidings.placements import ExploreShare, Filter, Length, MaxAge, Name, Related
from tidings.selectors import Not, Selector, all_of, one_of

MAX_LABELS = 100
MAX_VISIT_READS = 100
MAX_BOXES = 20

AnyId = Id | int
Labels = Annotated[tuple[Label, ...], Meta(max_length=MAX_LABELS)]
Explain = Annotated[bool, Meta(description="Give each item its `reasons`.")]
Details = Annotated[bool, Meta(description="Give each item its `article` (title, URL and so on) and `cluster`.")]
AskedContext = Annotated[
    Annotated[dict[Label, Label | int | bool | None], Meta(max_length=MAX_CONTEXT_LABELS)] | None,
    Meta(description="Labels such as a region. By default, the reader's latest."),
]
Reader = Annotated[AnyId | None, Meta(description="The reader. Leave it out for an anonymous visit.")]
OnPageOf = Annotated[AnyId | None, Meta(description="The article on whose page the list stands.")]
ExcludedIds = Annotated[tuple[AnyId, ...], Meta(max_length=MAX_CANDIDATES, description="Not these articles.")]
Read = Annotated[
    tuple[AnyId, ...],
    Meta(max_length=MAX_VISIT_READS, description="Articles just read, oldest first. They are not stored."),
]


class Filters(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    n: Length = None
    where: Filter = None
    section: Annotated[Labels, Meta(description="Only articles in one of these sections.")] = ()
    tag: Annotated[Labels, Meta(description="Only articles with one of these tags.")] = ()
    exclude_section: Annotated[Labels, Meta(description="No articles in these sections.")] = ()
    exclude_tag: Annotated[Labels, Meta(description="No articles with these tags.")] = ()
    exclude_id: ExcludedIds = ()
    max_age: MaxAge = None
    cursor: Annotated[str | None, Meta(description="The `next` of the page before.")] = None
    details: Details = False

    def selector(self) -> Selector:
        """The other filters are shorthand for one."""
        wanted = [one_of(field, labels) for field, labels in (("section", self.section), ("tags", self.tag)) if labels]
        unwanted = (("section", self.exclude_section), ("tags", self.exclude_tag))
        return all_of(selector_at(self.where, "where"), *wanted, *(Not(one_of(*each)) for each in unwanted if each[1]))

    def query(self, engine: Engine) -> Query:
        excluded = (*map(str, self.exclude_id), *(ids_in(self.cursor, engine) if self.cursor else ()))
        return Query(n=self.n, where=self.selector(), exclude_ids=excluded, max_age=self.max_age)


class ListOptions(Filters, frozen=True, kw_only=True):
    placement: Annotated[Name | None, Meta(description="The kind of list.")] = None
    article_id: OnPageOf = None
    related: Related = None
    explore_share: ExploreShare = None
    explain: Explain = False
    context: AskedContext = None

    def query(self, engine: Engine) -> Query:
        return replace(
            super().query(engine),
            explain=self.explain,
            context=labels_in(self.context),
            article_id=text_of(self.article_id) or None,
            related=self.related,
            explore_share=self.explore_share,
            placement=self.placement,
        )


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


class Page(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The boxes of one page."""

    placements: Annotated[tuple[Name, ...], Meta(min_length=1, max_length=MAX_BOXES)]
    user_id: Reader = None
    article_id: OnPageOf = None
    read: Read = ()
    where: Filter = None
    exclude_id: ExcludedIds = ()
    context: AskedContext = None
    explain: Explain = False
    details: Details = False

    def queries(self, engine: Engine) -> tuple[Query, ...]:
        shared = {name: getattr(self, name) for name in ("article_id", "where", "exclude_id", "context", "explain")}
        query = ListOptions(**shared).query(engine)
        return tuple(replace(query, placement=name) for name in self.placements)


def text_of(given: AnyId | None) -> str:
    return "" if given is None else str(given)


def labels_in(context: AskedContext) -> tuple[tuple[str, str], ...]:
    return tuple((name, str(label_of(value))) for name, value in (context or {}).items() if value is not None)
