"""For editors: finding a story, how it is doing, and why it is or is not shown."""

import asyncio
from typing import Annotated

from msgspec import Meta, Struct

from streams.http.serving.access import Role
from streams.http.serving.endpoints import endpoint
from streams.http.serving.problems import UnknownArticleError
from streams.http.state.service import Service
from tidings.engine import lookups, newsdesk
from tidings.engine.engine import Engine
from tidings.engine.query import EVERYTHING
from tidings.events import MAX_URL_LENGTH, Article, Id
from tidings.results.counts import DayCounts, day_of
from tidings.rules import Rule

MAX_FOUND, MAX_WORDS, MOST_NAMES = 200, 50, 500

Obstacle = Annotated[str | None, Meta(description="Why readers are not offered it. Null if they can be.")]


class Search(Struct, frozen=True, forbid_unknown_fields=True):
    q: Annotated[
        str, Meta(max_length=MAX_URL_LENGTH, description="Words of a headline, an id or a URL. Empty for the newest.")
    ] = ""
    n: Annotated[int, Meta(ge=1, le=MAX_FOUND, description="How many articles.")] = 20


class FoundArticle(Struct):
    article_id: str
    title: str | None
    article: Article
    cluster: int
    reads: int
    obstacle: Obstacle


class Found(Struct):
    """Headlines with every word, newest first. Those that have one only inside another word come last."""

    items: list[FoundArticle]
    total: Annotated[int, Meta(description="How many match.")]


class OneArticle(Struct, frozen=True, forbid_unknown_fields=True):
    article_id: Annotated[Id, Meta(description="It is in the query, because browsers drop `..` from a path.")]


class PlacementStanding(Struct):
    placement: Annotated[str | None, Meta(description="Null is the plain list.")]
    obstacle: Obstacle
    position: Annotated[int | None, Meta(description="In a new visitor's list. Null if it is not there.")]
    experiment: Annotated[str | None, Meta(description="One that runs on it, whose variants may differ from this.")]
    impressions: Annotated[int, Meta(description="Today's, as the report counts them.")]
    clicks: int


class Standing(Struct):
    article: Article
    cluster: int
    keywords: list[str]
    reads: Annotated[int, Meta(description="Readers who have read it, however they came to it.")]
    dislikes: int
    obstacle: Obstacle
    placements: list[PlacementStanding]
    rules: Annotated[list[Rule], Meta(description="Those that match it, in force or yet to start.")]


class Vocabulary(Struct):
    """What selectors can name, for a form's suggestions."""

    fields: list[str]
    sections: list[str]
    tags: list[str]


@endpoint("GET", "/v1/articles", Role.EDITOR)
async def search_articles(service: Service, query: Search) -> Found:
    """Find articles by headline, hidden ones too. Case and accents do not matter."""
    engine = await service.current_engine()
    while not service.headlines.catch_up(engine):
        await asyncio.sleep(0)  # lists go on while a large catalogue is indexed
        engine = await service.current_engine()
    ids, total = service.headlines.search(engine, " ".join(query.q.split()[:MAX_WORDS]), query.n)
    now, items = service.replica.now(), []
    for article_id in ids:
        article, facts = _known(engine, article_id, now)
        obstacle = newsdesk.why_not_shown(engine, article, now)
        items.append(FoundArticle(article_id, article.title, article, facts.cluster, facts.counts["reads"], obstacle))
    return Found(items, total)


@endpoint("GET", "/v1/standing", Role.EDITOR, errors={404: "No worker has seen this article."})
async def standing(service: Service, query: OneArticle) -> Standing:
    """How a story is doing, and why it is or is not shown: overall, and in each placement."""
    placements = []
    for name in [*sorted((await service.current_engine()).placements), None]:
        await asyncio.sleep(0)  # each one costs a list
        if name is None or name in service.replica.engine.placements:
            placements.append(_standing_in(service, query.article_id, name))
    engine, now = service.replica.engine, service.replica.now()
    article, facts = _known(engine, query.article_id, now)
    return Standing(
        article,
        facts.cluster,
        facts.keywords,
        facts.counts["reads"],
        facts.counts["dislikes"],
        newsdesk.why_not_shown(engine, article, now),
        placements,
        newsdesk.rules_about(engine, article.article_id, service.replica.rules),
    )


@endpoint("GET", "/v1/vocabulary", Role.EDITOR)
async def vocabulary(service: Service) -> Vocabulary:
    """The catalogue's fields, sections and tags, up to 500 of each."""
    return Vocabulary(*newsdesk.vocabulary(await service.current_engine(), MOST_NAMES))


def _standing_in(service: Service, article_id: str, name: str | None) -> PlacementStanding:
    engine, now = service.replica.engine, service.replica.now()
    obstacle = newsdesk.why_not_shown(engine, _known(engine, article_id, now)[0], now, name)
    query = EVERYTHING.placed(name, engine.placements[name]) if name else EVERYTHING
    ids = [] if obstacle else [item.article_id for item in newsdesk.invented_list(engine, query, now)]
    rows = service.replica.counts.days.get(day_of(now, engine.settings.site_time_zone), DayCounts()).rows
    today = [
        story for row, each in rows.items() if row.placement == (name or "") and (story := each.stories.get(article_id))
    ]
    experiment = engine.experiments.get(name or "")
    return PlacementStanding(
        name,
        obstacle,
        ids.index(article_id) + 1 if article_id in ids else None,
        experiment.name if experiment else None,
        sum(story.impressions for story in today),
        sum(story.clicks for story in today),
    )


def _known(engine: Engine, article_id: str, now: float) -> tuple[Article, lookups.ArticleFacts]:
    facts = lookups.article_facts(engine, article_id, now)
    if not (facts and facts.article):
        raise UnknownArticleError
    return facts.article, facts
