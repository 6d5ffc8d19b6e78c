"""The browser script, and the three calls that it makes with the public key."""

import time
from collections.abc import Sequence
from importlib.resources import files
from itertools import compress
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from xxhash import xxh3_64_hexdigest

from streams.http.api.lists import ranked_for
from streams.http.api.options import MAX_BOXES
from streams.http.serving.access import Role
from streams.http.serving.endpoints import Reply, endpoint
from streams.http.serving.problems import ProblemError
from streams.http.serving.public import VISITOR_PREFIX, PublicAccess
from streams.http.state.batcher import ListRequest
from streams.http.state.service import Service
from tidings.brokers.settings import Topic
from tidings.codecs.lists import source_of
from tidings.engine import lookups
from tidings.engine.query import Query
from tidings.engine.settings import HOUR
from tidings.events import MAX_LIST_LENGTH, MAX_URL_LENGTH, Article, Attributes, Id, Interaction, RankedList
from tidings.experiments import EXTERNAL
from tidings.placements import Name
from tidings.state.readers import StoredReaders

MAX_EVENTS, MAX_ITEMS = 100, 50
_SCRIPT = files("streams.http").joinpath("browser", "tidings.js").read_bytes()

Token = Annotated[str, Meta(max_length=1000, description="A visitor's, or one that the site's backend has signed.")]


class OnPage(Struct, kw_only=True, forbid_unknown_fields=True):
    """An article, by its id or its URL. One that is unknown or hidden is passed over."""

    article_id: Id | None = None
    url: Annotated[str, Meta(max_length=MAX_URL_LENGTH)] | None = None


class Box(Struct, forbid_unknown_fields=True):
    placement: Name | None = None
    n: Annotated[int, Meta(ge=1, le=MAX_ITEMS)] | None = None


class Boxes(OnPage, kw_only=True):
    """The boxes on one page. Without a token, the visit is anonymous."""

    boxes: Annotated[tuple[Box, ...], Meta(min_length=1, max_length=MAX_BOXES)]
    token: Token | None = None


class Teaser(Struct, omit_defaults=True):
    article_id: str
    title: str | None
    url: str | None
    section: str | None
    published_at: float | None
    attributes: Annotated[Attributes, Meta(description="Only those in the setting `public_attributes`.")]


class Teasers(Struct):
    request_id: Annotated[str | None, Meta(description="Null if there is no such placement.")]
    variant: str | None
    items: list[Teaser]


class FilledBoxes(Struct):
    lists: list[Teasers]


class Deed(OnPage, kw_only=True):
    kind: Literal["click", "impression"]
    request_id: Id | None = None
    position: Annotated[int, Meta(ge=1, le=MAX_LIST_LENGTH)] | None = None
    dwell_seconds: Annotated[float, Meta(ge=0, le=1e7)] | None = None


class Deeds(Struct, forbid_unknown_fields=True):
    token: Token
    events: Annotated[tuple[Deed, ...], Meta(max_length=MAX_EVENTS)]


class Visitor(Struct):
    token: Token


@endpoint("GET", "/tidings.js", Role.ANYONE)
async def script(service: Service) -> Annotated[Reply, "text/javascript"]:
    """The script that draws boxes in a site's pages, and reports what readers do."""
    return Reply(_SCRIPT, b"text/javascript; charset=utf-8", cache_control=b"public, max-age=3600")


@endpoint("POST", "/v1/browser/visitor", Role.PUBLIC)
async def new_visitor(service: Service, public: PublicAccess) -> Visitor:
    """A new visitor's id, signed. Nothing is stored."""
    return Visitor(public.new_visitor())


@endpoint("POST", "/v1/browser/lists", Role.PUBLIC)
async def browser_lists(service: Service, public: PublicAccess, body: Boxes) -> FilledBoxes:
    """The lists of one page, with no story twice."""
    user_id = await _reader(service, public, body.token) if body.token else ""
    (article_id,) = await _articles_on(service, [body])
    placements = (await service.current_engine()).placements
    known = [box.placement is None or box.placement in placements for box in body.boxes]
    queries = tuple(
        Query(n=box.n, placement=box.placement, article_id=article_id) for box in compress(body.boxes, known)
    )
    answers = iter(await ranked_for(service, ListRequest(user_id, queries)) if queries else ())
    return FilledBoxes(
        [_teasers(service, public, next(answers)[0]) if each else Teasers(None, None, []) for each in known]
    )


@endpoint("POST", "/v1/browser/events", Role.PUBLIC, 204)
async def browser_events(service: Service, public: PublicAccess, body: Deeds) -> None:
    """Impressions, clicks and reading times of the token's reader."""
    user_id = await _reader(service, public, body.token)
    found = zip(body.events, await _articles_on(service, body.events), strict=True)
    named = ((deed, article_id or _name_in_own_box(service, deed)) for deed, article_id in found)
    values = [msgspec.json.encode(_interaction(service, user_id, name, deed)) for deed, name in named if name]
    await service.control.broker.send(Topic.INTERACTIONS, [user_id.encode()] * len(values), values)


def _name_in_own_box(service: Service, deed: Deed) -> str | None:
    """The site's own box may link to what Tidings does not know, and must not lose those clicks in an experiment."""
    source = source_of(deed.request_id or "")
    experiment = service.replica.known.experiments.get(source.run) if source else None
    if not (source and experiment) or EXTERNAL not in [
        each.ranker for each in experiment.variants[source.variant :][:1]
    ]:
        return None
    return deed.article_id or f"link-{xxh3_64_hexdigest((deed.url or '').encode())}"


def _interaction(service: Service, user_id: str, article_id: str, deed: Deed) -> Interaction:
    """A reading time is dated from its start, or it would pass for a read of an update that came meanwhile."""
    started = (
        time.time() - min(deed.dwell_seconds, HOUR) if deed.dwell_seconds and service.replica.clock.is_live else None
    )
    return Interaction(
        user_id,
        article_id,
        deed.kind,
        at=started,
        request_id=deed.request_id,
        dwell_seconds=deed.dwell_seconds,
        position=deed.position,
    )


async def _reader(service: Service, public: PublicAccess, token: str) -> str:
    """A cookie may outlast a logout, so a merged visitor's token opens nothing of the account."""
    if (user_id := public.reader_of(token)).startswith(VISITOR_PREFIX):
        service.check_ready()
        if (await StoredReaders.read(service.replica, [user_id])).roster.account(user_id) != user_id:
            raise ProblemError(403, "token: this visitor has been merged, so it takes the account's token", "token")
    return user_id


async def _articles_on(service: Service, pages: Sequence[OnPage]) -> list[str | None]:
    service.check_ready()
    urls = [page.url for page in pages if page.url and not page.article_id]
    by_url = await service.addresses.find(urls) if urls else {}
    engine, now = service.replica.engine, service.replica.now()
    found = (page.article_id or by_url.get(page.url or "") for page in pages)
    return [name if name and lookups.is_visible(engine, name, now) else None for name in found]


def _teasers(service: Service, public: PublicAccess, ranked: RankedList) -> Teasers:
    articles = lookups.articles(service.replica.engine, [item.article_id for item in ranked.items])
    return Teasers(ranked.request_id, ranked.variant, [_teaser(each, public) for each in articles if each])


def _teaser(article: Article, public: PublicAccess) -> Teaser:
    attributes = {key: value for key, value in (article.attributes or {}).items() if key in public.attributes}
    return Teaser(article.article_id, article.title, article.url, article.section, article.published_at, attributes)
