"""Decides what to publish for an entry, given what was published before."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from streams.feeds.entries import Entry
from tidings.events import Article, Clearable

_CLEARABLE: tuple[Clearable, ...] = ("body", "section", "url", "tags")


class Version(Struct, frozen=True, array_like=True):
    """An entry as one feed last gave it."""

    digest: int
    fields: tuple[Clearable, ...] = ()
    attributes: tuple[str, ...] = ()


class History(Struct, frozen=True, array_like=True):
    published: int
    """The digest of the version that was sent last."""
    versions: dict[str, Version]
    """By feed, so that two feeds which tell a story differently do not overwrite each other at every poll."""


def change(entry: Entry, feed: str, history: History | None) -> tuple[Article | None, History]:
    """The record to send, if any, and the history after it."""
    article = entry.article
    fields = tuple(name for name in _CLEARABLE if getattr(article, name))
    now = Version(xxh3_64_intdigest(msgspec.json.encode(article)), fields, tuple(article.attributes or ()))
    if history is None:
        dated = replace(article, published_at=article.published_at or entry.updated_at)
        return dated, History(now.digest, {feed: now})
    before = history.versions.get(feed, Version(0))
    if now == before:
        return None, history
    after = History(now.digest, history.versions | {feed: now})
    if now.digest == history.published:
        return None, after
    # Unset only what this feed gave and has taken back. The rest may be the desk's own.
    clear = tuple(name for name in before.fields if name not in fields)
    attributes = dict.fromkeys(before.attributes) | (article.attributes or {})
    return replace(article, clear=clear or None, attributes=attributes or None), after
