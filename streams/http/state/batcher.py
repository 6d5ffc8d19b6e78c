"""Requests that arrive together share one read of the store and one call of the engine."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import NamedTuple

from tidings.codecs.lists import ranked_lists
from tidings.engine import placing
from tidings.engine.engine import Engine
from tidings.engine.identities import Roster
from tidings.engine.lookups import hidden
from tidings.engine.query import Query, Ranking
from tidings.engine.readers import Readers
from tidings.events import RankedList
from tidings.playground import is_playground
from tidings.state.readers import StoredReaders
from tidings.state.replica import Replica

_HEAVY_ITEMS, _EXPLAINED_ITEM = 2000, 20
_REST_AFTER_HEAVY, _LONGEST_REST = 0.5, 0.1


Answer = tuple[RankedList, Query]
"""A list, and what it answers, with its placement and variant worked in."""


class ListRequest(NamedTuple):
    """The lists of one page, or the order of `candidates`, for a reader who has also just read `read`."""

    user_id: str  # empty for an anonymous visit
    boxes: tuple[Query, ...]
    read: tuple[str, ...] = ()
    candidates: list[str] | None = None

    def is_heavy(self, engine: Engine) -> bool:
        first, placements = self.boxes[0], engine.placements
        lengths = (box.n or getattr(placements.get(box.placement or ""), "n", 0) or 0 for box in self.boxes)
        items = sum(lengths) if self.candidates is None else len(self.candidates)
        return items * (_EXPLAINED_ITEM if first.explain else 1) + len(first.exclude_ids) >= _HEAVY_ITEMS


_Waiting = tuple[ListRequest, asyncio.Future[list[Answer]]]


class Batcher:
    def __init__(self, replica: Replica, check_ready: Callable[[], None]) -> None:
        self._replica, self._check_ready = replica, check_ready
        self._heavy = asyncio.Lock()
        self._waiting: list[_Waiting] = []
        self._task: asyncio.Task[None] | None = None
        self._version = 0

    def ask(self, question: ListRequest) -> asyncio.Future[list[Answer]]:
        self._check_ready()
        if is_playground(question.user_id):
            question = question._replace(boxes=tuple(replace(box, sees_playground=True) for box in question.boxes))
        answer: asyncio.Future[list[Answer]] = asyncio.get_running_loop().create_future()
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
                roster = (await StoredReaders.read(self._replica, [each.user_id for each, _ in batch])).roster
                self._check_ready()
            except Exception as error:
                _fail(batch + self._waiting, error)  # those behind would only wait out a second timeout
                self._waiting = []
                return
            alike: defaultdict[object, list[int]] = defaultdict(list)
            for position, (question, _) in enumerate(batch):
                is_alone = question.read or question.candidates is not None or len(question.boxes) > 1
                alike[position if is_alone else question.boxes].append(position)
            for positions in alike.values():
                group = [batch[position] for position in positions]
                try:
                    self._answer(group, roster)
                except Exception as error:
                    _fail(group, error)

    def _answer(self, group: list[_Waiting], roster: Roster) -> None:
        engine, now, (question, _) = self._replica.engine, self._replica.now(), group[0]
        user_ids, boxes = [each.user_id for each, _ in group], question.boxes
        readers = engine.current(roster.readers(user_ids), now, question.read)
        if question.candidates is not None:
            by_box = [[self._order(readers, question.candidates, now, boxes[0])]]
        elif len(boxes) > 1:
            by_box = [[ranking] for ranking in placing.page(engine, readers, now, boxes)]
        else:
            by_box = [placing.lists(engine, readers, now, boxes[0])]
        lists = []
        for rankings in by_box:
            self._version = max(self._version + 1, time.time_ns() // 1000)
            made = ranked_lists(user_ids, rankings, engine.model.id, self._version, now)
            lists.append([(each, ranking.query) for each, ranking in zip(made, rankings, strict=True)])
        for (_, answer), *ranked in zip(group, *lists, strict=True):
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
