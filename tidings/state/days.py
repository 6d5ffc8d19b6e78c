"""The results by day. Recent days are counts in every replica; finished ones are figures in the control topic."""

import asyncio
import time
from collections.abc import AsyncIterator

from tidings.engine.settings import DAY, HOUR
from tidings.results.counts import Counts, day_of
from tidings.results.report import KEPT_DAYS, StoredDay, summarised
from tidings.state import layout
from tidings.state.control import Control
from tidings.state.journal import Entry
from tidings.state.replica import Replica
from tidings.state.tables import ControlTable
from tidings.stores.store import Change

DAYS = ControlTable(layout.DAYS, StoredDay)
OPEN_DAYS = 3  # an event that is later than this may go uncounted
_QUIET_SECONDS = HOUR  # before an old day's counts are let go, so that an import in parts counts whole


async def days_between(replica: Replica, since: str, until: str) -> AsyncIterator[StoredDay]:
    """Oldest first. A day that a rebuild could count only in part is given as it was stored."""
    since = max(since, _days_ago(replica, KEPT_DAYS))
    for day in sorted(day for day in {*replica.stored_days, *replica.counts.days} if since <= day <= until):
        await asyncio.sleep(0)  # a year at once would hold up lists for a second
        stored = (await DAYS.some(replica.store, [day])).get(day) if day in replica.stored_days else None
        if counts := replica.counts.days.get(day):
            yield _heavier(summarised(replica.engine, day, counts), stored)
        elif stored:
            yield stored


def is_closed(replica: Replica, day: str) -> bool:
    return day in replica.stored_days and day < _days_ago(replica, OPEN_DAYS)


class DayKeeper:
    """Stores each day when it ends and whenever late events change it, and deletes it after KEPT_DAYS."""

    def __init__(self, replica: Replica, control: Control) -> None:
        self._replica, self._control = replica, control
        self._stored_versions: dict[str, int] = {}

    async def step(self) -> None:
        replica, today, oldest = self._replica, _days_ago(self._replica, 0), _days_ago(self._replica, KEPT_DAYS)
        versions = {day: counts.version for day, counts in replica.counts.days.items() if day < today}
        changed = [day for day in versions if day >= oldest and versions[day] != self._stored_versions.get(day)]
        counted = {day: summarised(replica.engine, day, replica.counts.days[day]) for day in changed}
        stored = await DAYS.some(replica.store, changed) if changed else {}
        records = {day: each for day, each in counted.items() if day not in stored or each.weight > stored[day].weight}
        for each in records.values():
            each.shrink_to_fit()
        if ended := DAYS.records({**records, **dict.fromkeys(day for day in replica.stored_days if day < oldest)}):
            await self._control.write(ended)
        self._stored_versions = versions
        quiet, first_open = (time.time() - _QUIET_SECONDS) * 1e6, _days_ago(replica, OPEN_DAYS)
        if dropped := [
            day for day, version in versions.items() if day < oldest or (day < first_open and version < quiet)
        ]:
            await replica.commit(Change(), Entry(counts=Counts(dropped_days=dropped)))


def _heavier(counted: StoredDay, stored: StoredDay | None) -> StoredDay:
    return stored if stored and stored.weight >= counted.weight else counted


def _days_ago(replica: Replica, days: int) -> str:
    return day_of(replica.now() - days * DAY, replica.settings.site_time_zone)
