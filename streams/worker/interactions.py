"""What the interaction agent does with a batch: update the readers, count, rank, send."""

import time
from bisect import bisect_left
from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, Self

from msgspec.structs import replace

from streams.worker import metrics
from streams.worker.batch import Batch, Run
from streams.worker.lists import ListMaker
from streams.worker.outbox import Outbox
from streams.worker.poison import find_poison
from streams.worker.results import count_results
from streams.worker.timekeeping import Timekeeping
from streams.worker.watch import Watch
from tidings.brokers.broker import Broker
from tidings.engine.clock import Clock
from tidings.engine.identities import Roster, ids_in
from tidings.events import IDENTITY_KINDS, Interaction
from tidings.state.active import REGULAR
from tidings.state.identities import log_identities, try_identities
from tidings.state.journal import Entry
from tidings.state.readers import StoredReaders
from tidings.state.replica import Replica

_USER_ID, _AT, _OFFSET = attrgetter("user_id"), attrgetter("at"), attrgetter("offset")


class _Work(NamedTuple):
    to_count: list[Interaction]
    said: list[Interaction]  # merges and preferences, to apply in this order
    to_answer: list[Interaction]
    answered: dict[str, None]  # their readers
    to_log: list[Interaction]  # the merges and preferences that may not be in the changelog
    is_fresh: bool  # whether just the events that are counted are answered

    @classmethod
    def of(cls, unapplied: list[Interaction], to_answer: list[Interaction]) -> Self:
        said, is_fresh = sorted(_about_identity(unapplied), key=_AT), unapplied is to_answer
        to_count = [event for event in unapplied if event.kind not in IDENTITY_KINDS] if said else unapplied.copy()
        to_log = said if is_fresh else said + _about_identity(to_answer)
        return cls(to_count, said, to_answer, dict.fromkeys(map(_USER_ID, to_answer)), to_log, is_fresh)

    def user_ids(self) -> Iterable[str]:
        return chain(self.answered, () if self.is_fresh else map(_USER_ID, self.to_count), ids_in(self.said))


class InteractionSteps:
    def __init__(
        self, replica: Replica, outbox: Outbox, timekeeping: Timekeeping, watch: Watch, broker: Broker
    ) -> None:
        self._watch, self._broker = watch, broker
        self._replica, self._outbox, self._timekeeping = replica, outbox, timekeeping
        self._lists = ListMaker(replica, outbox)

    async def apply(self, batch: Batch[Interaction]) -> None:
        """Raises `ConflictError`, having changed nothing, if another process got in between."""
        replica, guard = self._replica, self._replica.guard
        work = _Work.of(*self._to_count_and_to_answer(batch))
        clock = await self._advance_clock(batch, work.to_count)
        work.to_count.sort(key=_AT)

        # 1. Read the readers' records.
        stored = await StoredReaders.read(replica, work.user_ids(), with_other_ids=bool(work.said))

        # 2. Merge readers, count results and run the engine, none of which changes the store yet.
        roster = stored.roster
        if work.said and (poison := find_poison(work.said, try_identities)):
            batch.reject(poison)
            return await self.apply(batch)
        batch.reject({id(event): cause for event in work.said if (cause := roster.apply(event))}, still_apply=True)
        counts, ledgers = await count_results(replica, roster, work.to_count, work.said, batch.is_rebuild)
        wall, engine = time.time(), replica.engine
        now = clock.now(wall)
        try:
            accounts, deltas = engine.observe(roster, work.to_count, now)
        except Exception:
            if not (poison := find_poison(work.to_count, lambda some: engine.observe(roster, some, now))):
                raise
            batch.reject(poison)
            return await self.apply(batch)
        if work.is_fresh:
            self._watch.sample(work.to_count, deltas, roster)
        roster.keep(accounts)
        is_current = work.is_fresh and not work.said  # or some of their memberships have not been counted
        readers = roster.readers(self._with_other_ids(work.answered, roster), engine.model.id if is_current else "")

        # 3. Write readers, counts and offsets together, if nothing that they were made from has changed.
        stats = replace(batch.stats(wall), interactions=len(work.to_count) + len(work.said))
        entry = Entry(
            clock, user_ids=list(readers.user_ids), sender=self._outbox.id, is_rebuild=batch.is_rebuild, traffic=stats
        )
        entry.count(deltas)
        entry.counts = counts
        entry.standings = readers.history_lengths().clip(max=REGULAR).astype("u1").tobytes()
        version = await replica.commit(batch.advance_offsets() | guard | stored.written() | ledgers, entry)
        metrics.record(stats, counts)

        # 4. Send lists, identities and dead letters, and await each confirmation. The caller then commits the offsets.
        batch.next_may_write.set()  # the lists are ranked before anything else gets a turn
        if unranked := await self._lists.answer(readers, version):
            batch.reject({id(event): unranked[event.user_id] for event in work.to_answer if event.user_id in unranked})
        await log_identities(self._broker, replica.store, ids_in(work.to_log))
        await self._outbox.send_dead_letters(batch.rejected())
        return None

    def _to_count_and_to_answer(self, batch: Batch[Interaction]) -> tuple[list[Interaction], list[Interaction]]:
        """One and the same list, except after a failure or in a rebuild."""
        to_count = [event for run in batch.runs for event in self._events_from(run, run.cursor.applied)]
        if all(run.cursor.sent == run.cursor.applied for run in batch.runs):
            return to_count, to_count
        return to_count, [event for run in batch.runs for event in self._events_from(run, run.cursor.sent)]

    def _with_other_ids(self, user_ids: dict[str, None], roster: Roster) -> list[str]:
        """A merged reader's list also goes out under their account, and under their other ids that are in use."""
        families = (
            [roster.ids(user_id) for user_id in user_ids if user_id in roster.identities] if roster.identities else []
        )
        active = self._replica.active
        return list(user_ids | {name: None for ids in families for name in ids if name == ids[0] or name in active})

    async def _advance_clock(self, batch: Batch[Interaction], events: list[Interaction]) -> Clock:
        """In a namespace that stays in its own time, each undated event is replaced by one that has that time."""
        if self._replica.clock.is_live:
            return await self._timekeeping.advance(())
        sent = {id(event): at for run in batch.runs for event, at in zip(run.events, run.sent, strict=True)}
        sent_times = [sent[id(event)] for event in events]
        clock = await self._timekeeping.advance(zip(map(_USER_ID, events), map(_AT, events), sent_times, strict=True))
        if not clock.is_live:
            now = clock.now(time.time())
            events[:] = [
                replace(each, at=now) if each.at == at else each for each, at in zip(events, sent_times, strict=True)
            ]
        return clock

    def _events_from(self, run: Run[Interaction], offset: int) -> list[Interaction]:
        start, cursor = bisect_left(run.records, offset, key=_OFFSET), run.cursor
        erasures, partition = self._replica.erasures, (cursor.topic_id, cursor.partition.number)
        events = [event for event in run.events[start:] if isinstance(event, Interaction)]
        if not erasures.may_cover(*partition, offset, chain(map(_AT, events), run.sent)):
            return events
        kept = []
        for (record, event), sent in list(zip(run, run.sent, strict=True))[start:]:
            if not isinstance(event, Interaction):
                continue
            if not erasures.covers(*partition, record.offset, event, sent):
                kept.append(event)
            elif (
                cursor.sent <= record.offset < cursor.applied
            ):  # a dead worker's list may have come after the tombstone
                self._outbox.owed.add(event.user_id)
        return kept


def _about_identity(events: list[Interaction]) -> list[Interaction]:
    return [event for event in events if event.kind in IDENTITY_KINDS]
