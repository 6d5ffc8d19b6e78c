"""What the article agent does with a batch: merge, embed, store."""

import asyncio
import time
from collections.abc import Sequence

from msgspec.structs import replace

from streams.worker import metrics
from streams.worker.batch import Batch
from streams.worker.outbox import Outbox
from streams.worker.poison import find_poison
from tidings.codecs.records import sent_at
from tidings.engine.clock import Timekeeper
from tidings.events import Article
from tidings.state import layout
from tidings.state.articles import merge, with_bodies
from tidings.state.layout import Entry, StoredArticle
from tidings.state.replica import Replica
from tidings.stores.store import Change, Fields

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
        names = list({article.article_id.encode(): None for _, article in updates})
        values = (await replica.read(layout.ARTICLES, names)).values
        guard, model = replica.guard, replica.engine.model
        before = await self._whole(values)
        after = dict(before)
        for timestamp, update in updates:
            after[update.article_id] = merge(after.get(update.article_id), update, timestamp)

        # 2. Embed the texts that changed, off the event loop.
        changed = [now.article for name, now in after.items() if name not in before or before[name].text != now.text]
        texts = [article.text for article in changed]
        try:
            embeddings = await asyncio.to_thread(model.embed, texts)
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

        # 3. Write articles and positions together, but not under earlier lists: those would be dated after reads that
        # they know nothing of, and could offer authors their own articles.
        if batch.follows:
            await batch.follows.next_may_write.wait()
        write = {**batch.new_positions(), **_article_fields(after)}
        if model.cluster_count:
            rows = layout.pack_embeddings(texts, embeddings)
            write[layout.embeddings_table(model.id)] = {
                a.article_id.encode(): row for a, row in zip(changed, rows, strict=True)
            }
        tokens = dict(zip(names, layout.tokens_of(values), strict=True))
        times = [at for name, now in after.items() if name not in before and (at := now.article.published_at)]
        wall = time.time()
        clock = self._timekeeper.advance(replica.clock, times, wall, of_articles=True, sent=batch.sent_at(wall))
        traffic = replace(batch.traffic(wall), articles=len(updates))
        change = Change({**batch.expected_positions(), layout.META: guard, layout.ARTICLES: tokens}, write)
        await replica.commit(
            change, Entry(clock, article_ids=list(after), is_rebuild=batch.is_rebuild, traffic=traffic)
        )
        self._timekeeper.remember(times)
        metrics.record(traffic)

        # 4. Send the dead letters.
        await self._outbox.send_dead_letters(batch.rejected())
        return None

    async def _whole(self, values: Sequence[bytes | None]) -> dict[str, StoredArticle]:
        stored = [layout.stored_article(value) for value in values if value]
        articles = await with_bodies(self._replica.store, [each.article for each in stored]) if stored else []
        return {
            article.article_id: replace(each, article=article) for each, article in zip(stored, articles, strict=True)
        }


def _article_fields(articles: dict[str, StoredArticle]) -> Fields:
    token = layout.new_token()
    return {
        layout.META: {layout.ARTICLES_TOKEN: token},
        layout.ARTICLES: {
            name.encode(): token + layout.pack(replace(stored, article=replace(stored.article, body=None)))
            for name, stored in articles.items()
        },
        layout.BODIES: {
            name.encode(): (stored.article.body or "").encode() or None for name, stored in articles.items()
        },
    }
