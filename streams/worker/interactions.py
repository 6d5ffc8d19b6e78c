"""What the interaction agent does with a batch: update the readers, count, rank, send."""

import time
from bisect import bisect_left
from collections import Counter
from itertools import chain
from operator import attrgetter

from msgspec.structs import replace

from streams.worker import metrics
from streams.worker.batch import Batch, Run
from streams.worker.lists import ListMaker
from streams.worker.outbox import Outbox
from streams.worker.poison import find_poison
from streams.worker.timekeeping import Timekeeping
from streams.worker.watch import Watch
from tidings.codecs.lists import model_of
from tidings.engine.clock import Clock
from tidings.events import NOT_READS, Interaction
from tidings.state.active import REGULAR
from tidings.state.journal import Entry
from tidings.state.readers import StoredReaders
from tidings.state.replica import Replica

_USER_ID, _AT, _OFFSET = attrgetter("user_id"), attrgetter("at"), attrgetter("offset")


class InteractionSteps:
    def __init__(self, replica: Replica, outbox: Outbox, timekeeping: Timekeeping, watch: Watch) -> None:
        self._watch = watch
        self._replica, self._outbox, self._timekeeping = replica, outbox, timekeeping
        self._lists = ListMaker(replica, outbox)
        self._models_seen: set[str] = set()

    async def apply(self, batch: Batch[Interaction]) -> None:
        """Raises `ConflictError`, having changed nothing, if another process got in between."""
        replica, guard = self._replica, self._replica.guard
        to_count = [event for run in batch.runs for event in self._events_from(run, run.cursor.applied)]
        to_answer = to_count
        if any(run.cursor.sent != run.cursor.applied for run in batch.runs):
            to_answer = [event for run in batch.runs for event in self._events_from(run, run.cursor.sent)]
        clock = await self._advance_clock(batch, to_count)
        to_count.sort(key=_AT)
        answered = dict.fromkeys(map(_USER_ID, to_answer))
        user_ids = list(answered if to_answer is to_count else answered | dict.fromkeys(map(_USER_ID, to_count)))

        # 1. Read the readers' records.
        stored = await StoredReaders.read(replica, user_ids)

        # 2. Run the engine, which changes nothing yet.
        wall, engine, records = time.time(), replica.engine, stored.records
        now = clock.now(wall)
        try:
            readers, deltas = engine.observe(user_ids, records, to_count, now)
        except Exception:
            if not (poison := find_poison(to_count, lambda some: engine.observe(user_ids, records, some, now))):
                raise
            batch.reject(poison)
            return await self.apply(batch)

        if to_answer is to_count:
            self._watch.sample(to_count, deltas, user_ids, records)

        # 3. Write readers, deltas and offsets together, if nothing that they were made from has changed.
        stats = replace(batch.stats(wall), interactions=len(to_count), feedback=self._feedback(to_count))
        entry = Entry(
            clock, user_ids=list(answered), sender=self._outbox.id, is_rebuild=batch.is_rebuild, traffic=stats
        )
        entry.count(deltas)
        entry.standings = readers.first(len(answered)).history_lengths().clip(max=REGULAR).astype("u1").tobytes()
        version = await replica.commit(batch.advance_offsets() | guard | stored.replaced_by(readers), entry)
        metrics.record(stats)

        # 4. Send lists and dead letters, and await every confirmation. The caller then commits the Kafka offsets.
        batch.next_may_write.set()  # the lists are ranked before anything else gets a turn
        if unranked := await self._lists.answer(readers.first(len(answered)), version):
            batch.reject({id(event): unranked[event.user_id] for event in to_answer if event.user_id in unranked})
        await self._outbox.send_dead_letters(batch.rejected())
        return None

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

    def _feedback(self, interactions: list[Interaction]) -> dict[str, tuple[int, int]]:
        """Only for models that we know, since anyone can make up a `request_id`."""
        self._models_seen.add(self._replica.engine.model.id)
        counts = Counter((model_of(event.request_id), event.kind) for event in interactions if event.request_id)
        return {
            model: (
                counts[model, "impression"],
                sum(count for (of, kind), count in counts.items() if of == model and kind not in NOT_READS),
            )
            for model in {model for model, _ in counts} & self._models_seen
        }
