"""Reading a topic backwards, so that the work depends on the window and not on what Kafka retains."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Generic, TypeVar

from tidings.brokers.broker import Broker, Partition, Record, TopicOffsets
from tidings.brokers.settings import Topic

T = TypeVar("T")
Parser = Callable[[int, Record], tuple[float, T] | None]
"""From a partition's number and a record to its time and its event, or None to pass it over."""

_STEPS = 8  # for each partition, if they share a full window evenly
_LEAST_STEP, _LONGEST_STEP = 100, 50_000
_RECORDS_PER_EVENT = 3  # a flood of bad records must not make us read the whole topic


@dataclass
class _Cursor:
    number: int
    start: int
    position: int
    typical: float = math.inf
    """The median time of the events last read, which one wrong time does not move."""
    latest: float = math.inf


@dataclass
class Tail(Generic[T]):
    """The end of a topic. `begin` reads a step of every partition, and `extend` goes further back."""

    broker: Broker
    topic: Topic
    extent: TopicOffsets
    parse: Parser[T]
    most: int
    found: list[tuple[float, T]] = field(default_factory=list)

    def __post_init__(self) -> None:
        _, starts, ends = self.extent
        self._cursors = [_Cursor(number, start, ends[number]) for number, start in enumerate(starts)]
        self._step = min(max(self.most // (_STEPS * len(ends)), _LEAST_STEP), _LONGEST_STEP)
        self._records_left = _RECORDS_PER_EVENT * max(self.most, self._step * len(ends))

    async def begin(self) -> None:
        for cursor in self._cursors:
            await self._step_back(cursor)

    async def extend(self, since: float, least: int = 0) -> None:
        """Until it reaches `since` and has `least` events, or is full. The partition least far back goes next."""
        while self._records_left > 0:
            is_short = len(self.found) < least
            unread = [
                each for each in self._cursors if each.position > each.start and (is_short or each.latest >= since)
            ]
            if not unread:
                break
            cursor = max(unread, key=lambda each: each.typical)
            if len(self.found) >= self.most:
                self._trim()
                if cursor.typical <= self.found[0][0]:  # what it has left is older than all that we keep
                    break
            await self._step_back(cursor)
        self._trim()

    def _trim(self) -> None:
        self.found.sort(key=itemgetter(0))
        del self.found[: -self.most]

    async def _step_back(self, cursor: _Cursor) -> None:
        start, step = max(cursor.start, cursor.position - self._step), list[tuple[float, T]]()
        async for records in self.broker.read(Partition(self.topic, cursor.number), start, cursor.position):
            step += filter(None, (self.parse(cursor.number, record) for record in records))
        self._records_left -= cursor.position - start
        cursor.position = start
        if times := sorted(map(itemgetter(0), step)):
            cursor.typical, cursor.latest = times[len(times) // 2], times[-1]
        self.found[:0] = step
