"""Where a worker goes on in each of its partitions: between Kafka's committed offset and the store's applied one."""

import logging

from streams.worker.batch import Cursor
from tidings.brokers.broker import Assignment, Broker, Partition, RebalanceError, Subscription
from tidings.brokers.settings import Topic
from tidings.state.articles import count_articles
from tidings.state.control import Control
from tidings.state.offsets import AppliedOffset, Fingerprint, StoredOffset, advance, note_loss, read_offsets
from tidings.state.renumbering import renumber_offsets
from tidings.stores.store import ConflictError

_SEARCHED_MS = 3_600_000  # how far out of order a copy's timestamps may be
log = logging.getLogger(__name__)


async def resume(subscription: Subscription, control: Control) -> list[Cursor]:
    before = await read_offsets(control.store)
    claims = await subscription.claim()
    for topic, topic_id in {partition.topic: claim.topic_id for partition, claim in claims.items()}.items():
        await renumber_offsets(control.store, topic, topic_id)
    after = await read_offsets(control.store)
    cursors = []
    for partition, claim in claims.items():
        name, stored = partition.name, after.get(partition)
        if stored and stored.offset.topic_id != claim.topic_id:
            stored = await _move_to_new_topic(control, partition, claim, stored)
        cursor = _cursor(partition, claim, stored)
        if cursor.applied > claim.end and stored == before.get(partition):  # and so is no newer than that end
            log.error("Kafka has lost records of %s that Redis has; going on from its end", name)
            cursor = Cursor(partition, claim.topic_id, claim.end, claim.end, stored)
        is_logged = partition.topic is Topic.ARTICLES and await count_articles(control.store)  # in the changelog
        is_new_source = claim.is_source and not (cursor.applied or cursor.sent)  # its past was never ours to count
        if not is_new_source and (lost := claim.start - max(cursor.applied, cursor.sent if is_logged else 0)) > 0:
            log.error("Kafka no longer retains %s records of %s that Redis lacks; they cannot be rebuilt", lost, name)
            await note_loss(control.store, partition, lost)
        cursor.applied, cursor.sent = max(cursor.applied, claim.start), max(cursor.sent, claim.start)
        cursors.append(cursor)
    return cursors


def _cursor(partition: Partition, claim: Assignment, stored: StoredOffset | None) -> Cursor:
    committed = claim.committed if claim.committed is not None and claim.committed <= claim.end else 0
    if stored is None:
        return Cursor(partition, claim.topic_id, 0, committed, stored)
    offset = stored.offset
    sent = max(offset.sent, committed)
    return Cursor(partition, claim.topic_id, offset.applied, sent, stored, dict(offset.refused), offset.last)


async def _move_to_new_topic(
    control: Control, partition: Partition, claim: Assignment, stored: StoredOffset
) -> StoredOffset:
    old = stored.offset
    if (applied := await _after_copy_of_last(control.broker, partition, claim, old)) is None:
        log.warning("%s was created again, and is read from its start; Redis keeps what it held", partition.name)
        new = AppliedOffset(claim.topic_id, claim.start, claim.start)
    else:
        log.info("%s is a copy of the one before; going on after the last record that was counted", partition.name)
        new = AppliedOffset(claim.topic_id, applied, max(claim.start, applied - old.applied + old.sent), last=old.last)
    try:
        await control.store.commit(advance({partition: (stored, moved := StoredOffset.of(new))}))
    except ConflictError:
        raise RebalanceError("another worker has this partition") from None
    return moved


async def _after_copy_of_last(
    broker: Broker, partition: Partition, claim: Assignment, old: AppliedOffset
) -> int | None:
    """A mirror keeps each record's partition and timestamp, but not always its offset."""
    if not old.last or (start := await broker.offset_at(partition, old.last.timestamp)) is None:
        return None
    end = await broker.offset_at(partition, old.last.timestamp + _SEARCHED_MS) or claim.end
    copies = [
        record.offset + 1
        async for records in broker.read(partition, start, max(end, min(old.applied, claim.end)))
        for record in records
        if record.timestamp == old.last.timestamp and Fingerprint.of(record) == old.last
    ]
    return old.applied if old.applied in copies else max(copies, default=None)
