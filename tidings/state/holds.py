"""Hides an article as soon as its withdrawal is in Kafka, however many records wait before it.

Workers and servers each read ahead in the article topic, which is quick because they apply nothing. A record that hides
an article puts a *hold* on it, which lasts until a worker reaches that record.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Container, Sequence

from msgspec.structs import replace

from tidings.brokers.broker import Partition, RebalanceError, Record
from tidings.brokers.settings import Topic
from tidings.errors import TidingsError, UnavailableError
from tidings.events import Article
from tidings.state.articles import StoredArticles
from tidings.state.control import Control
from tidings.state.format import check_format, same_format
from tidings.state.merging import Origin
from tidings.state.offsets import read_offsets
from tidings.stores.store import ConflictError
from tidings.updates import is_deletion

HEAD_START = 0.1  # for a worker with no backlog, which then leaves us nothing to do
_RETRY_SECONDS, _CHECK_SECONDS = 0.5, 5
log = logging.getLogger(__name__)


class Lookahead:
    """Make a new one whenever the store may have gone back."""

    def __init__(self, control: Control, partitions: Container[int] | None = None) -> None:
        self._control, self._numbers = control, partitions
        self._topic_id = ""
        self._positions: dict[Partition, int] = {}

    async def catch_up(self) -> None:
        """Up to the topic's present end, as far as it can be decoded."""
        ends = await self._place()
        for partition, start in list(self._positions.items()):
            async with contextlib.aclosing(self._control.broker.read(partition, start, ends[partition.number])) as read:
                async for records in read:
                    if not await self._look_at(partition, records):
                        break

    async def run(self) -> None:
        while True:
            try:
                await self._place()
                async with asyncio.timeout(_CHECK_SECONDS):  # the topic may have been given more partitions
                    await self._follow()
            except TimeoutError:
                continue
            except (TidingsError, RebalanceError):  # the process's other work reports an outage
                await asyncio.sleep(_RETRY_SECONDS)

    async def _follow(self) -> None:
        stalled: set[Partition] = set()  # until the next round, so that they hold no other partition up
        async with contextlib.aclosing(self._control.broker.follow(self._positions)) as following:
            async for partition, records in following:
                if partition not in stalled and not await self._look_at(partition, records):
                    stalled.add(partition)

    async def _place(self) -> list[int]:
        """Returns the topic's ends."""
        await self._control.inputs.refresh()
        extent, stored = await self._control.broker.offsets(Topic.ARTICLES), await read_offsets(self._control.store)
        earlier, positions = self._positions if extent.id == self._topic_id else {}, {}
        for number, (start, end) in enumerate(zip(extent.starts, extent.ends, strict=True)):
            found = stored.get(partition := Partition(Topic.ARTICLES, number))
            if self._numbers is None or number in self._numbers:
                if found and found.offset.topic_id != extent.id:
                    raise UnavailableError(
                        "the article topic is a new one, and no worker has found its place in it yet"
                    )
                positions[partition] = min(
                    max(start, found.offset.applied if found else 0, earlier.get(partition, 0)), end
                )
        self._topic_id, self._positions = extent.id, positions
        return extent.ends

    async def _look_at(self, partition: Partition, records: Sequence[Record]) -> bool:
        """Whether they could be decoded, which for a source may take a schema registry."""
        try:
            updates = (await self._control.inputs.decode(Topic.ARTICLES, records)).events
        except TidingsError as error:
            log.warning("withdrawals in %s are not read ahead: %s", records[0].topic, error)
            return False
        if hiding := _hiding(records, updates):
            origins = {name: Origin.of(self._topic_id, partition.number, record) for name, record in hiding.items()}
            await asyncio.sleep(max(0.0, min(HEAD_START, records[-1].timestamp / 1000 + HEAD_START - time.time())))
            await _hold(self._control, self._topic_id, origins)
        if records:
            self._positions[partition] = records[-1].offset + 1
        return True


def _hiding(records: Sequence[Record], updates: Sequence[object]) -> dict[str, Record]:
    wall = time.time()
    return {
        update.article_id: record
        for record, update in zip(records, updates, strict=True)
        if isinstance(update, Article)
        and (update.withdrawn or is_deletion(update) or (update.published_at or 0) > wall + 1)
    }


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
