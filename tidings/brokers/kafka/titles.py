"""Articles' titles, from the article topic alone."""

import time
from collections import OrderedDict
from collections.abc import Sequence

from tidings.brokers.kafka.follower import Follower
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.errors import BadEventError
from tidings.events import Article, decode

_TITLE_LENGTH = 300


class Titles:
    """Holds the titles in the topic's last `capacity` records, each cut to 300 characters."""

    def __init__(self, settings: KafkaSettings, capacity: int = 200_000) -> None:
        self._capacity = capacity
        self._articles = Follower(settings, Topic.ARTICLES, backlog=capacity)
        self._titles: OrderedDict[str, tuple[int, str | None]] = OrderedDict()
        self._read_at = 0.0

    def of(self, article_ids: Sequence[str]) -> list[str | None]:
        """Kafka is asked when an id is new, and otherwise once a second for updates."""
        if time.monotonic() - self._read_at > 1 or any(article_id not in self._titles for article_id in article_ids):
            self._catch_up()
            self._read_at = time.monotonic()
        # An id that is still unknown is remembered as such, so as not to ask for it at every list.
        titles = [self._titles.setdefault(article_id, (-1, None))[1] for article_id in article_ids]
        self._trim()
        return titles

    def close(self) -> None:
        self._articles.close()

    def _catch_up(self) -> None:
        for record in self._articles.catch_up():
            try:
                article = decode(record.value or b"", Article)
            except BadEventError:
                continue  # a tombstone, or the worker's to report
            written_at, _ = self._titles.get(article.article_id, (-1, None))
            if article.title and record.timestamp >= written_at:
                self._titles[article.article_id] = (record.timestamp, article.title[:_TITLE_LENGTH])
                self._titles.move_to_end(article.article_id)
                self._trim()

    def _trim(self) -> None:
        while len(self._titles) > self._capacity:
            self._titles.popitem(last=False)
