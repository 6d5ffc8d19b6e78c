"""Each article's whole state, in a compacted topic. It outlasts the input topic's retention, and restores the store.

A state is logged after the store has it. So if the changelog has a newer one than the store, the store has lost it.
"""

import contextlib
from collections.abc import AsyncGenerator, Iterable, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tidings.brokers.broker import Partition, Record, TopicOffsets
from tidings.brokers.settings import Topic
from tidings.state import layout
from tidings.state.articles import StoredArticles, scan_article_ids
from tidings.state.control import Control
from tidings.state.format import same_format
from tidings.state.merging import StoredArticle
from tidings.state.offsets import read_offsets
from tidings.stores.store import Change, ConflictError, get

_BOOKMARK = b"bookmark"
_decode = msgspec.json.Decoder(StoredArticle).decode


class Bookmark(Struct):
    """The store has every state before these offsets, which are by partition."""

    topic_id: str
    offsets: dict[int, int] = {}
    is_filled: bool = False
    """Whether the topic has been given the articles that the store had before it."""


async def log_articles(control: Control, article_ids: Iterable[str]) -> None:
    """Compaction keeps the last record and not the newest, so one that changes meanwhile is sent again."""
    store, names = control.store, list(article_ids)
    while names:
        stored = await StoredArticles.read_whole(store, store, names)
        states = {name.encode(): replace(each, holds={}) for name, each in stored.found.items() if each.revision}
        await control.broker.send(Topic.CHANGELOG, list(states), list(map(msgspec.json.encode, states.values())))
        tokens = (await StoredArticles.read(store, names)).tokens
        names = [name for name in names if tokens[name] != stored.tokens[name]]


async def sync_articles(control: Control) -> None:
    """Give the store what only the changelog has, and a new changelog what only the store has."""
    while True:
        with contextlib.suppress(ConflictError):
            return await _sync(control)


async def lacks_articles(control: Control) -> bool:
    """Whether the store has lost something that it once knew about an article, and no worker has restored it yet."""
    committed = await control.broker.worker_offsets(Topic.ARTICLES)
    topic_id, starts, ends = await control.broker.offsets(Topic.ARTICLES)
    stored = await read_offsets(control.store)
    for number, (start, sent, end) in enumerate(zip(starts, committed, ends, strict=False)):
        found = stored.get(Partition(Topic.ARTICLES, number))
        is_same_topic = found is None or found.offset.topic_id == topic_id
        if is_same_topic and max(start, found.offset.applied if found else 0) < sent <= end:
            return True
    extent, _, bookmark = await _place(control)
    async with contextlib.aclosing(_unread(control, extent, bookmark)) as unread:
        async for _, records in unread:
            if (await _newer(control, records))[1]:
                return True
    return False


async def _sync(control: Control) -> None:
    extent, packed, bookmark = await _place(control)

    async def commit(change: Change) -> None:
        """Each step depends on the one before, so a store that is emptied half-way makes us start over."""
        nonlocal packed
        old, packed = packed, layout.pack(bookmark)
        move = Change({layout.CHANGELOG: {_BOOKMARK: old}}, {layout.CHANGELOG: {_BOOKMARK: packed}})
        await control.store.commit(same_format() | move | change)

    await control.sync()
    restored: set[str] = set()
    async for number, records in _unread(control, extent, bookmark):
        stored, newer = await _newer(control, records)
        bookmark.offsets[number] = records[-1].offset + 1
        await commit(stored.replaced_by(newer))
        restored.update(newer)
    if not bookmark.is_filled:
        await commit(Change())
        async for article_ids in scan_article_ids(control.store, with_retired=True):
            await log_articles(control, set(article_ids) - restored)
        bookmark.is_filled = True
        await commit(Change())


async def _place(control: Control) -> tuple[TopicOffsets, bytes | None, Bookmark]:
    packed = await get(control.store, layout.CHANGELOG, _BOOKMARK)
    extent = await control.broker.offsets(Topic.CHANGELOG)
    bookmark = layout.unpack(packed, Bookmark) if packed else Bookmark("")
    is_valid = bookmark.topic_id == extent.id and all(at <= extent.ends[each] for each, at in bookmark.offsets.items())
    return extent, packed, bookmark if is_valid else Bookmark(extent.id)


async def _unread(
    control: Control, extent: TopicOffsets, bookmark: Bookmark
) -> AsyncGenerator[tuple[int, Sequence[Record]], None]:
    for number, (start, end) in enumerate(zip(extent.starts, extent.ends, strict=True)):
        partition, first = Partition(Topic.CHANGELOG, number), max(start, bookmark.offsets.get(number, 0))
        async for records in control.broker.read(partition, first, end):
            if records:
                yield number, records


async def _newer(control: Control, records: Sequence[Record]) -> tuple[StoredArticles, dict[str, StoredArticle]]:
    states = []
    for record in records:
        with contextlib.suppress(msgspec.DecodeError):  # not ours
            states.append(_decode(record.value or b""))
    logged = {state.article.article_id: state for state in sorted(states, key=lambda state: state.revision)}
    stored = await StoredArticles.read_whole(control.store, control.store, logged)
    return stored, {name: state for name, state in logged.items() if state.revision > stored.found[name].revision}
