"""Each article's whole state, in a compacted topic. It outlasts the input topic's retention, and restores the store.

A state is logged after the store has it. So if the changelog has a newer one than the store, the store has lost it.
"""

import contextlib
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from tidings.brokers.broker import Record
from tidings.brokers.settings import Topic
from tidings.state.articles import StoredArticles, scan_article_ids
from tidings.state.bookmarks import Changelog
from tidings.state.control import Control
from tidings.state.merging import StoredArticle
from tidings.state.offsets import has_lost_records
from tidings.stores.store import Change, ConflictError

_decode = msgspec.json.Decoder(StoredArticle).decode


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
    if await has_lost_records(control.broker, control.store, Topic.ARTICLES):
        return True
    changelog = await Changelog.open(control.broker, control.store, Topic.CHANGELOG)
    async with contextlib.aclosing(changelog.unread()) as unread:
        async for records in unread:
            if (await _newer(control, records))[1]:
                return True
    return False


async def _sync(control: Control) -> None:
    changelog = await Changelog.open(control.broker, control.store, Topic.CHANGELOG)
    await control.sync()
    restored: set[str] = set()
    async for records in changelog.unread():
        stored, newer = await _newer(control, records)
        await changelog.commit(stored.replaced_by(newer))
        restored.update(newer)
    if not changelog.bookmark.is_filled:
        await changelog.commit(Change())
        async for article_ids in scan_article_ids(control.store, with_retired=True):
            await log_articles(control, set(article_ids) - restored)
        changelog.bookmark.is_filled = True
        await changelog.commit(Change())


async def _newer(control: Control, records: Sequence[Record]) -> tuple[StoredArticles, dict[str, StoredArticle]]:
    states = []
    for record in records:
        with contextlib.suppress(msgspec.DecodeError):  # not ours
            states.append(_decode(record.value or b""))
    logged = {state.article.article_id: state for state in sorted(states, key=lambda state: state.revision)}
    stored = await StoredArticles.read_whole(control.store, control.store, logged)
    return stored, {name: state for name, state in logged.items() if state.revision > stored.found[name].revision}
