"""Finds articles by their URLs, for interactions that name only a page."""

import math
import time
from collections.abc import Collection, Iterable
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from cachetools import LRUCache

from tidings.brokers.broker import Broker, Partition
from tidings.brokers.settings import Topic
from tidings.codecs.codec import Codec
from tidings.events import Article
from tidings.state.articles import scan_articles
from tidings.state.offsets import read_offsets
from tidings.stores.store import Store

REFRESH_SECONDS = 1.0  # most unknown pages are no articles, and each look at Kafka holds a batch up
_MOST_URLS = 500_000


class ArticleUrls:
    """Knows the store's articles, and those that wait in Kafka: another worker may not have reached them yet."""

    def __init__(self, broker: Broker, store: Store, codec: Codec) -> None:
        self._broker, self._store, self._codec = broker, store, codec
        self._ids: LRUCache[tuple[str, str], str] = LRUCache(_MOST_URLS)
        self._topic_id, self._positions = "", dict[int, int]()
        self._refreshed_at = -math.inf

    async def find(self, urls: Collection[str]) -> dict[str, str]:
        found = self._known(urls)
        if len(found) < len(urls) and time.monotonic() - self._refreshed_at >= REFRESH_SECONDS:
            await self._refresh()
            found = self._known(urls)
        return found

    def note(self, events: Iterable[object]) -> None:
        """Articles that this process has just read, and need not wait for. Nothing is kept until a URL is asked for."""
        if self._topic_id:
            for event in events:
                if isinstance(event, Article) and event.url and (page := _page(event.url)):
                    self._ids[page] = event.article_id

    def _known(self, urls: Collection[str]) -> dict[str, str]:
        return {url: found for url in urls if (page := _page(url)) and (found := self._article_at(*page))}

    def _article_at(self, place: str, query: str) -> str | None:
        """A visit may add parameters, such as a campaign's, to a URL that has none or one."""
        tried = (query, *query.split("&"), "") if query else ("",)
        return next(filter(None, (self._ids.get((place, each)) for each in tried)), None)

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
            self._ids.update({page: each.article.article_id for each in part if (page := _page(each.article.url))})
        self._topic_id, self._positions = (
            topic_id,
            {
                partition.number: each.offset.applied
                for partition, each in offsets.items()
                if partition.topic is Topic.ARTICLES and each.offset.topic_id == topic_id
            },
        )


def _page(url: str | None) -> tuple[str, str] | None:
    """Its host and path, and its query. The scheme, `www.`, a last slash, the fragment and `utm_` tags do not count."""
    try:
        parts = urlsplit((url or "").strip())
    except ValueError:
        return None
    place = (parts.hostname or "").removeprefix("www.") + unquote(parts.path).rstrip("/")
    query = sorted(pair for pair in parse_qsl(parts.query, keep_blank_values=True) if not pair[0].startswith("utm_"))
    return (place, urlencode(query)) if place else None
