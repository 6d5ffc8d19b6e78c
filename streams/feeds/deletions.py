"""Notes the article topic's tombstones. A record with a title undoes one, and every feed entry has a title."""

from typing import Any

from msgspec import Struct

from streams.feeds.memory import FeedMemory
from tidings.brokers.kafka.topics import TopicInfo
from tidings.errors import BadEventError
from tidings.events import Article, decode

_BOOKMARK = "bookmark"


class _Bookmark(Struct):
    topic_id: str
    offsets: list[int]


class _Deletion(Struct):
    partition: int
    timestamp: int


def is_deleted(memory: FeedMemory, article_id: str) -> bool:
    return memory.get(_key(article_id), _Deletion) is not None


def note_deletions(memory: FeedMemory, articles: TopicInfo) -> None:
    """Reads on from where any poller stopped."""
    bookmark = memory.get(_BOOKMARK, _Bookmark)
    offsets = bookmark.offsets if bookmark and bookmark.topic_id == articles.id else []
    offsets += [0] * (articles.partitions - len(offsets))
    found: dict[str, _Deletion | None] = {}
    for record in memory.records(articles.name, offsets):
        if record.value is None and record.key:
            found[_key(record.key.decode(errors="replace"))] = _Deletion(record.partition, record.timestamp)
        elif key := _published_in(record):
            deletion = found[key] if key in found else memory.get(key, _Deletion)
            # Workers order an article's records in the same way.
            if deletion and (record.partition == deletion.partition or record.timestamp > deletion.timestamp):
                found[key] = None
    memory.write({**found, _BOOKMARK: _Bookmark(articles.id, offsets)})


def _published_in(record: Any) -> str | None:
    try:
        article = decode(record.value or b"", Article, dropped={})
    except BadEventError:
        return None  # the worker's to report
    return _key(article.article_id) if article.title else None


def _key(article_id: str) -> str:
    return f"deleted/{article_id}"
