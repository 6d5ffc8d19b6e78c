"""What the interaction agent does with a batch: update the readers, count, rank, send."""

import time
from bisect import bisect_left
from collections import Counter
from operator import attrgetter

from msgspec.structs import replace

from streams.worker import metrics
from streams.worker.batch import Batch, Run
from streams.worker.outbox import Outbox
from streams.worker.poison import find_poison
from tidings.codecs.lists import model_of
from tidings.engine.clock import Timekeeper
from tidings.events import NOT_READS, Interaction
from tidings.state import layout
from tidings.state.layout import Entry
from tidings.state.replica import Replica
from tidings.stores.store import Change

_USER_ID, _AT, _OFFSET = attrgetter("user_id"), attrgetter("at"), attrgetter("offset")


class InteractionSteps:
    def __init__(self, replica: Replica, outbox: Outbox, timekeeper: Timekeeper) -> None:
        self._replica, self._outbox, self._timekeeper = replica, outbox, timekeeper
        self._models_seen: set[str] = set()

    async def apply(self, batch: Batch[Interaction]) -> None:
        """Raises `ConflictError`, having changed nothing, if another process got in between."""
        replica, guard = self._replica, self._replica.guard
        to_count = [event for run in batch.runs for event in self._events_from(run, run.cursor.applied)]
        to_answer = to_count
        if any(run.cursor.sent != run.cursor.applied for run in batch.runs):
            to_answer = [event for run in batch.runs for event in self._events_from(run, run.cursor.sent)]
        to_count.sort(key=_AT)
        answered = dict.fromkeys(map(_USER_ID, to_answer))
        user_ids = list(answered if to_answer is to_count else answered | dict.fromkeys(map(_USER_ID, to_count)))

        # 1. Read the readers' records.
        keys = layout.reader_keys(user_ids)
        values, head, _ = await replica.read(layout.READERS, keys)

        # 2. Run the engine, which changes nothing yet.
        wall, engine, records = time.time(), replica.engine, layout.without_tokens(values)
        times = list(map(_AT, to_count))
        clock = self._timekeeper.advance(replica.clock, times, wall, of_articles=False, sent=batch.sent_at(wall))
        now = clock.now(wall)
        try:
            readers, deltas = engine.observe(user_ids, records, to_count, now)
        except Exception:
            if not (poison := find_poison(to_count, lambda some: engine.observe(user_ids, records, some, now))):
                raise
            batch.reject(poison)
            return await self.apply(batch)

        # 3. Write readers, deltas and positions together, if nothing that they were made from has changed.
        token = layout.new_token()
        tokens = dict(zip(keys, layout.tokens_of(values), strict=True))
        written = dict(zip(keys, [token + record for record in readers.records()], strict=True))
        change = Change(
            expect={**batch.expected_positions(), layout.META: guard, layout.READERS: tokens},
            write={**batch.new_positions(), layout.READERS: written},
            read_at={layout.READERS: head},
        )
        traffic = replace(batch.traffic(wall), interactions=len(to_count), feedback=self._feedback(to_count))
        entry = Entry(clock, deltas=deltas.tobytes(), user_ids=list(answered), traffic=traffic)
        version = await replica.commit(change, replace(entry, sender=self._outbox.id, is_rebuild=batch.is_rebuild))
        self._timekeeper.remember(times)
        metrics.record(traffic)

        # 4. Send lists and dead letters, and await every confirmation. The caller then commits the Kafka offsets.
        batch.next_may_write.set()  # the lists are ranked before anything else gets a turn
        if unranked := await self._outbox.send_lists(readers.first(len(answered)), version):
            batch.reject({id(event): unranked[event.user_id] for event in to_answer if event.user_id in unranked})
        await self._outbox.send_dead_letters(batch.rejected())
        return None

    def _events_from(self, run: Run[Interaction], offset: int) -> list[Interaction]:
        start, cursor = bisect_left(run.records, offset, key=_OFFSET), run.cursor
        partition = cursor.topic_id, cursor.partition.number
        if offset >= self._replica.erased_until.get(partition, 0):
            return [event for event in run.events[start:] if isinstance(event, Interaction)]
        valid = [(record.offset, event) for record, event in list(run)[start:] if isinstance(event, Interaction)]
        erasures = map(self._replica.erased.get, layout.reader_keys([event.user_id for _, event in valid]))
        kept = []
        for (at, event), erasure in zip(valid, erasures, strict=True):
            if not (erasure and erasure.covers(*partition, at)):
                kept.append(event)
            elif cursor.sent <= at < cursor.applied:  # a dead worker's list may have come after the tombstone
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
