"""Keeps an import from getting far ahead of the workers, since live events would have to wait behind it."""

import asyncio
import time

from tidings.brokers.broker import INPUTS, Broker
from tidings.brokers.settings import Topic

MOST_WAITING = {Topic.ARTICLES: 1500, Topic.INTERACTIONS: 8000}
_PATIENCE_SECONDS = 10  # workers that have not moved for this long are not running, or have other trouble
_POLL_SECONDS = 0.05


class Pacing:
    def __init__(self, broker: Broker, is_live: bool) -> None:
        self._broker, self.is_on = broker, is_live
        self._room = dict.fromkeys(INPUTS, 0)
        self._progress: dict[Topic, tuple[list[int], float]] = {}  # the workers' offsets, and when they were new

    async def wait_for_room(self, topic: Topic, records: int) -> None:
        while self.is_on and records and self._room[topic] < min(records, MOST_WAITING[topic]):
            (_, starts, ends), committed = await self._broker.offsets(topic), await self._broker.worker_offsets(topic)
            waiting = sum(ends) - sum(map(max, starts, committed))
            if topic not in self._progress or committed != self._progress[topic][0]:
                self._progress[topic] = committed, time.monotonic()
            is_stalled = time.monotonic() > self._progress[topic][1] + _PATIENCE_SECONDS
            self._room[topic] = MOST_WAITING[topic] - (0 if is_stalled else waiting)
            await asyncio.sleep(_POLL_SECONDS if self._room[topic] < records else 0)
        self._room[topic] -= records
