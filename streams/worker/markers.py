"""Takes a worker's offsets past what no fetch returns: transactions' markers, and aborted records.

At a partition's end, these would look like records that wait, and after the topic's retention like lost ones.
"""

import time

from streams.worker.batch import Batch
from streams.worker.feed import Feed
from tidings.brokers.broker import RebalanceError, Subscription
from tidings.events import Interaction
from tidings.state.offsets import AppliedOffset, StoredOffset, advance
from tidings.stores.store import ConflictError, Store

PAUSE_SECONDS = 1.0  # or each transaction would cost a second write


class Markers:
    def __init__(self, subscription: Subscription, store: Store) -> None:
        self._subscription, self._store = subscription, store
        self._due_at = 0.0

    async def skip(self, feed: Feed, ahead: Batch[Interaction] | None) -> None:
        """Between batches, when all that has left the feed is applied and sent, except for the batch `ahead`."""
        if time.monotonic() < self._due_at:
            return
        unfinished = {run.cursor.partition for run in ahead.runs} if ahead else set()
        for cursor in feed.drained():
            position = self._subscription.position(cursor.partition) or 0
            if cursor.partition in unfinished or position <= min(cursor.applied, cursor.sent):
                continue
            applied, sent = max(cursor.applied, position), max(cursor.sent, position)
            moved = StoredOffset.of(AppliedOffset(cursor.topic_id, applied, sent, cursor.refused, cursor.last))
            try:
                await self._store.commit(advance({cursor.partition: (cursor.stored, moved)}))
            except ConflictError:
                raise RebalanceError("the store's offsets are not where we left them") from None
            cursor.applied, cursor.sent, cursor.stored = applied, sent, moved
            self._due_at = time.monotonic() + PAUSE_SECONDS
