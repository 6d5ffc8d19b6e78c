"""Sending articles and interactions. A request is checked whole, as a worker would, before any of it goes to Kafka."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from streams.http.serving.access import Role
from streams.http.serving.endpoints import endpoint
from streams.http.serving.inputs import Records
from streams.http.serving.problems import invalid
from streams.http.state.service import FOLLOW_SECONDS, Service
from tidings.brokers.broker import Record
from tidings.brokers.settings import Topic
from tidings.codecs.records import article_in, interaction_in
from tidings.engine import lookups
from tidings.errors import BadEventError, UnavailableError
from tidings.events import Article, Interaction

_REMEMBERED_TITLES = 50_000
_WAIT_FOR_ARTICLE = 0.5  # its first record may have just gone through another server
_NO_TITLE = "Object missing required field `title`, and there is no such article to update"

_MOST_IGNORED, _LONGEST_NAME = 100, 100
_fields_of = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode

E = TypeVar("E", Article, Interaction)


class Accepted(Struct, omit_defaults=True):
    """How many events Kafka has confirmed: all of the request's."""

    accepted: int
    ignored: Annotated[dict[str, str], Meta(description="Fields that the events apply without, and why.")] = {}


@dataclass(slots=True)
class _Unsent:
    value: bytes | None
    key: bytes | None = None
    offset: int = 0
    timestamp: int = 0
    headers: Sequence[tuple[str, bytes]] = ()


@endpoint("POST", "/v1/articles", Role.WRITE, 202)
async def send_articles(service: Service, records: Annotated[Records, Article]) -> Accepted:
    """Publish, update or withdraw articles. An update names only the fields that change."""
    articles, ignored = _checked(records, Article, article_in)
    titled = dict.fromkeys(article.article_id for article in articles if article.title)
    updates = {
        article.article_id: position
        for position, article in enumerate(articles)
        if not (article.withdrawn or article.article_id in titled or article.article_id in service.just_titled)
    }
    if updates and (unknown := await _unknown(service, list(updates))):
        raise invalid(BadEventError(_NO_TITLE), records.place(updates[unknown[0]]))
    await service.control.broker.send(Topic.ARTICLES, [each.article_id.encode() for each in articles], records.values)
    service.just_titled |= titled
    if len(service.just_titled) > 2 * _REMEMBERED_TITLES:
        service.just_titled = dict.fromkeys(islice(service.just_titled, _REMEMBERED_TITLES, None))
    return Accepted(len(articles), ignored)


@endpoint("POST", "/v1/interactions", Role.WRITE, 202)
async def send_interactions(service: Service, records: Annotated[Records, Interaction]) -> Accepted:
    """Record what readers did. A read that is sent twice counts once, so a request can be retried."""
    interactions, ignored = _checked(records, Interaction, interaction_in)
    keys = [interaction.user_id.encode() for interaction in interactions]
    await service.control.broker.send(Topic.INTERACTIONS, keys, records.values)
    return Accepted(len(keys), ignored)


def _checked(
    records: Records, event_type: type[E], event_in: Callable[[Record, float, dict[str, str]], E]
) -> tuple[list[E], dict[str, str]]:
    events: list[E] = []
    now, ignored = time.time(), dict[str, str]()
    try:
        events.extend(event_in(_Unsent(value), now, ignored) for value in records.values)
    except BadEventError as error:
        raise invalid(error, records.place(len(events))) from None
    known = frozenset(event_type.__struct_fields__) | {"type"}  # so that the lines of an event file can be sent
    advice = "no such field" + "; put the site's own fields in `attributes`" * (event_type is Article)
    ignored |= {name[:_LONGEST_NAME]: advice for value in records.values for name in _fields_of(value).keys() - known}
    return events, dict(islice(ignored.items(), _MOST_IGNORED))


async def _unknown(service: Service, article_ids: list[str]) -> list[str]:
    deadline = time.monotonic() + _WAIT_FOR_ARTICLE
    while True:
        try:
            engine = await service.current_engine()
        except UnavailableError:
            return []  # a correction must not be lost to an outage or a rebuild; the worker checks it too
        article_ids = [name for name in article_ids if not getattr(lookups.article(engine, name), "title", None)]
        if not article_ids or time.monotonic() > deadline:
            return article_ids
        await asyncio.sleep(FOLLOW_SECONDS)
