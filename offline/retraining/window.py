"""The recent events that a model is trained on, taken from the topics as a worker would take them."""

import heapq
import time
from collections import Counter
from dataclasses import dataclass
from itertools import chain

from offline.retraining.settings import RetrainSettings
from offline.retraining.tails import read_tail
from tidings.brokers.broker import Record
from tidings.brokers.settings import Topic
from tidings.engine.clock import ARTICLES_LEAD, ONE_CLIENTS_LEAD, Clock, Timekeeper
from tidings.engine.settings import DAY
from tidings.errors import BadEventError
from tidings.events import IDENTITY_KINDS, Article, Event, Interaction, time_of
from tidings.state.articles import StoredArticles, scan_articles
from tidings.state.changelog import sync_articles
from tidings.state.clock import Era
from tidings.state.control import Control
from tidings.state.erasures import Erasures
from tidings.state.merging import Origin, StoredArticle, merge
from tidings.state.offsets import lag
from tidings.state.readers import StoredReaders

ALWAYS_ARTICLES = 1000  # the latest, whatever their age: a quiet site has few in any month
_LOOKED_UP_AT_ONCE = 2000


@dataclass(frozen=True)
class Window:
    events: list[Event]
    """In time order. Each article comes once, as its updates leave it."""
    articles: int
    bad_records: int
    erased_records: int


async def read_window(control: Control, settings: RetrainSettings) -> Window:
    broker, store = control.broker, control.store
    await sync_articles(control)
    extent, span = await broker.offsets(Topic.INTERACTIONS), settings.window_days * DAY
    parser = _Parser(extent.id, await Erasures.read(store), await Era.read(store))
    most = settings.window_interactions
    found = await read_tail(control, Topic.INTERACTIONS, extent, parser.interaction, most, lambda: parser.end - span)
    interactions = await _under_accounts(control, parser.within_time([interaction for _, interaction in found]))

    articles = await _current_articles(control, parser.skipped, 2 * settings.window_articles, interactions)
    end = parser.end_with([_when(each) for each in articles])
    start, read_ids = (parser.end or end) - span, {interaction.article_id for interaction in interactions}
    articles = [each for each in articles if _when(each) <= end]
    always = max(ALWAYS_ARTICLES, settings.min_articles)
    articles[always:] = [each for each in articles[always:] if _when(each) >= start or each.article_id in read_ids]
    del articles[settings.window_articles :]
    events = sorted(chain[Event](reversed(articles), interactions), key=_when)
    return Window(events, len(articles), parser.skipped["bad"], parser.skipped["erased"])


class _Parser:
    """Follows the events' time by the workers' rule, so that one client's wrong or missing dates move nothing."""

    def __init__(self, topic_id: str, erasures: Erasures, era: Era) -> None:
        self._topic_id, self._erasures, self._era, self._wall = topic_id, erasures, era, time.time()
        self._clock, self._timekeeper, self._latest = Clock(), Timekeeper(), dict[str, float]()
        self._undated: set[int] = set()
        self.skipped = Counter[str]()

    @property
    def end(self) -> float:
        """The time of the latest interaction that is believed; 0 without any."""
        self._clock, self._latest = self._timekeeper.advance(self._clock, self._latest, self._wall), {}
        return self._clock.event_time

    def interaction(
        self, partition: int, record: Record, event: object, sent: float
    ) -> tuple[float, Interaction] | None:
        if not isinstance(event, Interaction):
            self.skipped["bad"] += isinstance(event, BadEventError)
            return None
        if self._erasures.covers(self._topic_id, partition, record.offset, event, sent):
            self.skipped["erased"] += 1
            return None
        if event.kind in IDENTITY_KINDS:
            return None
        at = _when(event)
        if not self._is_held or at < sent - DAY:
            self._latest[event.user_id] = max(at, self._latest.get(event.user_id, 0))
        elif at == sent:
            self._undated.add(id(event))
        return at, event

    def within_time(self, events: list[Interaction]) -> list[Interaction]:
        end = self.end
        for event in events:
            event.at = end if id(event) in self._undated else event.at
        return [event for event in events if self._era.present_since or _when(event) <= end]

    def end_with(self, publications: list[float]) -> float:
        """An article that is dated after this is under embargo."""
        if self._era.present_since:
            return self._wall
        past = sorted(at for at in publications if at <= self._wall - DAY * self._is_held)
        if end := self.end:
            return max([end, *(at for at in past if at <= end + ONE_CLIENTS_LEAD)])
        votes = {str(number): at for number, at in enumerate(past)}
        return Timekeeper().advance(Clock(), votes, self._wall, ARTICLES_LEAD).event_time

    @property
    def _is_held(self) -> bool:
        return bool(self._era.held_since and not self._era.present_since)


async def _under_accounts(control: Control, interactions: list[Interaction]) -> list[Interaction]:
    user_ids, accounts = list({event.user_id for event in interactions}), dict[str, str]()
    for first in range(0, len(user_ids), _LOOKED_UP_AT_ONCE):
        roster = (await StoredReaders.read(control.store, user_ids[first : first + _LOOKED_UP_AT_ONCE])).roster
        accounts |= {user_id: roster.account(user_id) for user_id in roster.identities}
    for event in interactions if accounts else ():
        event.user_id = accounts.get(event.user_id, event.user_id)
    return interactions


async def _current_articles(
    control: Control, skipped: Counter[str], most: int, interactions: list[Interaction]
) -> list[Article]:
    """Newest first: the latest `most` that may be seen, and any that are read. Records that wait in Kafka count too."""
    broker, store = control.broker, control.store
    waiting, topic_id = await lag(broker, store), (await broker.offsets(Topic.ARTICLES)).id
    read_ids, dates = {interaction.article_id for interaction in interactions}, dict[str, float]()
    async for part in scan_articles(store):
        dates |= {each.article.article_id: _when(each.article) for each in part}
    names = [*{*heapq.nlargest(most, dates, key=dates.__getitem__), *(read_ids & dates.keys())}]
    known: dict[str, StoredArticle] = {}
    for first in range(0, len(names), _LOOKED_UP_AT_ONCE):
        known |= (await StoredArticles.read_whole(store, store, names[first : first + _LOOKED_UP_AT_ONCE])).found

    for partition, offsets in waiting.items():
        if partition.topic is not Topic.ARTICLES:
            continue
        async for records in broker.read(partition, offsets.start, offsets.stop):
            events, times, _ = await control.inputs.decode(Topic.ARTICLES, records)
            updates = [each for each in zip(events, records, times, strict=True) if isinstance(each[0], Article)]
            skipped["bad"] += sum(isinstance(event, BadEventError) for event in events)
            unknown = {update.article_id for update, _, _ in updates} - known.keys()
            known |= (await StoredArticles.read_whole(store, store, unknown)).found
            for update, record, sent in updates:
                origin = Origin.of(topic_id, partition.number, record)
                known[update.article_id] = merge(known[update.article_id], update, origin, sent, sent)
            if len(known) > 2 * most + len(read_ids):
                for name in sorted(known.keys() - read_ids, key=lambda name: _when(known[name].article))[:-most]:
                    del known[name]
    usable = [each.article for each in known.values() if each.article.title and not each.article.withdrawn]
    return sorted(usable, key=lambda article: (_when(article), article.article_id), reverse=True)


def _when(event: Event) -> float:
    return time_of(event) or 0.0
