"""How records add up to an article. For each field, the latest record wins.

Within a partition the latest is the one with the higher offset, whatever its producer's clock said. Between
partitions it is the one with the later timestamp. A record that is applied twice changes nothing.
"""

from array import array
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_digest, xxh32_intdigest

from tidings.brokers.broker import Record
from tidings.events import MAX_ATTRIBUTES, Article
from tidings.models.encoders.text import MAX_CHARACTERS
from tidings.selectors import ATTRIBUTE
from tidings.updates import apply_update, changes_in, is_deletion

_FIRST_RECORD = "first record"  # a stamp that stands in for `published_at` while no record gives one
_DELETED = "deleted"
_RETIRED_LENGTH = 64  # of an attribute that a block may name; images and teasers go
_PARTITION_BITS = 16
_CLOCK_ERROR_MS = 600_000


class Origin(NamedTuple):
    """Where a record is in Kafka."""

    source: int  # a digest of its topic's id, and in the low bits its partition
    offset: int
    timestamp: int

    @classmethod
    def of(cls, topic_id: str, partition: int, record: Record) -> Self:
        return cls(xxh32_intdigest(topic_id.encode()) << _PARTITION_BITS | partition, record.offset, record.timestamp)


class Progress(NamedTuple):
    """The highest of each, over an article's records from one source."""

    offset: int
    timestamp: int
    stamp: int


class StoredArticle(Struct, gc=False, omit_defaults=True):
    article: Article
    text: bytes
    """A digest of what encoders read."""
    stamps: dict[str, int]
    """For each field, the time in milliseconds of the record that set it, raised to keep its partition's order."""
    progress: dict[int, Progress] = {}
    revision: int = 1
    holds: dict[int, int] = {}
    """By source, the offset of a record that hides the article and that no worker has reached yet."""
    is_retired: bool = False

    @classmethod
    def unknown(cls, article_id: str) -> Self:
        return cls(Article(article_id), input_digest(Article(article_id)), {}, revision=0)

    @property
    def is_undated(self) -> bool:
        return self.article.published_at == self.stamps.get(_FIRST_RECORD, 0) / 1000

    def has_applied(self, origin: Origin) -> bool:
        """The timestamp tells a new record at an old offset, as after Kafka has lost a partition's end."""
        seen = self.progress.get(origin.source)
        return seen is not None and origin.offset <= seen.offset and origin.timestamp <= seen.timestamp


def merge(
    stored: StoredArticle, update: Article, origin: Origin, sent: float, date: float, after: int = 0
) -> StoredArticle:
    """`stored` has its body here. An undated article gets `date`. The record outranks any stamp up to `after`."""
    if stored.has_applied(origin):
        return stored
    seen = stored.progress.get(origin.source, Progress(0, origin.timestamp, after))
    stamp = max(round(sent * 1000), seen.stamp + 1)
    if update.withdrawn and 0 <= stored.stamps.get("withdrawn", 0) - stamp < _CLOCK_ERROR_MS:
        stamp = stored.stamps["withdrawn"] + 1  # between partitions the order is in doubt, so err on the safe side
    superseded = {name for name, set_at in stored.stamps.items() if stamp < set_at}
    stamps = stored.stamps | dict.fromkeys(changes_in(update).keys() - superseded, stamp)
    article = apply_update(
        replace(stored.article, published_at=None) if stored.is_undated else stored.article, update, superseded
    )

    if is_deletion(update) and not article.title:
        stamps[_DELETED] = max(stamp, stamps.get(_DELETED, 0))
        stamps.pop(_FIRST_RECORD, None)
    elif update.title and stamp >= stamps.get(_DELETED, 0) and stamp < stamps.get(_FIRST_RECORD, stamp + 1):
        stamps[_FIRST_RECORD] = round(date * 1000)
    if not article.published_at and (article.title or _FIRST_RECORD in stamps):
        article.published_at = stamps.setdefault(_FIRST_RECORD, round(date * 1000)) / 1000
    unset = [
        name
        for name in stamps
        if name.startswith(ATTRIBUTE) and name[len(ATTRIBUTE) :] not in (article.attributes or ())
    ]
    for name in sorted(unset, key=stamps.__getitem__)[:-MAX_ATTRIBUTES]:
        del stamps[name]
    article.body = article.body and article.body[:MAX_CHARACTERS]

    progress = stored.progress | {origin.source: Progress(origin.offset, max(origin.timestamp, seen.timestamp), stamp)}
    holds = {  # those in a topic that has been replaced would never be reached
        source: offset
        for source, offset in stored.holds.items()
        if (offset > origin.offset if source == origin.source else (source ^ origin.source) >> _PARTITION_BITS == 0)
    }
    return StoredArticle(article, input_digest(article), stamps, progress, stored.revision + 1, holds)


def retired(stored: StoredArticle) -> StoredArticle:
    """Just enough that a late edit, or a rebuild, does not bring the article back as new or unblocked."""
    short = {
        key: value for key, value in (stored.article.attributes or {}).items() if len(str(value)) <= _RETIRED_LENGTH
    }
    article = replace(stored.article.brief(), title=None, url=None, attributes=short or None)
    return StoredArticle(article, b"", {}, stored.progress, stored.revision + 1, stored.holds, is_retired=True)


def input_digest(article: Article) -> bytes:
    """Of what a model may embed."""
    return xxh3_64_digest(article.text.encode() + array("f", article.embedding or ()).tobytes())
