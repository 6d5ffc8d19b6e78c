"""What the article agent does with a batch: merge, embed, store, log."""

import asyncio
import math
import time
from typing import NamedTuple

from msgspec.structs import replace

from streams.worker import metrics
from streams.worker.batch import Batch
from streams.worker.embedding import embed_around_poison
from streams.worker.outbox import Outbox
from streams.worker.timekeeping import Dating, Timekeeping
from tidings.events import Article
from tidings.models import Model
from tidings.state.articles import StoredArticles
from tidings.state.changelog import log_articles
from tidings.state.control import Control
from tidings.state.cutoffs import Cutoff
from tidings.state.embeddings import StoredEmbeddings
from tidings.state.journal import Entry
from tidings.state.merging import Origin, StoredArticle, merge
from tidings.state.replica import Replica
from tidings.stores.store import Change
from tidings.updates import is_deletion, surplus_attributes

EMBEDDING_SECONDS = 0.08  # live clicks wait for this; the rest of a batch is embedded in the background
_FIRST_EMBEDDED = 4
_NO_TITLE = "Object missing required field `title`, and the article is unknown; its other fields wait for one"


class _Incoming(NamedTuple):
    event: Article
    origin: Origin
    sent: float
    is_before_upgrade: bool


class ArticleSteps:
    def __init__(self, replica: Replica, outbox: Outbox, timekeeping: Timekeeping, control: Control) -> None:
        self._replica, self._outbox, self._timekeeping, self._control = replica, outbox, timekeeping, control
        self.upgrade = Cutoff("", [])

    async def apply(self, batch: Batch[Article]) -> None:
        """Raises `ConflictError`, having changed nothing, if another process got in between."""
        replica, updates = self._replica, self._updates(batch)

        # 1. Merge each update into what is stored.
        stored = await StoredArticles.read_whole(replica, replica.store, {each.event.article_id: 0 for each in updates})
        before = stored.found
        clock = await self._timekeeping.advance_by_articles(_datings(updates, before))
        guard, model, after = replica.guard, replica.engine.model, dict(before)
        for each in updates:
            date = each.sent if clock.is_live or not clock.event_time else clock.now(time.time())
            after[each.event.article_id] = _merged(after[each.event.article_id], each, date)
        changed = {name: now for name, now in after.items() if now is not before[name]}

        # 2. Embed the texts that changed, off the event loop. Under live traffic, only as many as it can wait for.
        rewritten = [now.article for name, now in changed.items() if now.text != before[name].text]
        seconds = math.inf if not clock.is_live else 0 if any(run.lag for run in batch.runs) else EMBEDDING_SECONDS
        embeddings, causes = await self._embed(model, rewritten, seconds)
        causes |= {name: _NO_TITLE for name, now in changed.items() if not (now.article.title or now.article.withdrawn)}
        events = [each.event for each in updates if each.event.article_id in causes and not is_deletion(each.event)]
        batch.reject({id(event): causes[event.article_id] for event in events}, still_apply=True)
        batch.reject(_surplus(updates, after), still_apply=True)

        # 3. Write articles and offsets together, but not under earlier lists: those would be dated after reads that
        # they know nothing of, and could offer authors their own articles.
        if batch.follows:
            await batch.follows.next_may_write.wait()
        stats = replace(batch.stats(time.time()), articles=len(updates))
        entry = Entry(clock, article_ids=list(changed), is_rebuild=batch.is_rebuild, traffic=stats)
        await replica.commit(batch.advance_offsets() | guard | stored.replaced_by(changed) | embeddings, entry)
        metrics.record(stats)

        # 4. Send the new states, with any that a dead worker left unsent, and the dead letters.
        unsent = {
            event.article_id
            for run in batch.runs
            for record, event in run
            if isinstance(event, Article) and record.offset >= run.cursor.sent
        }
        await log_articles(self._control, unsent | changed.keys())
        await self._outbox.send_dead_letters(batch.rejected())

    def _updates(self, batch: Batch[Article]) -> list[_Incoming]:
        updates, upgrade = [], self.upgrade
        for run in batch.runs:
            topic_id, number = run.cursor.topic_id, run.cursor.partition.number
            for (record, event), sent in zip(run, run.sent, strict=True):
                if isinstance(event, Article) and record.offset >= run.cursor.applied:
                    is_copy = topic_id != upgrade.topic_id
                    is_earlier = sent <= upgrade.at if is_copy else upgrade.follows(topic_id, number, record.offset)
                    updates.append(_Incoming(event, Origin.of(topic_id, number, record), sent, is_earlier))
        return updates

    async def _embed(self, model: Model, articles: list[Article], seconds: float) -> tuple[Change, dict[str, str]]:
        change, causes, deadline = Change(), dict[str, str](), time.monotonic() + seconds
        start, count = 0, len(articles) if seconds == math.inf else _FIRST_EMBEDDED
        while model.cluster_count and (part := articles[start : start + count]) and time.monotonic() < deadline:
            embeddings, poison = await asyncio.to_thread(embed_around_poison, model, part)
            change |= StoredEmbeddings(self._replica.store, model.id).written(part, embeddings)
            causes |= poison
            start, count = start + count, 2 * count
        return change, causes


def _datings(updates: list[_Incoming], known: dict[str, StoredArticle]) -> list[Dating]:
    """An edit that gives no date says nothing of the time."""
    return [
        (event.article_id, event.published_at or sent, sent)
        for event, _, sent, _ in updates
        if event.published_at or (event.title and not known[event.article_id].article.published_at)
    ]


def _surplus(updates: list[_Incoming], merged: dict[str, StoredArticle]) -> dict[int, str]:
    return {
        id(event): f"The article has no room for the attributes {', '.join(keys)}; the rest of the record applies"
        for event, *_ in updates
        if (keys := surplus_attributes(merged[event.article_id].article, event))
    }


def _merged(stored: StoredArticle, update: _Incoming, date: float) -> StoredArticle:
    event, origin, sent, is_before_upgrade = update
    if is_before_upgrade:
        return merge(
            stored, Article(event.article_id, withdrawn=True) if is_deletion(event) else event, origin, sent, date
        )
    # Release 0.1.0 kept no offsets, but whatever it applied came before this.
    return merge(
        stored, event, origin, sent, date, after=0 if stored.progress else max(stored.stamps.values(), default=0)
    )
