"""Each model's embeddings of the stored articles, and the write that makes another model the serving one."""

import contextlib
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from tidings.events import Article
from tidings.models import DIMENSIONS, Embeddings
from tidings.state import layout
from tidings.state.articles import StoredArticles
from tidings.state.journal import Entry, unpack_entries
from tidings.state.merging import input_digest
from tidings.state.models import UnknownModelError, Wanted, still_published
from tidings.stores.store import Change, ConflictError, Store, get

# `text` is a digest of the text that it was made from.
EMBEDDING = np.dtype([("text", "V8"), ("cluster", "<i4"), ("centrality", "<f4"), ("vector", "<f4", DIMENSIONS)])


class EmbeddingRows:
    """Embeddings end to end, as the store has them. Of an article's rows, the last counts."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self._data = bytearray()

    def extend(self, rows: Mapping[bytes, bytes]) -> None:
        self.ids += map(bytes.decode, rows)
        self._data += b"".join(rows.values())

    def embeddings(self) -> Embeddings:
        return _as_embeddings(self._data)


class StoredEmbeddings:
    """One model's."""

    def __init__(self, store: Store, model_id: str) -> None:
        self._store, self._model_id, self.table = store, model_id, layout.EMBEDDINGS + model_id

    async def read(self, article_ids: Iterable[str]) -> dict[bytes, bytes]:
        names = list(map(str.encode, article_ids))
        rows = (await self._store.read(self.table, names)).values
        return {name: row for name, row in zip(names, rows, strict=True) if row}

    def scan(self) -> AsyncIterator[dict[bytes, bytes]]:
        return self._store.scan(self.table)

    async def stale(self, article_ids: Sequence[str]) -> StoredArticles:
        """Those of these articles, with their bodies, that the model has not embedded as they now stand."""
        articles, rows = await StoredArticles.read(self._store, article_ids), await self.read(article_ids)
        stale = [
            name for name, each in articles.found.items() if not rows.get(name.encode(), b"").startswith(each.text)
        ]
        return await articles.only(stale).with_bodies(self._store)

    def written(self, articles: Sequence[Article], embeddings: Embeddings) -> Change:
        names = [article.article_id.encode() for article in articles]
        return Change(write={self.table: dict(zip(names, _pack(articles, embeddings), strict=True))})

    def deleted(self, article_ids: Iterable[str]) -> Change:
        return Change(write={self.table: dict.fromkeys(map(str.encode, article_ids))})

    async def fill(self, articles: StoredArticles, embeddings: Embeddings) -> bool:
        """Returns whether they were written, which they are not if an article has changed meanwhile."""
        whole = [stored.article for stored in articles.found.values()]
        try:
            await self._store.commit(
                still_published(self._model_id) | articles.unchanged() | self.written(whole, embeddings)
            )
        except ConflictError as conflict:
            if conflict.table == layout.MODELS:  # nothing would ever delete these rows
                raise UnknownModelError(self._model_id) from None
            return False
        return True


class SwapView(NamedTuple):
    """What a swap depends on, at one moment."""

    serving: str | None
    articles_token: bytes | None
    head: int
    entries: list[Entry] | None
    """Those since the head that was given; None if the journal does not go on from there."""

    @classmethod
    async def read(cls, store: Store, after: int | None = None) -> Self:
        (serving, token), head, entries = await store.read(layout.META, [layout.SERVING, layout.ARTICLES_TOKEN], after)
        return cls(
            serving.decode() if serving else None, token, head, None if entries is None else unpack_entries(entries)
        )

    def unchanged(self) -> Change:
        serving = self.serving.encode() if self.serving else None
        return Change({layout.META: {layout.SERVING: serving, layout.ARTICLES_TOKEN: self.articles_token}})


def announcement(model_id: str) -> Change:
    """Declares a model's embeddings complete, so that each process can load them ahead of the switch."""
    return Change(entry=Entry(control=[layout.EMBEDDINGS + model_id]).packed())


def switch(old: str | None, new: str) -> Change:
    return Change(
        write={layout.META: {layout.SERVING: new.encode()}},
        drop=[layout.PREPARING, *([layout.EMBEDDINGS + old] if old else [])],
        entry=Entry(control=[layout.META]).packed(),
    )


def announced_model(entry: Entry) -> str | None:
    prefix = layout.EMBEDDINGS
    return next((table.removeprefix(prefix) for table in entry.control if table.startswith(prefix)), None)


def drops_embeddings(entry: Entry) -> bool:
    """Whether it may be a switch or a pruning."""
    return entry.control == [layout.META]


async def drop_embeddings(store: Store, model_ids: Sequence[str]) -> None:
    """Of those that neither serve nor are wanted. A swap that was counting on them starts again."""
    while True:
        serving, wanted = await get(store, layout.META, layout.SERVING), await Wanted.read(store)
        unused = set(model_ids) - {(serving or b"").decode(), wanted.latest}
        if not (tables := [layout.EMBEDDINGS + name for name in unused if await store.count(layout.EMBEDDINGS + name)]):
            return
        change = Change(
            expect={layout.META: {layout.SERVING: serving}},
            write={layout.META: {layout.ARTICLES_TOKEN: layout.new_token()}},
            drop=tables,
            entry=Entry(control=[layout.META]).packed(),
        )
        with contextlib.suppress(ConflictError):
            await store.commit(change | wanted.unchanged())
            return


@contextlib.asynccontextmanager
async def preparing(store: Store, model_id: str) -> AsyncIterator[None]:
    """Asks a swap to wait for this process. If the block fails, the switch clears the mark."""
    name = layout.new_token()
    await store.commit(Change(write={layout.PREPARING: {name: model_id.encode()}}))
    yield
    await store.commit(Change(write={layout.PREPARING: {name: None}}))


async def is_anyone_preparing(store: Store) -> bool:
    return await store.count(layout.PREPARING) > 0


def unpack_embeddings(rows: Iterable[bytes | None]) -> Embeddings:
    """A missing one is blank."""
    (blank,) = _pack([Article("")], Embeddings.blank(1))
    return _as_embeddings(b"".join(row or blank for row in rows))


def _pack(articles: Sequence[Article], embeddings: Embeddings) -> list[bytes]:
    rows = np.zeros(len(articles), EMBEDDING)
    rows["text"] = np.frombuffer(b"".join(map(input_digest, articles)), "V8")
    rows["vector"], rows["cluster"], rows["centrality"] = embeddings
    return [row.tobytes() for row in rows]


def _as_embeddings(data: bytes | bytearray) -> Embeddings:
    rows = np.frombuffer(data, EMBEDDING)
    return Embeddings(rows["vector"], rows["cluster"], rows["centrality"])
