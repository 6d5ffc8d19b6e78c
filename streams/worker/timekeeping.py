"""Moves the namespace's clock with a batch's events, but never so that one of them destroys history."""

import logging
import time
from collections.abc import Iterable

from tidings.brokers.settings import Topic
from tidings.engine.clock import ARTICLES_LEAD, NEAR_WALL, ONE_CLIENTS_LEAD, Clock, Timekeeper
from tidings.engine.settings import DAY
from tidings.state.clock import HELD_BACK, hold_back, move_to_present
from tidings.state.control import Control
from tidings.state.replica import Replica

Dating = tuple[str, float, float]
"""An event's client, its time, and when it was sent."""
log = logging.getLogger(__name__)


class Timekeeping:
    def __init__(self, replica: Replica, control: Control) -> None:
        self._replica, self._control, self._timekeeper = replica, control, Timekeeper()
        self._has_readers = False
        self._ahead: dict[str, float] = {}  # of the last few articles, those that are dated after the clock

    async def start(self) -> None:
        self._timekeeper.forget()
        self._has_readers = any((await self._control.broker.offsets(Topic.INTERACTIONS)).ends)
        if self._replica.clock.is_live and not self._replica.era.present_since:
            await self._move_to_present()
        elif not self._replica.clock.is_live and self._replica.era.held_since:
            log.warning(HELD_BACK)

    async def advance_by_articles(self, datings: list[Dating]) -> Clock:
        """Where there are readers, the publishing system is one client, whatever it sends."""
        replica = self._replica
        if replica.clock.is_live or not (self._has_readers or replica.engine.catalogue.reads_since(0)):
            # With no reads to lose, today's stories are live traffic, even if they are dated some hours back.
            return await self.advance(
                (name, max(at, sent) if at > sent - DAY else at, sent) for name, at, sent in datings
            )
        if not replica.clock.event_time:  # its first dates count only as far as the earliest, until a reader agrees
            datings = sorted(datings, key=lambda dating: dating[1])[:1]
        now = replica.now()
        self._ahead = {
            name: at for name, at in [*self._ahead.items(), *(each[:2] for each in datings)][-8:] if at > now
        }
        lead = ONE_CLIENTS_LEAD if len(self._ahead) > 1 else ARTICLES_LEAD
        return await self.advance([("", at, sent) for _, at, sent in datings], lead)

    async def advance(self, datings: Iterable[Dating], lead: float = ONE_CLIENTS_LEAD) -> Clock:
        """The clock to store with these events. If it makes a decision, the batch's write conflicts and is redone."""
        replica, latest, latest_recent, is_live = self._replica, dict[str, float](), dict[str, float](), False
        for client, at, sent in () if replica.clock.is_live else datings:
            if at < sent - DAY:
                latest[client] = max(at, latest.get(client, 0))
            elif at < sent + NEAR_WALL:
                latest_recent[client] = max(at, latest_recent.get(client, 0))
                is_live |= at > sent - NEAR_WALL
        if latest_recent and self._would_drop_most_reads():
            latest_recent = {}
            if not replica.era.held_since:
                log.warning(HELD_BACK)
                await hold_back(self._control)
                await replica.catch_up()
        elif is_live:
            await self._move_to_present()
        wall = time.time()
        if replica.clock.is_live:
            return Clock(wall, wall)
        return self._timekeeper.advance(replica.clock, latest | latest_recent, wall, lead)

    def _would_drop_most_reads(self) -> bool:
        replica = self._replica
        catalogue, retention = replica.engine.catalogue, replica.settings.retention
        if not (stored := catalogue.reads_since(replica.now() - retention)):
            return bool(replica.era.held_since)  # a rebuild has yet to reach them
        return 2 * catalogue.reads_since(time.time() - retention) <= stored

    async def _move_to_present(self) -> None:
        await move_to_present(self._control)
        await self._replica.catch_up()
