"""Cuts a worker's partitions into batches, in the order in which their events happened.

In a replay or a rebuild, interactions would drain long before the articles that they name were embedded. So a partition
with a backlog holds the others back; a drained one never does.
"""

import logging
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from typing import Any

from streams.worker.batch import Batch, Cursor, Run
from streams.worker.poison import blame
from tidings.brokers.broker import Assignment, Partition, Record, Subscription
from tidings.brokers.settings import Topic
from tidings.codecs.records import article_in, interaction_in, sent_at
from tidings.engine.clock import NEAR_WALL
from tidings.errors import BadEventError
from tidings.events import Article, Interaction
from tidings.state.offsets import StoredOffset, note_loss, read_offsets
from tidings.stores.store import Store

ARTICLES_PER_BATCH = 64
PATIENCE = 1.0  # the longest that live events wait for a backlog, or any wait for a silent partition
log = logging.getLogger(__name__)


class _Queue:
    """One partition's records that are fetched and decoded, but not yet in a batch."""

    def __init__(self, cursor: Cursor, room: int) -> None:
        self.cursor, self.room = cursor, room
        self.records: list[Record] = []
        self.events: list[Any] = []
        self.times: list[float] = []  # never falling, so that one wrong time holds nothing up
        self.unfetched = 0
        self.moved_at = time.monotonic()
        is_articles = cursor.partition.topic is Topic.ARTICLES
        self._event_in: Callable[[Record, float], Article | Interaction] = article_in if is_articles else interaction_in

    def extend(self, records: Sequence[Record]) -> None:
        if not self.records:
            self.moved_at = time.monotonic()
        wall, times = time.time(), self.times
        for record in records:
            sent = sent_at(record, wall)
            try:
                event = self._event_in(record, sent)
            except Exception as error:
                self.events.append(BadEventError(str(error) if isinstance(error, BadEventError) else blame(error)))
                times.append(sent)
            else:
                self.events.append(event)
                happened = event.at if isinstance(event, Interaction) else event.published_at
                times.append(happened if happened and happened < sent else sent)
        self.records += records
        self.times = times if times == sorted(times) else list(accumulate(reversed(times), min))[::-1]

    def watermark(self) -> float:
        """No event still to come from here is earlier than this."""
        if not self.unfetched or (not self.times and time.monotonic() - self.moved_at > PATIENCE):
            return float("inf")
        return self.times[-1] if self.times else float("-inf")

    def take(self, until: float, most: int) -> Run[Any] | None:
        is_live = self.times and self.times[0] > time.time() - NEAR_WALL
        is_overdue = is_live and time.monotonic() - self.moved_at > PATIENCE
        if not (count := min(most, len(self.times) if is_overdue else bisect_right(self.times, until))):
            return None
        run = Run(self.cursor, self.records[:count], self.events[:count], self.unfetched + len(self.times) - count)
        del self.records[:count], self.events[:count], self.times[:count]
        self.moved_at = time.monotonic()
        return run


class Feed:
    def __init__(self, subscription: Subscription, cursors: Sequence[Cursor], batch_size: int) -> None:
        self._subscription, self.cursors = subscription, cursors
        self._sizes = {Topic.ARTICLES: ARTICLES_PER_BATCH, Topic.INTERACTIONS: batch_size}
        self._queues = {cursor.partition: _Queue(cursor, self._sizes[cursor.partition.topic]) for cursor in cursors}
        for cursor in cursors:
            subscription.seek(cursor.partition, min(cursor.applied, cursor.sent))

    @property
    def is_rebuilding(self) -> bool:
        """Whether the store lacks records that have had their lists. A transaction's marker is never fetched."""
        queues = self._queues.values()
        return any(each.cursor.applied < each.cursor.sent and (each.records or each.unfetched) for each in queues)

    @property
    def lag(self) -> int:
        return sum(queue.unfetched + len(queue.records) for queue in self._queues.values())

    async def next(self, wait: float) -> tuple[Batch[Article], Batch[Interaction]]:
        """Either may have no runs. The articles are to be applied first."""
        queues = self._queues.values()
        known = min((queue.watermark() for queue in queues), default=0.0)
        can_go_on = any(queue.times and queue.times[0] <= known for queue in queues)
        hungry = {partition for partition, queue in self._queues.items() if len(queue.records) <= 2 * queue.room}
        for partition, records in (await self._subscription.fetch(hungry, 0 if can_go_on else wait)).items():
            self._queues[partition].extend(records)
        for partition, queue in self._queues.items():
            was_drained, queue.unfetched = not queue.unfetched, await self._subscription.unfetched(partition)
            if was_drained and not queue.records:
                queue.moved_at = time.monotonic()

        until, runs = self._until(), dict[Topic, list[Run[Any]]]()
        for topic, size in self._sizes.items():
            waiting = [queue for partition, queue in self._queues.items() if partition.topic is topic and queue.times]
            runs[topic], room = [], size
            for queue in sorted(waiting, key=lambda queue: queue.moved_at):
                if run := queue.take(until, room):
                    runs[topic].append(run)
                    room -= len(run.records)
        return Batch(runs[Topic.ARTICLES]), Batch(runs[Topic.INTERACTIONS])

    def _until(self) -> float:
        until = min((queue.watermark() for queue in self._queues.values()), default=0.0)
        for topic, size in self._sizes.items():
            waiting = [queue.times for partition, queue in self._queues.items() if partition.topic is topic]
            if sum(map(len, waiting)) > size:
                until = min(until, sorted(chain.from_iterable(times[:size] for times in waiting))[size - 1])
        return until


async def resume(subscription: Subscription, store: Store) -> list[Cursor]:
    """Claim partitions, and find where each stands between Kafka's committed offset and the store's applied one."""
    before = await read_offsets(store)
    claims = await subscription.claim()
    after = await read_offsets(store)
    cursors = []
    for partition, claim in claims.items():
        name, stored = partition.name, after.get(partition)
        cursor = _cursor(partition, claim, stored)
        if cursor.applied > claim.end and stored == before.get(partition):  # and so is no newer than that end
            log.error("Kafka has lost records of %s that Redis has; going on from its end", name)
            cursor = Cursor(partition, claim.topic_id, claim.end, claim.end, stored)
        if (lost := claim.start - cursor.applied) > 0:
            log.error("Kafka no longer retains %s records of %s that Redis lacks; they cannot be rebuilt", lost, name)
            await note_loss(store, partition, lost)
        cursor.applied, cursor.sent = max(cursor.applied, claim.start), max(cursor.sent, claim.start)
        cursors.append(cursor)
    return cursors


def _cursor(partition: Partition, claim: Assignment, stored: StoredOffset | None) -> Cursor:
    committed = claim.committed if claim.committed is not None and claim.committed <= claim.end else 0
    if stored is None:
        return Cursor(partition, claim.topic_id, 0, committed, stored)
    if (offset := stored.offset).topic_id != claim.topic_id:
        log.warning("%s was created again; what it held before is in Redis, but cannot be rebuilt", partition.name)
        return Cursor(partition, claim.topic_id, 0, 0, stored)
    return Cursor(partition, claim.topic_id, offset.applied, max(offset.sent, committed), stored, dict(offset.refused))
