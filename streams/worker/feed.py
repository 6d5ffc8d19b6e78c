"""Cuts a worker's partitions into batches, in the order in which their events happened.

In a replay or a rebuild, interactions would drain long before the articles that they name were embedded. So a partition
with a backlog holds the others back; a drained one never does. Live traffic is held back for a moment at most.
"""

import logging
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from typing import Any

from streams.worker import metrics
from streams.worker.batch import Batch, Cursor, Run
from tidings.brokers.broker import Partition, Record, Subscription
from tidings.brokers.settings import AnyTopic, Topic
from tidings.codecs.codec import Decoded
from tidings.engine.clock import NEAR_WALL
from tidings.errors import TidingsError
from tidings.events import Article, Interaction
from tidings.state.inputs import Inputs

ARTICLES_PER_BATCH = 64  # in a replay, where each is embedded before the reads that follow it
LIVE_ARTICLES_PER_BATCH = 128  # behind an import, a click waits for about four batches
LIVE_PATIENCE = 0.1  # the longest that live events wait for another partition's backlog
PATIENCE = 1.0  # the longest that any wait for a silent partition
RETRY_SECONDS = 1.0  # for a source that cannot be decoded
log = logging.getLogger(__name__)


class _Queue:
    """One partition's records that are fetched and decoded, but not yet in a batch."""

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.records: list[Record] = []
        self.events: list[Any] = []
        self.times: list[float] = []  # never falling, so that one wrong time holds nothing up
        self.sent: list[float] = []
        self.unfetched = 0
        self.moved_at = time.monotonic()
        self.paused_until = 0.0

    def extend(self, records: Sequence[Record], decoded: Decoded) -> None:
        if not self.records:
            self.moved_at = time.monotonic()
        times = self.times
        for event, sent in zip(decoded.events, decoded.sent, strict=True):
            happened = event.at if type(event) is Interaction else event.published_at if type(event) is Article else 0
            times.append(happened if happened and happened < sent else sent)
        self.records += records
        self.events += decoded.events
        self.sent += decoded.sent
        metrics.report_dropped(decoded.dropped)
        self.times = times if times == sorted(times) else list(accumulate(reversed(times), min))[::-1]

    def watermark(self) -> float:
        """No event still to come from here is earlier than this."""
        if not self.unfetched or (not self.times and time.monotonic() - self.moved_at > PATIENCE):
            return float("inf")
        return self.times[-1] if self.times else float("-inf")

    def take(self, until: float, most: int, is_present: bool) -> Run[Any] | None:
        is_live = is_present or self.times[-1] > time.time() - NEAR_WALL
        is_overdue = is_live and time.monotonic() - self.moved_at > LIVE_PATIENCE
        # The changelog has restored these already, and servers wait until they are checked.
        is_known = (
            is_present and self.cursor.partition.topic is Topic.ARTICLES and self.cursor.applied < self.cursor.sent
        )
        if not (count := min(most, len(self.times) if is_overdue or is_known else bisect_right(self.times, until))):
            return None
        lag = self.unfetched + len(self.times) - count
        run = Run(self.cursor, self.records[:count], self.events[:count], self.sent[:count], lag)
        del self.records[:count], self.events[:count], self.sent[:count], self.times[:count]
        self.moved_at = time.monotonic()
        return run


class Feed:
    def __init__(
        self,
        subscription: Subscription,
        inputs: Inputs,
        cursors: Sequence[Cursor],
        batch_size: int,
        is_present: Callable[[], bool],
    ) -> None:
        self._inputs, self._is_present = inputs, is_present
        self._subscription, self.cursors = subscription, cursors
        self._sizes: dict[AnyTopic, int] = {Topic.ARTICLES: ARTICLES_PER_BATCH, Topic.INTERACTIONS: batch_size}
        self._queues = {cursor.partition: _Queue(cursor) for cursor in cursors}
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

    def drained(self) -> list[Cursor]:
        return [queue.cursor for queue in self._queues.values() if not (queue.records or queue.unfetched)]

    async def next(self, wait: float) -> tuple[Batch[Article], Batch[Interaction]]:
        """Either may have no runs. The articles are to be applied first."""
        queues, is_present = self._queues.values(), self._is_present()
        self._sizes[Topic.ARTICLES] = LIVE_ARTICLES_PER_BATCH if is_present else ARTICLES_PER_BATCH
        known = min((queue.watermark() for queue in queues), default=0.0)
        can_go_on = any(queue.times and queue.times[0] <= known for queue in queues)
        now = time.monotonic()
        hungry = {
            partition
            for partition, queue in self._queues.items()
            if len(queue.records) <= 2 * self._sizes[partition.topic] and queue.paused_until <= now
        }
        fetched = await self._subscription.fetch(hungry, 0 if can_go_on else wait)
        for partition in sorted(fetched):  # articles first, which interactions may name by URL
            if fetched[partition]:
                await self._decode(partition, fetched[partition])
        for partition, queue in self._queues.items():
            was_drained, queue.unfetched = not queue.unfetched, await self._subscription.unfetched(partition)
            if was_drained and not queue.records:
                queue.moved_at = time.monotonic()

        until, runs = self._until(), dict[AnyTopic, list[Run[Any]]]()
        for topic, size in self._sizes.items():
            waiting = [queue for partition, queue in self._queues.items() if partition.topic is topic and queue.times]
            runs[topic], room = [], size
            for queue in sorted(waiting, key=lambda queue: queue.moved_at):
                if run := queue.take(until, room, is_present):
                    runs[topic].append(run)
                    room -= len(run.records)
        return Batch(runs[Topic.ARTICLES]), Batch(runs[Topic.INTERACTIONS])

    async def _decode(self, partition: Partition, records: Sequence[Record]) -> None:
        """A source that lacks its schema registry waits in Kafka, and the other partitions go on."""
        queue = self._queues[partition]
        try:
            decoded = await self._inputs.decode(partition.topic, records)
        except TidingsError as error:
            if not queue.paused_until:
                log.warning("waiting to read %s: %s", records[0].topic, error)
            queue.paused_until = time.monotonic() + RETRY_SECONDS
            self._subscription.seek(partition, records[0].offset)
        else:
            queue.paused_until = 0.0
            queue.extend(records, decoded)

    def _until(self) -> float:
        until = min((queue.watermark() for queue in self._queues.values()), default=0.0)
        for topic, size in self._sizes.items():
            waiting = [queue.times for partition, queue in self._queues.items() if partition.topic is topic]
            if sum(map(len, waiting)) > size:
                until = min(until, sorted(chain.from_iterable(times[:size] for times in waiting))[size - 1])
        return until
