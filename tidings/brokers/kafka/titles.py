"""Articles' titles, from the article topic and its source alone."""

import asyncio
import contextlib
import time
from collections import OrderedDict
from collections.abc import Sequence
from itertools import islice

from tidings.brokers.broker import Record
from tidings.brokers.kafka.follower import Follower
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.codecs.codec import Codec
from tidings.codecs.sources import Sources
from tidings.errors import UnavailableError
from tidings.events import Article

_TITLE_LENGTH = 300
_DECODED_AT_ONCE = 500


class Titles:
    """Holds the titles in each topic's last `capacity` records, each cut to 300 characters."""

    def __init__(self, settings: KafkaSettings, capacity: int = 200_000, sources: Sources | None = None) -> None:
        self._capacity = capacity
        self._codec = Codec(settings)
        self._codec.use(Sources(articles=sources.articles if sources else None))
        self._codec.check()
        with contextlib.ExitStack() as stack:
            self._followers = [
                stack.enter_context(contextlib.closing(Follower(settings, topic, backlog=capacity)))
                for topic in (Topic.ARTICLES, self._codec.sources.articles)
                if topic
            ]
            self._stack = stack.pop_all()
        self._undecoded: dict[Follower, list[Record]] = {}
        self._titles: OrderedDict[str, tuple[int, str | None]] = OrderedDict()
        self._read_at = 0.0

    def of(self, article_ids: Sequence[str]) -> list[str | None]:
        """Kafka is asked when an id is new, and otherwise once a second for updates."""
        if time.monotonic() - self._read_at > 1 or any(article_id not in self._titles for article_id in article_ids):
            asyncio.run(self._catch_up())
            self._read_at = time.monotonic()
        # An id that is still unknown is remembered as such, so as not to ask for it at every list.
        titles = [self._titles.setdefault(article_id, (-1, None))[1] for article_id in article_ids]
        self._trim()
        return titles

    def close(self) -> None:
        self._stack.close()

    async def _catch_up(self) -> None:
        for follower in self._followers:
            unread = follower.catch_up()
            while records := self._undecoded.get(follower) or list(islice(unread, _DECODED_AT_ONCE)):
                try:
                    articles = (await self._codec.decode(Topic.ARTICLES, records)).events
                except UnavailableError:  # lists go on without these titles until the schema registry is back
                    self._undecoded[follower] = records
                    break
                self._undecoded.pop(follower, None)
                for record, article in zip(records, articles, strict=True):
                    if isinstance(article, Article):
                        self._note(article, record.timestamp)

    def _note(self, article: Article, timestamp: int) -> None:
        written_at, _ = self._titles.get(article.article_id, (-1, None))
        if article.title and timestamp >= written_at:
            self._titles[article.article_id] = (timestamp, article.title[:_TITLE_LENGTH])
            self._titles.move_to_end(article.article_id)
            self._trim()

    def _trim(self) -> None:
        while len(self._titles) > self._capacity:
            self._titles.popitem(last=False)
