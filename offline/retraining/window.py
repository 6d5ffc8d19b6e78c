"""The recent events that a model is trained on, taken from the topics as a worker would take them."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from offline.retraining.settings import RetrainSettings
from offline.retraining.tails import Tail
from tidings.brokers.broker import Record
from tidings.brokers.settings import Topic
from tidings.codecs.records import article_in, interaction_in, sent_at
from tidings.engine.clock import Clock, Timekeeper
from tidings.engine.settings import DAY
from tidings.errors import BadEventError
from tidings.events import Article, Event, Interaction, time_of
from tidings.models.encoders.text import MAX_CHARACTERS
from tidings.state.articles import StoredArticle, StoredArticles, merge
from tidings.state.control import Control
from tidings.state.erasures import Erasures
from tidings.stores.store import Store

ALWAYS_ARTICLES = 1000  # the latest, whatever their age: a quiet site has few in any month
_RECORDS_PER_ARTICLE = 2  # an article whose first record is further back comes from the store
_LOOKED_UP_AT_ONCE = 2000


@dataclass(frozen=True)
class Window:
    events: list[Event]
    """In time order. Each article comes once, as its updates leave it."""
    articles: int
    bad_records: int
    erased_records: int


class _Update(NamedTuple):
    timestamp: int
    offset: int
    article: Article


async def read_window(control: Control, settings: RetrainSettings) -> Window:
    broker, store = control.broker, control.store
    await control.sync()
    extents = await broker.offsets(Topic.ARTICLES), await broker.offsets(Topic.INTERACTIONS)
    parser = _Parser(extents[1].id, await Erasures.read(store))
    updates = Tail(broker, Topic.ARTICLES, extents[0], parser.update, _RECORDS_PER_ARTICLE * settings.window_articles)
    acts = Tail(broker, Topic.INTERACTIONS, extents[1], parser.interaction, settings.window_interactions)
    await updates.begin()
    await acts.begin()
    end = _latest_time(updates.found, acts.found)
    start = end - settings.window_days * DAY
    await updates.extend(start, least=max(ALWAYS_ARTICLES, settings.min_articles))
    await acts.extend(start)

    interactions = [interaction for at, interaction in acts.found if start <= at <= end]
    read_ids = dict.fromkeys(interaction.article_id for interaction in reversed(interactions))
    merged = await _merged(store, [update for _, update in updates.found], read_ids, settings.window_articles)
    usable = [each for each in merged if each.title and not each.withdrawn and _when(each) <= end]
    usable.sort(key=lambda article: (_when(article), article.article_id), reverse=True)
    always = max(ALWAYS_ARTICLES, settings.min_articles)
    articles = usable[:always] + [
        each for each in usable[always:] if _when(each) >= start or each.article_id in read_ids
    ]
    del articles[settings.window_articles :]
    events = sorted(chain[Event](reversed(articles), interactions), key=_when)
    return Window(events, len(articles), parser.skipped["bad"], parser.skipped["erased"])


class _Parser:
    def __init__(self, topic_id: str, erasures: Erasures) -> None:
        self._topic_id, self._erasures, self._wall = topic_id, erasures, time.time()
        self.skipped = Counter[str]()

    def update(self, partition: int, record: Record) -> tuple[float, _Update] | None:
        sent = sent_at(record, self._wall)
        try:
            article = article_in(record, sent)
        except BadEventError:
            self.skipped["bad"] += 1
            return None
        article.body = article.body and article.body[:MAX_CHARACTERS]
        return min(article.published_at or sent, sent), _Update(round(sent * 1000), record.offset, article)

    def interaction(self, partition: int, record: Record) -> tuple[float, Interaction] | None:
        try:
            interaction = interaction_in(record, sent_at(record, self._wall))
        except BadEventError:
            self.skipped["bad"] += 1
            return None
        if self._erasures.covers(self._topic_id, partition, record.offset, interaction):
            self.skipped["erased"] += 1
            return None
        return _when(interaction), interaction


def _latest_time(updates: Sequence[tuple[float, _Update]], interactions: Sequence[tuple[float, Interaction]]) -> float:
    """By the engine's rule, so that one wrong time moves nothing. A correction's time says nothing of a replay's."""
    is_dated = any(update.article.published_at for _, update in updates)
    times = [at for at, update in updates if update.article.published_at or (update.article.title and not is_dated)]
    times += [at for at, _ in interactions]
    return Timekeeper().advance(Clock(), times, time.time(), of_articles=False).event_time


async def _merged(store: Store, updates: Sequence[_Update], read_ids: Iterable[str], most: int) -> list[Article]:
    """The store supplies what was sent before these updates, and up to `most` older articles that are still read."""
    updated = {update.article.article_id for update in updates}
    names = [*updated, *[article_id for article_id in read_ids if article_id not in updated][:most]]
    known: dict[str, StoredArticle] = {}
    for first in range(0, len(names), _LOOKED_UP_AT_ONCE):
        stored = await StoredArticles.read(store, names[first : first + _LOOKED_UP_AT_ONCE])
        known |= (await stored.with_bodies(store)).found
    for timestamp, _, article in sorted(updates, key=lambda update: update[:2]):
        known[article.article_id] = merge(known.get(article.article_id), article, timestamp)
    return [each.article for each in known.values()]


def _when(event: Event) -> float:
    return time_of(event) or 0.0
