"""Articles in the store, and how records add up to them: for each field, the latest record wins, on any partition."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_digest

from tidings.events import Article
from tidings.models.encoders.text import MAX_CHARACTERS
from tidings.state import layout
from tidings.stores.store import Change, Source, Store

_FIRST_RECORD = "first record"  # a stamp that stands in for `published_at` until a record gives one


class StoredArticle(Struct, gc=False):
    article: Article
    text: bytes
    """A digest of what encoders read."""
    stamps: dict[str, int]
    """For each field, the timestamp of the record that set it."""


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
        whole = {
            name: replace(stored, article=replace(stored.article, body=(body or b"").decode()))
            for (name, stored), body in zip(self.found.items(), bodies, strict=True)
        }
        return self._replace(found=whole)

    def only(self, article_ids: Sequence[str]) -> Self:
        return type(self)(
            {name: self.found[name] for name in article_ids}, {name: self.tokens[name] for name in article_ids}
        )

    def unchanged(self) -> Change:
        return Change({layout.ARTICLES: {name.encode(): token for name, token in self.tokens.items()}})

    def replaced_by(self, articles: Mapping[str, StoredArticle]) -> Change:
        """Unless another process has written one of them since. `articles` have their bodies."""
        token, fields, bodies = layout.new_token(), {}, {}
        for name, stored in articles.items():
            fields[name.encode()] = token + layout.pack(replace(stored, article=replace(stored.article, body=None)))
            bodies[name.encode()] = (stored.article.body or "").encode() or None
        return self.unchanged() | Change(
            write={layout.META: {layout.ARTICLES_TOKEN: token}, layout.ARTICLES: fields, layout.BODIES: bodies}
        )


def merge(stored: StoredArticle | None, update: Article, timestamp: int) -> StoredArticle:
    """`stored` has its body here. Of records in the same millisecond, the one merged last wins."""
    article, stamps = (stored.article, stored.stamps) if stored else (Article(update.article_id), {})
    fields = {name: value for name, value in update.given().items() if timestamp >= stamps.get(name, 0)}
    fields.pop("article_id")
    stamps = stamps | dict.fromkeys(fields, timestamp)
    if "published_at" not in stamps and update.title:
        stamps[_FIRST_RECORD] = min(timestamp, stamps.get(_FIRST_RECORD, timestamp))
        fields["published_at"] = stamps[_FIRST_RECORD] / 1000
    if "body" in fields:
        fields["body"] = fields["body"][:MAX_CHARACTERS]
    article = replace(article, **fields)
    return StoredArticle(article, text_digest(article.text), stamps)


def text_digest(text: str) -> bytes:
    return xxh3_64_digest(text.encode())


def unpack_article(value: bytes) -> StoredArticle:
    return layout.unpack(value[layout.TOKEN_BYTES :], StoredArticle)


async def count_articles(store: Store) -> int:
    return await store.count(layout.ARTICLES)


async def scan_article_ids(store: Store) -> AsyncIterator[list[str]]:
    async for part in store.scan(layout.ARTICLES):
        yield list(map(bytes.decode, part))
