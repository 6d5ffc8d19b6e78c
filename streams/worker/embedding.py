"""Embeds the articles that their batch had no time for, newest first, while traffic goes on."""

import asyncio
import contextlib
import time
from collections.abc import Sequence, Set

from xxhash import xxh32_intdigest

from streams.worker import metrics
from streams.worker.poison import find_poison
from tidings.events import Article
from tidings.models import Embeddings, Model
from tidings.state.embeddings import StoredEmbeddings
from tidings.state.journal import Entry
from tidings.state.replica import Replica
from tidings.stores.store import ConflictError

IDLE_SECONDS = 0.05
_STEP_SECONDS = 0.5  # about how long a breaking story waits behind an archive
_FIRST_STEP, _LONGEST_STEP = 16, 1000


def embed_around_poison(model: Model, articles: Sequence[Article]) -> tuple[Embeddings, dict[str, str]]:
    """An article that makes the model raise is embedded as if it were empty. Returns the causes too, by its id."""
    blank = Article("")
    try:
        return model.embed_articles(articles), {}
    except Exception:
        if not (poison := find_poison(articles, lambda some: model.embed_articles([blank, *some]))):
            raise
    embeddings = model.embed_articles([blank if id(article) in poison else article for article in articles])
    return embeddings, {article.article_id: poison[id(article)] for article in articles if id(article) in poison}


class BackgroundEmbedder:
    """Each article is left to the owner of the partition that its id hashes to."""

    def __init__(self, replica: Replica, owned: Set[int], partitions: int) -> None:
        self._replica, self._owned, self._partitions = replica, owned, partitions
        self._oldest_first: list[tuple[float, str]] = []
        self._listed: set[str] = set()
        self._step = _FIRST_STEP

    async def run(self) -> None:
        while True:
            metrics.UNEMBEDDED.set(len(self._replica.unembedded))
            if not (article_ids := self._next()):
                await asyncio.sleep(IDLE_SECONDS)
                continue
            started = time.monotonic()
            with contextlib.suppress(ConflictError):
                await self._embed(article_ids)
            self._listed.difference_update(article_ids)
            if len(article_ids) == self._step:
                pace = _STEP_SECONDS / (time.monotonic() - started)
                self._step = max(_FIRST_STEP, min(int(self._step * min(pace, 2)), _LONGEST_STEP))

    def _next(self) -> list[str]:
        waiting = self._replica.unembedded
        if not waiting:
            self._oldest_first, self._listed = [], set()
        elif new := waiting.keys() - self._listed:
            self._listed |= new
            self._oldest_first += ((waiting[name], name) for name in new if self._is_ours(name))
            self._oldest_first.sort()
        elif not self._oldest_first:
            self._listed &= waiting.keys()
        taken = [name for _, name in self._oldest_first[-self._step :]]
        del self._oldest_first[-self._step :]
        return taken

    def _is_ours(self, article_id: str) -> bool:
        return xxh32_intdigest(article_id.encode()) % self._partitions in self._owned

    async def _embed(self, article_ids: list[str]) -> None:
        replica = self._replica
        model, known = replica.engine.model, replica.engine.catalogue.edits
        table = StoredEmbeddings(replica.store, model.id)
        stale = await table.stale(article_ids)
        if replica.engine.catalogue.edits == known:
            for name in set(article_ids) - stale.found.keys():  # a swap has embedded it, or it has left the store
                replica.unembedded.pop(name, None)
        if articles := [each.article for each in stale.found.values()]:
            embeddings, _ = await asyncio.to_thread(embed_around_poison, model, articles)
            if replica.engine.model is model:
                change = table.written(articles, embeddings)
                await replica.commit(replica.guard | stale.unchanged() | change, Entry(article_ids=list(stale.found)))
