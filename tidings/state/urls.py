"""Finds articles by their URLs, for interactions that name only a page."""

import math
import time
from collections.abc import Collection, Iterable

from tidings.brokers.broker import Broker, Partition
from tidings.brokers.settings import Topic
from tidings.codecs.codec import Codec
from tidings.events import Article
from tidings.state.articles import scan_articles
from tidings.state.offsets import read_offsets
from tidings.stores.store import Store
from tidings.urls import UrlIndex

REFRESH_SECONDS = 1.0  # most unknown pages are no articles, and each look at Kafka holds a batch up


class ArticleUrls:
    """Knows the store's articles, and those that wait in Kafka: another worker may not have reached them yet."""

    def __init__(self, broker: Broker, store: Store, codec: Codec) -> None:
        self._broker, self._store, self._codec = broker, store, codec
        self._index = UrlIndex()
        self._topic_id, self._positions = "", dict[int, int]()
        self._refreshed_at = -math.inf

    async def find(self, urls: Collection[str]) -> dict[str, str]:
        found = self._index.find(urls)
        if len(found) < len(urls) and time.monotonic() - self._refreshed_at >= REFRESH_SECONDS:
            await self._refresh()
            found = self._index.find(urls)
        return found

    def note(self, events: Iterable[object]) -> None:
        """Articles that this process has just read, and need not wait for. Nothing is kept until a URL is asked for."""
        if self._topic_id:
            self._index.note(event for event in events if isinstance(event, Article))

    async def _refresh(self) -> None:
        topic_id, starts, ends = await self._broker.offsets(Topic.ARTICLES)
        if topic_id != self._topic_id:
            await self._load(topic_id)
        for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
            partition = Partition(Topic.ARTICLES, number)
            async for records in self._broker.read(partition, max(start, self._positions.get(number, 0)), end):
                self.note((await self._codec.decode(Topic.ARTICLES, records)).events)
            self._positions[number] = end
        self._refreshed_at = time.monotonic()

    async def _load(self, topic_id: str) -> None:
        offsets = await read_offsets(self._store)  # first, so that no article falls between these and the scan
        async for part in scan_articles(self._store):
            self._index.note(each.article for each in part)
        self._topic_id, self._positions = (
            topic_id,
            {
                partition.number: each.offset.applied
                for partition, each in offsets.items()
                if partition.topic is Topic.ARTICLES and each.offset.topic_id == topic_id
            },
        )
