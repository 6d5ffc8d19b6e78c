"""Articles in the store."""

from array import array
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from msgspec.structs import replace

from tidings.state import layout
from tidings.state.journal import Entry
from tidings.state.merging import StoredArticle
from tidings.stores.store import Change, Source, Store


class StoredArticles(NamedTuple):
    """Some articles as they were read. `found` lacks those that the store does not have."""

    found: dict[str, StoredArticle]
    tokens: dict[str, bytes | None]

    @classmethod
    async def read(cls, source: Source, article_ids: Iterable[str]) -> Self:
        """Without their bodies."""
        ids = list(article_ids)
        values = (await source.read(layout.ARTICLES, list(map(str.encode, ids)))).values
        found = {name: unpack_article(value) for name, value in zip(ids, values, strict=True) if value}
        return cls(found, dict(zip(ids, layout.tokens_of(values), strict=True)))

    async def with_bodies(self, store: Store) -> Self:
        names = list(map(str.encode, self.found))
        bodies = (await store.read(layout.BODIES, names)).values if names else []
        vectors = (await store.read(layout.VECTORS, names)).values if names else []
        whole = {}
        for (name, stored), body, vector in zip(self.found.items(), bodies, vectors, strict=True):
            embedding = tuple(array("f", vector)) if vector else None
            whole[name] = replace(
                stored, article=replace(stored.article, body=(body or b"").decode(), embedding=embedding)
            )
        return self._replace(found=whole)

    @classmethod
    async def read_whole(cls, source: Source, store: Store, article_ids: Iterable[str]) -> Self:
        """For a writer: with their bodies, with the retired ones, and with a blank for each that is unknown."""
        stored = await (await cls.read(source, article_ids)).with_bodies(store)
        missing = [name for name in stored.tokens if name not in stored.found]
        retired = (await store.read(layout.RETIRED, list(map(str.encode, missing)))).values if missing else []
        for name, value in zip(missing, retired, strict=True):
            stored.found[name] = unpack_article(value) if value else StoredArticle.unknown(name)
        return stored

    def only(self, article_ids: Sequence[str]) -> Self:
        return type(self)(
            {name: self.found[name] for name in article_ids}, {name: self.tokens[name] for name in article_ids}
        )

    def unchanged(self) -> Change:
        return Change({layout.ARTICLES: {name.encode(): token for name, token in self.tokens.items()}})

    def replaced_by(self, articles: Mapping[str, StoredArticle]) -> Change:
        """Unless another process has written one of them since. `articles` have their bodies."""
        if not articles:
            return Change()
        token = layout.new_token()
        tables: dict[str, dict[bytes, bytes | None]] = defaultdict(dict)
        for name, stored in articles.items():
            value = token + layout.pack(replace(stored, article=stored.article.brief()))
            tables[layout.ARTICLES][name.encode()] = None if stored.is_retired else value
            tables[layout.RETIRED][name.encode()] = value if stored.is_retired else None
            tables[layout.BODIES][name.encode()] = (stored.article.body or "").encode() or None
            tables[layout.VECTORS][name.encode()] = array("f", stored.article.embedding or ()).tobytes() or None
        return self.only(list(articles)).unchanged() | Change(
            write={layout.META: {layout.ARTICLES_TOKEN: token}} | tables,
            entry=Entry(article_ids=list(articles)).packed(),
        )


def unpack_article(value: bytes) -> StoredArticle:
    return layout.unpack(value[layout.TOKEN_BYTES :], StoredArticle)


async def count_articles(store: Store) -> int:
    return await store.count(layout.ARTICLES)


async def scan_articles(store: Store) -> AsyncIterator[list[StoredArticle]]:
    """Without their bodies."""
    async for part in store.scan(layout.ARTICLES):
        yield list(map(unpack_article, part.values()))


async def scan_article_ids(store: Store, with_retired: bool = False) -> AsyncIterator[list[str]]:
    for table in (layout.ARTICLES, layout.RETIRED)[: 1 + with_retired]:
        async for part in store.scan(table):
            yield list(map(bytes.decode, part))
