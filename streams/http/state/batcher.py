"""Requests that arrive together share one read of the store and one call of the engine."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from tidings.codecs.lists import ranked_lists
from tidings.engine.lookups import hidden
from tidings.engine.query import Query, Ranking
from tidings.engine.readers import Readers
from tidings.events import Interaction, RankedList
from tidings.state.readers import StoredReaders
from tidings.state.replica import Replica

_HEAVY_ITEMS, _EXPLAINED_ITEM = 2000, 20
_REST_AFTER_HEAVY, _LONGEST_REST = 0.5, 0.1


class ListRequest(NamedTuple):
    """A list by `query`, or the order of `candidates`, for a reader who has also just read `read`."""

    user_id: str  # empty for an anonymous visit
    query: Query
    read: tuple[str, ...] = ()
    candidates: list[str] | None = None

    @property
    def is_heavy(self) -> bool:
        items = (self.query.n or 0) if self.candidates is None else len(self.candidates)
        return items * (_EXPLAINED_ITEM if self.query.explain else 1) + len(self.query.exclude_ids) >= _HEAVY_ITEMS


_Waiting = tuple[ListRequest, asyncio.Future[RankedList]]


class Batcher:
    def __init__(self, replica: Replica, check_ready: Callable[[], None]) -> None:
        self._replica, self._check_ready = replica, check_ready
        self._heavy = asyncio.Lock()
        self._waiting: list[_Waiting] = []
        self._task: asyncio.Task[None] | None = None
        self._version = 0

    def ask(self, question: ListRequest) -> asyncio.Future[RankedList]:
        self._check_ready()
        answer: asyncio.Future[RankedList] = asyncio.get_running_loop().create_future()
        self._waiting.append((question, answer))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._answer_waiting())
        return answer

    @contextlib.asynccontextmanager
    async def heavy_turn(self) -> AsyncIterator[None]:
        """Heavy requests go one at a time, with a rest after each in which light ones have the process."""
        await self._heavy.acquire()
        started = time.monotonic()
        try:
            yield
        finally:
            rest = min((time.monotonic() - started) * _REST_AFTER_HEAVY, _LONGEST_REST)
            asyncio.get_running_loop().call_later(rest, self._heavy.release)

    async def _answer_waiting(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            try:
                records = (await StoredReaders.read(self._replica, [each.user_id for each, _ in batch])).records
                self._check_ready()
            except Exception as error:
                _fail(batch + self._waiting, error)  # those behind would only wait out a second timeout
                self._waiting = []
                return
            alike: defaultdict[object, list[int]] = defaultdict(list)
            for position, (question, _) in enumerate(batch):
                alike[position if question.read or question.candidates is not None else question.query].append(position)
            for positions in alike.values():
                group = [batch[position] for position in positions]
                try:
                    self._answer(group, [records[position] for position in positions])
                except Exception as error:
                    _fail(group, error)

    def _answer(self, group: list[_Waiting], records: list[bytes | None]) -> None:
        engine, now, (question, _) = self._replica.engine, self._replica.now(), group[0]
        user_ids = [each.user_id for each, _ in group]
        # A second apart, because a history keeps its order by time.
        reads = [Interaction(question.user_id, id_, at=now - ago) for ago, id_ in enumerate(reversed(question.read))]
        readers, _ = engine.observe(user_ids, records, reads[::-1], now)
        if question.candidates is None:
            rankings = engine.rank(readers, now, question.query)
        else:
            rankings = [self._order(readers, question.candidates, now, question.query)]
        self._version = max(self._version + 1, time.time_ns() // 1000)
        lists = ranked_lists(user_ids, rankings, engine.model.id, self._version, now)
        for (_, answer), ranked in zip(group, lists, strict=True):
            if not answer.done():
                answer.set_result(ranked)

    def _order(self, reader: Readers, candidates: list[str], now: float, query: Query) -> Ranking:
        engine = self._replica.engine
        left_out = hidden(engine, candidates, now)
        return engine.order(reader, [name for name in candidates if name not in left_out], now, query)


def _fail(waiting: list[_Waiting], error: Exception) -> None:
    for _, answer in waiting:
        if not answer.done():
            answer.set_exception(error)
