"""Sends what is new or changed to Kafka, and remembers it there."""

import contextlib
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from streams.feeds.changes import History, change
from streams.feeds.deletions import is_deleted, note_deletions
from streams.feeds.entries import Entry
from streams.feeds.memory import FeedMemory
from tidings.brokers.kafka.connection import kafka_errors
from tidings.brokers.kafka.topics import ensure_topics
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.client import Client


class FeedState(Struct):
    """Of the last download whose entries were all dealt with."""

    conditions: dict[str, str] = {}
    digest: str = ""


class Publisher:
    """Its methods block, and raise `UnavailableError`. Call one at a time."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._client = Client(settings)
        self._memory: FeedMemory | None = None

    def state_of(self, feed_url: str) -> FeedState:
        with self._current_memory() as memory:
            return memory.get(_feed_key(feed_url), FeedState) or FeedState()

    def publish(self, feed_url: str, entries: Sequence[Entry], state: FeedState) -> Counter[str]:
        """Returns how many entries were new, changed, unchanged and deleted."""
        feed, counts = _feed_key(feed_url), Counter[str]()
        with self._current_memory() as memory:
            # 1. Learn of deletions as late as possible.
            note_deletions(memory, ensure_topics(self._settings, [Topic.ARTICLES])[Topic.ARTICLES])

            # 2. Compare, from the end of the feed, where the oldest entries are.
            articles, histories = [], {}
            for entry in reversed(entries):
                if is_deleted(memory, entry.article.article_id):
                    counts["deleted"] += 1
                    continue
                key = f"article/{entry.article.article_id}"
                before = memory.get(key, History)
                article, histories[key] = change(entry, feed, before)
                articles += [article] if article else []
                counts["unchanged" if not article else "changed" if before else "new"] += 1

            # 3. Send, and only then remember: a crash in between repeats records, and loses none.
            self._client.publish(*articles)
            memory.write({**histories, feed: state})
        return counts

    def close(self) -> None:
        self._client.close()
        self._drop_memory()

    @contextlib.contextmanager
    def _current_memory(self) -> Iterator[FeedMemory]:
        with kafka_errors(self._settings):
            try:
                self._memory = self._memory or FeedMemory(self._settings)
                self._memory.catch_up()
                yield self._memory
            except BaseException:
                self._drop_memory()  # it is not known how much was written
                raise

    def _drop_memory(self) -> None:
        memory, self._memory = self._memory, None
        if memory:
            memory.close()


def _feed_key(feed_url: str) -> str:
    """A digest, since the query may hold a token."""
    return f"feed/{hashlib.sha256(feed_url.encode(errors='replace')).hexdigest()[:16]}"
