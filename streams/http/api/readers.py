"""What is known of a reader and what they have chosen; merging, exporting and erasing them."""

import time
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from streams.http.api.options import AnyId
from streams.http.serving.access import Caller, Role
from streams.http.serving.endpoints import endpoint
from streams.http.serving.problems import ProblemError, UnknownArticleError
from streams.http.state.service import Service
from tidings.brokers.settings import Topic
from tidings.engine import lookups
from tidings.engine.audience import AudienceSearch
from tidings.engine.export import ReaderExport
from tidings.engine.identities import Roster
from tidings.engine.query import Query
from tidings.engine.reach import doubts
from tidings.events import Article, Interaction, Selectors, convert
from tidings.playground import is_playground
from tidings.selectors import AnyOf, parse
from tidings.state.export import export_stored
from tidings.state.identities import apply_identities
from tidings.state.readers import StoredReaders, scan_readers

RECENT_READS = 20
MAX_AUDIENCE = 1_000_000
_SCANNED_AT_ONCE = 250  # live requests wait for one part at most
_NOT_OFFERED = {404: "No worker has seen this article.", 409: "It is withdrawn, deleted or blocked."}


class Interest(Struct):
    cluster: int
    membership: Annotated[float, Meta(description="ln(1 + distinct articles read in the cluster).")]
    keywords: list[str]


class Interests(Struct):
    """An unknown reader has no reads and no interests."""

    user_id: str
    model: Annotated[str, Meta(description="Whose clusters these are.")]
    reads: Annotated[int, Meta(description="Distinct articles read.")]
    interests: Annotated[list[Interest], Meta(description="Strongest first.")]
    recent: Annotated[list[Article], Meta(description=f"The last {RECENT_READS} articles read, latest first.")]


class Preferences(Struct, forbid_unknown_fields=True):
    """Selectors. What a reader follows is lifted in their lists, and what they mute is left out."""

    follow: Selectors = ()
    mute: Selectors = ()


class SavedPreferences(Struct, omit_defaults=True):
    follow: Selectors
    mute: Selectors
    warnings: Annotated[list[str], Meta(description="Such as that no article has a field that a selector names.")] = []


class Merge(Struct, forbid_unknown_fields=True):
    previous_id: AnyId = field(name="from")


class Merged(Struct):
    merged: Annotated[
        bool, Meta(description="False if the id is another reader's, or both are accounts, or there is no room.")
    ]


class AudienceSize(Struct, frozen=True, forbid_unknown_fields=True):
    n: Annotated[int, Meta(ge=1, le=MAX_AUDIENCE, description="How many readers.")] = 1000


class Recipient(Struct, gc=False):
    user_id: str
    score: float


class Audience(Struct):
    """Best first."""

    items: list[Recipient]


@endpoint("GET", "/v1/users/{user_id}/interests", Role.READ)
async def interests(service: Service, user_id: str) -> Interests:
    """A reader's membership of each cluster, and their latest reads."""
    service.check_ready()
    reader = await service.replica.readers([user_id])
    service.check_ready()
    engine = service.replica.engine
    facts = lookups.reader_facts(engine, reader, service.replica.now(), recent=RECENT_READS)
    strongest = sorted(facts.membership.items(), key=lambda member: -member[1])
    return Interests(
        user_id,
        engine.model.id,
        facts.reads,
        [Interest(cluster, membership, engine.model.keywords[cluster]) for cluster, membership in strongest],
        facts.recent,
    )


@endpoint("GET", "/v1/users/{user_id}/preferences", Role.READ)
async def get_preferences(service: Service, user_id: str) -> Preferences:
    """What a reader follows and mutes."""
    follow, mute = (await _roster(service, user_id)).identity(user_id).chosen()
    return Preferences(tuple(follow), tuple(mute))


@endpoint("PUT", "/v1/users/{user_id}/preferences", Role.WRITE)
async def set_preferences(service: Service, user_id: str, body: Preferences) -> SavedPreferences:
    """Replace what a reader follows and mutes. It is in force when this answers."""
    await _say(service, user_id, kind="preferences", follow=body.follow, mute=body.mute)
    chosen = Query(where=AnyOf(tuple(map(parse, (*body.follow, *body.mute)))))
    return SavedPreferences(body.follow, body.mute, doubts(service.replica.engine, chosen))


@endpoint("POST", "/v1/users/{user_id}/merge", Role.WRITE, 202)
async def merge(service: Service, user_id: str, body: Merge) -> Merged:
    """Merge an earlier id, such as a cookie's, into this reader. It is in force when this answers."""
    roster = await _say(service, user_id, kind="identify", previous_id=body.previous_id)
    return Merged(roster.account(str(body.previous_id)) == roster.account(user_id))


@endpoint("GET", "/v1/users/{user_id}/export", Role.ADMIN)
async def export(service: Service, user_id: str) -> ReaderExport:
    """What Redis holds about a reader, under all their ids. `tidings export` adds what Kafka holds."""
    await service.current_engine()
    return await export_stored(service.replica, user_id)


@endpoint("GET", "/v1/articles/{article_id}/audience", Role.ADMIN, errors=_NOT_OFFERED)
async def audience(service: Service, article_id: str, query: AudienceSize) -> Audience:
    """The readers who are likeliest to read a story, without those who have read or muted it."""
    engine = await service.current_engine()
    facts = lookups.article_facts(engine, article_id, service.replica.now())
    if not facts or not facts.article:
        raise UnknownArticleError
    if lookups.hidden(engine, [article_id], max(service.replica.now(), facts.article.published_at or 0)):
        raise ProblemError(409, "article_id: it is withdrawn, deleted or blocked", "article_id")
    async with service.audience_lock:
        search = AudienceSearch(engine, article_id, query.n, service.replica.now())
        async for roster in scan_readers(service.control.store, _SCANNED_AT_ONCE):
            search.add(roster)
    return Audience([Recipient(*each) for each in search.best()])


@endpoint("DELETE", "/v1/users/{user_id}", Role.ADMIN, 204)
async def forget(service: Service, caller: Caller, user_id: str) -> None:
    """Erase a reader under all their ids, and keep their events so far out of training and rebuilds."""
    service.check_store()
    await service.control.forget(user_id)
    if not is_playground(user_id):
        await service.change(caller, "Erased a reader")


async def _roster(service: Service, user_id: str) -> Roster:
    service.check_ready()
    stored = await StoredReaders.read(service.replica, [user_id])
    service.check_ready()
    return stored.roster


async def _say(service: Service, user_id: str, **fields: object) -> Roster:
    """Send the event, and apply it without waiting for a worker: the reader's next page is about to load."""
    event = convert({"user_id": user_id, "at": time.time(), **fields}, Interaction)
    await service.current_engine()  # while Redis is rebuilt, an id could pass for unclaimed
    await service.control.broker.send(Topic.INTERACTIONS, [user_id.encode()], [msgspec.json.encode(event)])
    return await apply_identities(service.control.store, [event])
