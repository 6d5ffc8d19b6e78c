"""Lists: for a reader, for a visit, of given candidates, like an article, and trending."""

from dataclasses import replace
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import astuple

from streams.http.api.options import AnyId, Candidates, Filters, ListOptions, Visit, labels_in
from streams.http.api.paging import next_cursor
from streams.http.serving.access import Caller, Role
from streams.http.serving.endpoints import endpoint
from streams.http.serving.problems import ProblemError
from streams.http.state.batcher import ListRequest
from streams.http.state.service import Service
from tidings.engine import lookups
from tidings.engine.engine import Engine
from tidings.engine.query import Query
from tidings.events import Article, Item, RankedList

_UNKNOWN_ARTICLE = {404: "No worker has seen this article, or it is hidden from this key."}
Next = Annotated[str | None, Meta(description="The `cursor` for the next page; null when there is none.")]


class ListItem(Item, omit_defaults=True):
    """`reasons` comes with `explain`, and `article` and `cluster` with `details`."""

    article: Article | None = None
    cluster: int | None = None


class Recommendations(RankedList):
    """A list, best first. Send its `request_id` with the interactions that come from it. Anonymous: `user_id` is ""."""

    items: list[ListItem]  # type: ignore[assignment]
    next: Next


class Selection(Struct):
    """A list that is the same for every reader, best first."""

    items: list[ListItem]
    next: Next


class ArticleState(Struct):
    article: Annotated[Article, Meta(description="As its updates leave it, without its body.")]
    cluster: Annotated[int, Meta(description="-1 is none.")]
    keywords: Annotated[list[str], Meta(description="Its cluster's.")]
    reads: int
    recommendable: Annotated[bool, Meta(description="Published, and not expired, withdrawn or blocked.")]


@endpoint("GET", "/v1/users/{user_id}/recommendations", Role.READ)
async def recommend(service: Service, user_id: str, query: ListOptions) -> Recommendations:
    """A reader's list, from their state at this moment. An unknown reader gets what is fresh and popular."""
    return await _recommendations(service, user_id, (), query)


@endpoint("GET", "/v1/recommendations", Role.READ)
async def recommend_for_visit(service: Service, query: Visit) -> Recommendations:
    """A list for an anonymous visit, from the articles that it has read."""
    return await _recommendations(service, query.user_id, query.read, query)


@endpoint("POST", "/v1/recommendations", Role.READ)
async def recommend_by_body(service: Service, body: Visit) -> Recommendations:
    """A list for a reader or a visit, with options too long for a URL."""
    return await _recommendations(service, body.user_id, body.read, body)


@endpoint("POST", "/v1/rank", Role.READ)
async def rank(service: Service, body: Candidates) -> Recommendations:
    """Your candidates in order, read or not. Hidden ones are dropped, and unknown ones go last."""
    query, candidates = (
        Query(explain=body.explain, context=labels_in(body.context)),
        list(map(str, body.candidates)),
    )
    ranked = await _ranked(service, ListRequest(_reader(body.user_id), query, tuple(map(str, body.read)), candidates))
    return _page(service, ranked, body.details, None)


@endpoint("GET", "/v1/articles/{article_id}", Role.READ, errors=_UNKNOWN_ARTICLE)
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


def detailed(engine: Engine, items: list[Item]) -> list[ListItem]:
    found = lookups.articles_with_clusters(engine, [item.article_id for item in items])
    return [ListItem(*astuple(item), *(details or ())) for item, details in zip(items, found, strict=True)]


async def _engine_that_shows(service: Service, caller: Caller, article_id: str) -> Engine:
    """A hidden article gets the same answer as an unknown one, so that an embargo gives nothing away."""
    engine = await service.current_engine()
    is_hidden = not caller.sees_hidden and lookups.hidden(engine, [article_id], service.replica.now())
    if is_hidden or not lookups.article(engine, article_id):
        raise ProblemError(404, "article_id: there is no such article, or no worker has read it yet", "article_id")
    return engine


async def _ranked(service: Service, request: ListRequest) -> RankedList:
    if not request.is_heavy:
        return await service.batcher.ask(request)
    async with service.batcher.heavy_turn():
        return await service.batcher.ask(request)


async def _recommendations(
    service: Service, user_id: AnyId | None, read: tuple[AnyId, ...], options: ListOptions
) -> Recommendations:
    # The page before may have come from a process that was further along the journal.
    engine = await service.current_engine() if options.cursor else service.replica.engine
    query = replace(options.query(engine, options.explain), context=labels_in(options.context))
    ranked = await _ranked(service, ListRequest(_reader(user_id), query, tuple(map(str, read))))
    return _page(service, ranked, options.details, _next(engine, ranked.items, options))


def _reader(user_id: AnyId | None) -> str:
    return "" if user_id is None else str(user_id)


def _page(service: Service, ranked: RankedList, details: bool, cursor: str | None) -> Recommendations:
    page = Recommendations(*astuple(ranked), cursor)  # type: ignore[call-arg]
    if details:
        page.items = detailed(service.replica.engine, ranked.items)
    return page


def _selection(engine: Engine, items: list[Item], filters: Filters) -> Selection:
    shown = detailed(engine, items) if filters.details else [ListItem(*astuple(item)) for item in items]
    return Selection(shown, _next(engine, items, filters))


def _next(engine: Engine, items: list[Item], filters: Filters) -> str | None:
    return next_cursor(filters.cursor or "", items, filters.n or engine.settings.list_length)
