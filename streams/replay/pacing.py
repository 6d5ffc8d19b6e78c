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

    async def wait_for_room(self, topic: Topic, records: int) -> None:
        committed, deadline = None, 0.0
        while self.is_on and records and self._room[topic] < min(records, MOST_WAITING[topic]):
            _, starts, ends = await self._broker.offsets(topic)
            if committed != (committed := await self._broker.worker_offsets(topic)):
                deadline = time.monotonic() + _PATIENCE_SECONDS
            self._room[topic] = MOST_WAITING[topic] - sum(ends) + sum(map(max, starts, committed))
            self.is_on = time.monotonic() < deadline
            await asyncio.sleep(_POLL_SECONDS if self._room[topic] < records else 0)
        self._room[topic] -= records
