"""What the article agent does with a batch: merge, embed, store."""

import asyncio
import time

from msgspec.structs import replace

from streams.worker import metrics
from streams.worker.batch import Batch
from streams.worker.outbox import Outbox
from streams.worker.poison import find_poison
from tidings.codecs.records import sent_at
from tidings.engine.clock import Timekeeper
from tidings.events import Article
from tidings.state.articles import StoredArticles, merge
from tidings.state.embeddings import StoredEmbeddings
from tidings.state.journal import Entry
from tidings.state.replica import Replica

_NO_TITLE = "Object missing required field `title`, and the article is unknown; its other fields wait for one"


class ArticleSteps:
    def __init__(self, replica: Replica, outbox: Outbox, timekeeper: Timekeeper) -> None:
        self._replica, self._outbox, self._timekeeper = replica, outbox, timekeeper

    async def apply(self, batch: Batch[Article]) -> None:
        """Raises `ConflictError`, having changed nothing, if another process got in between."""
        replica, wall = self._replica, time.time()
        updates = [
            (round(sent_at(record, wall) * 1000), event)
            for run in batch.runs
            for record, event in run
            if isinstance(event, Article) and record.offset >= run.cursor.applied
        ]
        updates.sort(key=lambda update: update[0])

        # 1. Merge each update into what is stored.
        stored = await StoredArticles.read(replica, dict.fromkeys(update.article_id for _, update in updates))
        guard, model = replica.guard, replica.engine.model
        before = (await stored.with_bodies(replica.store)).found
        after = dict(before)
        for timestamp, update in updates:
            after[update.article_id] = merge(after.get(update.article_id), update, timestamp)

        # 2. Embed the texts that changed, off the event loop.
        changed = [now.article for name, now in after.items() if name not in before or before[name].text != now.text]
        texts = {article.article_id: article.text for article in changed}
        try:
            embeddings = await asyncio.to_thread(model.embed, list(texts.values()))
        except Exception:
            poison = await asyncio.to_thread(
                find_poison, changed, lambda some: model.embed(["", *(article.text for article in some)])
            )
            if not poison:
                raise
            causes = {article.article_id: poison[id(article)] for article in changed if id(article) in poison}
            batch.reject(
                {id(update): causes[update.article_id] for _, update in updates if update.article_id in causes}
            )
            return await self.apply(batch)
        untitled = {name for name, now in after.items() if not now.article.title and not now.article.withdrawn}
        batch.reject({id(each): _NO_TITLE for _, each in updates if each.article_id in untitled}, still_apply=True)

        # 3. Write articles and offsets together, but not under earlier lists: those would be dated after reads that
        # they know nothing of, and could offer authors their own articles.
        if batch.follows:
            await batch.follows.next_may_write.wait()
        change = batch.advance_offsets() | guard | stored.replaced_by(after)
        if model.cluster_count:
            change |= StoredEmbeddings(replica.store, model.id).written(texts, embeddings)
        times = [at for name, now in after.items() if name not in before and (at := now.article.published_at)]
        wall = time.time()
        clock = self._timekeeper.advance(replica.clock, times, wall, of_articles=True, sent=batch.sent_at(wall))
        stats = replace(batch.stats(wall), articles=len(updates))
        await replica.commit(change, Entry(clock, article_ids=list(after), is_rebuild=batch.is_rebuild, traffic=stats))
        self._timekeeper.remember(times)
        metrics.record(stats)

        # 4. Send the dead letters.
        await self._outbox.send_dead_letters(batch.rejected())
        return None
