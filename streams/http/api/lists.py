"""Lists: for a reader, for a visit, of given candidates, like an article, and trending."""

from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import asdict, astuple

from streams.http.api.options import AnyId, Candidates, Filters, ListOptions, Page, Visit, labels_in, text_of
from streams.http.api.paging import next_cursor
from streams.http.serving.access import Caller, Role
from streams.http.serving.endpoints import endpoint
from streams.http.serving.problems import ProblemError, UnknownArticleError
from streams.http.state.batcher import Answer, ListRequest
from streams.http.state.service import Service
from tidings.engine import lookups
from tidings.engine.engine import Engine
from tidings.engine.lookups import ListItem, detailed
from tidings.engine.placing import UnknownPlacementError
from tidings.engine.query import Query
from tidings.engine.reach import doubts
from tidings.events import Article, Item, RankedList
from tidings.selectors import ANY_ARTICLE

_UNKNOWN_ARTICLE = {404: "No worker has seen this article, or it is hidden from this key."}
Next = Annotated[str | None, Meta(description="The `cursor` for the next page; null when there is none.")]
Warnings = Annotated[list[str], Meta(description="Such as that a selector names a field that no article has.")]
_UNKNOWN_PLACEMENT = {404: "No placement has this name."}


class Recommendations(RankedList, kw_only=True):
    """A list, best first. Send its `request_id` with the interactions that come from it. Anonymous: `user_id` is ""."""

    items: list[ListItem]  # type: ignore[assignment]
    next: Next
    warnings: Warnings = field(default_factory=list)


class PageLists(Struct):
    """In the order asked for. No article is in two, and a story is repeated only where a box would have a gap."""

    lists: list[Recommendations]


class Selection(Struct, omit_defaults=True):
    """A list that is the same for every reader, best first."""

    items: list[ListItem]
    next: Next
    warnings: Warnings = []


class ArticleState(Struct):
    article: Annotated[Article, Meta(description="As its updates leave it, without its body.")]
    cluster: Annotated[int, Meta(description="-1 is none.")]
    keywords: Annotated[list[str], Meta(description="Its cluster's.")]
    reads: int
    recommendable: Annotated[bool, Meta(description="Published, and not expired, withdrawn or blocked.")]


@endpoint("GET", "/v1/users/{user_id}/recommendations", Role.READ, errors=_UNKNOWN_PLACEMENT)
async def recommend(service: Service, user_id: str, query: ListOptions) -> Recommendations:
    """A reader's list, from their state at this moment. An unknown reader gets what is fresh and popular."""
    return await _recommendations(service, user_id, (), query)


@endpoint("GET", "/v1/recommendations", Role.READ, errors=_UNKNOWN_PLACEMENT)
async def recommend_for_visit(service: Service, query: Visit) -> Recommendations:
    """A list for an anonymous visit, from the articles that it has read."""
    return await _recommendations(service, query.user_id, query.read, query)


@endpoint("POST", "/v1/recommendations", Role.READ, errors=_UNKNOWN_PLACEMENT)
async def recommend_by_body(service: Service, body: Visit) -> Recommendations:
    """A list for a reader or a visit, with options too long for a URL."""
    return await _recommendations(service, body.user_id, body.read, body)


@endpoint("POST", "/v1/page", Role.READ, errors=_UNKNOWN_PLACEMENT)
async def page(service: Service, body: Page) -> PageLists:
    """Several placements' lists for one page, with no story twice."""
    request = ListRequest(text_of(body.user_id), body.queries(service.replica.engine), tuple(map(str, body.read)))
    return PageLists([_answer(service, *each, body.details) for each in await ranked_for(service, request)])


@endpoint("POST", "/v1/rank", Role.READ)
async def rank(service: Service, body: Candidates) -> Recommendations:
    """Your candidates in order, read or not. Hidden and muted ones are dropped, and unknown ones go last."""
    query = Query(explain=body.explain, context=labels_in(body.context))
    request = ListRequest(text_of(body.user_id), (query,), tuple(map(str, body.read)), list(map(str, body.candidates)))
    return _answer(service, *(await ranked_for(service, request))[0], body.details)


@endpoint("GET", "/v1/articles/{article_id}", Role.READ, errors=_UNKNOWN_ARTICLE, also=(Role.EDITOR,))
async def get_article(service: Service, caller: Caller, article_id: str) -> ArticleState:
    """One article, and whether it can be recommended now."""
    engine = await _engine_that_shows(service, caller, article_id)
    facts = lookups.article_facts(engine, article_id, service.replica.now())
    assert facts is not None
    assert facts.article is not None
    return ArticleState(facts.article, facts.cluster, facts.keywords, facts.counts["reads"], facts.recommendable)


@endpoint("GET", "/v1/articles/{article_id}/similar", Role.READ, errors=_UNKNOWN_ARTICLE)
async def similar(service: Service, caller: Caller, article_id: str, query: Filters) -> Selection:
    """The articles most like this one. The score is a cosine."""
    engine = await _engine_that_shows(service, caller, article_id)
    items = lookups.similar(engine, article_id, service.replica.now(), query.query(engine))
    return _selection(engine, items, query)


@endpoint("GET", "/v1/trending", Role.READ)
async def trending(service: Service, query: Filters) -> Selection:
    """The most read, and then the newest. The score is a count of reads that halves every hour."""
    engine = await service.current_engine()
    return _selection(engine, lookups.trending(engine, service.replica.now(), query.query(engine)), query)


async def _engine_that_shows(service: Service, caller: Caller, article_id: str) -> Engine:
    """A hidden article gets the same answer as an unknown one, so that an embargo gives nothing away."""
    engine = await service.current_engine()
    is_hidden = not caller.sees_hidden and lookups.hidden(engine, [article_id], service.replica.now())
    if is_hidden or not lookups.article(engine, article_id):
        raise UnknownArticleError
    return engine


async def ranked_for(service: Service, request: ListRequest) -> list[Answer]:
    try:
        if not request.is_heavy(service.replica.engine):
            return await service.batcher.ask(request)
        async with service.batcher.heavy_turn():
            return await service.batcher.ask(request)
    except UnknownPlacementError as error:
        raise ProblemError(404, f"placement: {error}", "placement") from None


async def _recommendations(
    service: Service, user_id: AnyId | None, read: tuple[AnyId, ...], options: ListOptions
) -> Recommendations:
    # The page before may have come from a process that was further along the journal.
    engine = await service.current_engine() if options.cursor else service.replica.engine
    (answer,) = await ranked_for(
        service, ListRequest(text_of(user_id), (options.query(engine),), tuple(map(str, read)))
    )
    return _answer(service, *answer, options.details, options.cursor or "")


def _answer(
    service: Service, ranked: RankedList, query: Query, details: bool, cursor: str | None = None
) -> Recommendations:
    """Without a cursor, not even an empty one, it has no next page."""
    engine = service.replica.engine
    following = None if cursor is None else next_cursor(cursor, ranked.items, query.n or engine.settings.list_length)
    answer = Recommendations(**asdict(ranked), next=following, warnings=_warnings(engine, query, ranked.at))
    if details:
        answer.items = detailed(engine, ranked.items)
    return answer


def _selection(engine: Engine, items: list[Item], filters: Filters) -> Selection:
    shown = detailed(engine, items) if filters.details else [ListItem(*astuple(item)) for item in items]
    following = next_cursor(filters.cursor or "", items, filters.n or engine.settings.list_length)
    return Selection(shown, following, _warnings(engine, Query(where=filters.selector())))


def _warnings(engine: Engine, query: Query, now: float = 0) -> list[str]:
    found = doubts(engine, query) if query.quotas or query.where != ANY_ARTICLE else []
    if query.article_id and not lookups.is_visible(engine, query.article_id, now):
        found.append("there is no such `article_id`, so the list is not about it")
    return found
