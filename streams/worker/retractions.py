"""Replaces every valid list on the topic that holds a hidden article, whatever else the worker has to do.

The lists that this worker remembers sending are replaced at once. A search of the topic then finds the others: those of
a worker that has gone, and those of readers who are no longer counted as active.
"""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Sequence, Set
from itertools import chain
from operator import itemgetter

import msgspec

from streams.worker.lists import ListMaker
from streams.worker.outbox import Outbox
from tidings.brokers.broker import Broker, Partition, Record
from tidings.brokers.settings import AnyTopic
from tidings.codecs.lists import articles_in
from tidings.engine import lookups
from tidings.engine.ranking.runner import SHELF_LIFE
from tidings.events import RankedList
from tidings.placements import streamed
from tidings.state.replica import Replica

SLICE = 2000
_SEARCHED_AT_ONCE = 50_000
_REST_AFTER_SEARCH = 3  # times as long as it took, so that traffic keeps most of the core
_decode = msgspec.json.Decoder(RankedList).decode


class Retractions:
    def __init__(self, replica: Replica, outbox: Outbox, lists: ListMaker) -> None:
        self._replica, self._outbox, self._lists = replica, outbox, lists
        self._waiting: deque[str] = deque()
        self._checked: object = None
        self._needs_search = asyncio.Event()

    @property
    def are_due(self) -> bool:
        return bool(self._waiting) or self._state() != self._checked

    async def step(self) -> None:
        if (state := self._state()) != self._checked:
            self._checked = state
            self._waiting.extendleft(reversed(self._replica.active.by_priority(self._holders(self._outbox.last_sent))))
            self._needs_search.set()
        if user_ids := {self._waiting.popleft(): None for _ in range(min(SLICE, len(self._waiting)))}:
            await self._lists.push(list(user_ids))

    async def search_topic(self, broker: Broker, owned: Set[int], partitions: int) -> None:
        """Newest first."""
        while await self._needs_search.wait():
            self._needs_search.clear()
            topics = [await self._outbox.topic(placement) for placement in streamed(self._replica.engine.placements)]
            spans = [span for topic in topics for span in await _spans(broker, topic, owned, partitions)]
            for _, partition, start, to in sorted(spans, key=itemgetter(0)):
                async for records in broker.read(partition, max(start, to - _SEARCHED_AT_ONCE), to):
                    started = time.monotonic()
                    self._waiting.extend(self._holders(self._unremembered(records)))
                    await asyncio.sleep((time.monotonic() - started) * _REST_AFTER_SEARCH)
                    while len(self._waiting) > SLICE:
                        await asyncio.sleep(0.01)

    def _state(self) -> object:
        return lookups.retractions(self._replica.engine)

    def _holders(self, lists: dict[str, tuple[str, ...]]) -> list[str]:
        """By the wall's time, since a replay that is being rebuilt has not reached its later articles yet."""
        hidden = lookups.hidden(self._replica.engine, list(set(chain.from_iterable(lists.values()))), time.time())
        return [user_id for user_id, articles in lists.items() if not hidden.isdisjoint(articles)] if hidden else []

    def _unremembered(self, records: Sequence[Record]) -> dict[str, tuple[str, ...]]:
        lists = {}
        for key, value in {record.key: record.value for record in records}.items():
            if key and value and key.decode(errors="replace") not in self._outbox.last_sent:
                with contextlib.suppress(msgspec.DecodeError):  # not ours
                    ranked = _decode(value)
                    lists[ranked.user_id] = tuple(articles_in(ranked.items))
        return lists


async def _spans(
    broker: Broker, topic: AnyTopic, owned: Set[int], partitions: int
) -> list[tuple[int, Partition, int, int]]:
    """The parts of our partitions that may hold valid lists: each one's distance back, and its bounds."""
    since, spans = int((time.time() - SHELF_LIFE) * 1000), []
    for number, end in enumerate((await broker.offsets(topic)).ends):
        partition = Partition(topic, number)
        if end and number % partitions in owned and (start := await broker.offset_at(partition, since)) is not None:
            spans += [(end - to, partition, start, to) for to in range(end, start, -_SEARCHED_AT_ONCE)]
    return spans
