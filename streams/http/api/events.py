"""Sending articles and interactions. A request is checked whole, as a worker would, before any of it goes to Kafka."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from itertools import islice
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from streams.http.serving.access import Caller, Role
from streams.http.serving.endpoints import endpoint
from streams.http.serving.inputs import Records
from streams.http.serving.problems import ProblemError, invalid
from streams.http.state.service import FOLLOW_SECONDS, Service
from tidings.brokers.broker import PlainRecord, Record
from tidings.brokers.settings import Topic
from tidings.codecs.ignored import MOST_IGNORED, unknown_fields
from tidings.codecs.records import article_in, interaction_in
from tidings.engine import lookups
from tidings.errors import BadEventError, UnavailableError
from tidings.events import Article, Interaction
from tidings.words import KINDS, plain_word

_REMEMBERED_TITLES = 50_000
_WAIT_FOR_ARTICLE = 0.5  # its first record may have just gone through another server
_NO_TITLE = "Object missing required field `title`, and there is no such article to update"

_fields_of = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode

E = TypeVar("E", Article, Interaction)


class Accepted(Struct, omit_defaults=True):
    """How many events Kafka has confirmed: all of the request's."""

    accepted: int
    ignored: Annotated[dict[str, str], Meta(description="Fields that the events apply without, and why.")] = {}


@endpoint("POST", "/v1/articles", Role.WRITE, 202, also=(Role.EDITOR,))
async def send_articles(service: Service, caller: Caller, records: Annotated[Records, Article]) -> Accepted:
    """Publish, update or withdraw articles. An update names only the fields that change.

    The editor's key can send only `article_id` with `withdrawn`.
    """
    articles, ignored = _checked(records, Article, article_in)
    is_the_desks = all(article.given().keys() == {"article_id", "withdrawn"} for article in articles)
    if not (is_the_desks or caller.may(Role.WRITE)):
        raise ProblemError(403, "the editor key can only set `withdrawn`; this needs the write key")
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
    if articles and is_the_desks and caller.may(Role.EDITOR):
        await _list_withdrawals(service, caller, articles)
    return Accepted(len(articles), ignored)


@endpoint("POST", "/v1/interactions", Role.WRITE, 202)
async def send_interactions(service: Service, records: Annotated[Records, Interaction]) -> Accepted:
    """Record what readers did. A read that is sent twice counts once, so a request can be retried.

    `kind` takes the words that files do: `view`, `pageview` and `read` mean `click`, in any case or spacing.
    """
    try:
        interactions, ignored = _checked(records, Interaction, interaction_in)
    except ProblemError:  # only then, so that the usual words cost nothing
        records = Records(list(map(_with_usual_kind, records.values)), records.is_batch)
        interactions, ignored = _checked(records, Interaction, interaction_in)
    keys = [interaction.user_id.encode() for interaction in interactions]
    await service.control.broker.send(Topic.INTERACTIONS, keys, records.values)
    return Accepted(len(keys), ignored)


async def _list_withdrawals(service: Service, caller: Caller, articles: list[Article]) -> None:
    first, others = articles[0], f" and {len(articles) - 1:,} more" if articles[1:] else ""
    (title,) = lookups.titles(service.replica.engine, [first.article_id])
    with contextlib.suppress(UnavailableError):  # Kafka has the withdrawal, which must not seem to fail with Redis
        service.check_store()
        await service.change(
            caller, f"{'Withdrew' if first.withdrawn else 'Restored'} “{title or first.article_id}”{others}"
        )


def _with_usual_kind(value: bytes) -> bytes:
    """The topic gets the word that its schema has. Anything that is wrong is left for the check to name."""
    with contextlib.suppress(KeyError, msgspec.DecodeError, UnicodeError, RecursionError):
        fields = _fields_of(value)
        word = msgspec.json.decode(fields["kind"], type=str)
        if (kind := KINDS[plain_word(word)]) != word:
            return msgspec.json.encode({**fields, "kind": kind})
    return value


def _checked(
    records: Records, event_type: type[E], event_in: Callable[[Record, float, dict[str, str]], E]
) -> tuple[list[E], dict[str, str]]:
    events: list[E] = []
    now, ignored = time.time(), dict[str, str]()
    try:
        events.extend(event_in(PlainRecord(value), now, ignored) for value in records.values)
    except BadEventError as error:
        raise invalid(error, records.place(len(events))) from None
    for value in records.values:
        ignored |= unknown_fields(value, event_type) if len(ignored) < MOST_IGNORED else {}
    return events, dict(islice(ignored.items(), MOST_IGNORED))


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
