"""Hides an article as soon as its withdrawal is in Kafka, however many records wait before it.

Workers and servers each read ahead in the article topic, which is quick because they apply nothing. A record that hides
an article puts a *hold* on it, which lasts until a worker reaches that record.
"""

import asyncio
import contextlib
import time
from collections.abc import Container, Sequence

from msgspec.structs import replace

from tidings.brokers.broker import Partition, RebalanceError, Record
from tidings.brokers.settings import Topic
from tidings.codecs.records import article_in, sent_at
from tidings.errors import BadEventError, TidingsError
from tidings.state.articles import StoredArticles
from tidings.state.control import Control
from tidings.state.format import check_format, same_format
from tidings.state.merging import Origin
from tidings.state.offsets import read_offsets
from tidings.stores.store import ConflictError
from tidings.updates import is_deletion

HEAD_START = 0.1  # for a worker with no backlog, which then leaves us nothing to do
_RETRY_SECONDS = 0.5


async def hold_hidden_articles(control: Control, partitions: Container[int] | None = None) -> None:
    """Until it is cancelled. Start it again whenever the store may have gone back."""
    while True:
        with contextlib.suppress(TidingsError, RebalanceError):  # the process's other work reports an outage
            await _read_ahead(control, partitions)
        await asyncio.sleep(_RETRY_SECONDS)


async def _read_ahead(control: Control, numbers: Container[int] | None) -> None:
    extent, stored, starts = await control.broker.offsets(Topic.ARTICLES), await read_offsets(control.store), {}
    for number, start in enumerate(extent.starts):
        found = stored.get(partition := Partition(Topic.ARTICLES, number))
        if numbers is None or number in numbers:
            if found and found.offset.topic_id != extent.id:
                return  # until a worker has found its place in the new topic
            starts[partition] = max(start, found.offset.applied if found else 0)
    async with contextlib.aclosing(control.broker.follow(starts)) as following:
        async for partition, records in following:
            if hiding := _hiding(records):
                origins = {name: Origin.of(extent.id, partition.number, record) for name, record in hiding.items()}
                await asyncio.sleep(max(0.0, min(HEAD_START, records[-1].timestamp / 1000 + HEAD_START - time.time())))
                await _hold(control, extent.id, origins)


def _hiding(records: Sequence[Record]) -> dict[str, Record]:
    found, wall = {}, time.time()
    for record in records:
        with contextlib.suppress(BadEventError):
            update = article_in(record, sent_at(record, wall), {})
            if update.withdrawn or is_deletion(update) or (update.published_at or 0) > wall + 1:
                found[update.article_id] = record
    return found


async def _hold(control: Control, topic_id: str, origins: dict[str, Origin]) -> None:
    is_topic_checked = False
    while True:
        stored = await StoredArticles.read_whole(control.store, control.store, origins)
        held = {
            name: replace(each, holds=each.holds | {origin.source: origin.offset}, is_retired=False)
            for name, origin in origins.items()
            if not (each := stored.found[name]).has_applied(origin)
            and each.holds.get(origin.source, -1) < origin.offset
        }
        if not held:
            return
        if not is_topic_checked and (await control.broker.offsets(Topic.ARTICLES)).id != topic_id:
            raise RebalanceError("the topic was created again, so no worker would ever reach these records")
        is_topic_checked = True
        try:
            await control.store.commit(same_format() | stored.replaced_by(held))
        except ConflictError:
            await check_format(control.store, create=True)
        else:
            return
