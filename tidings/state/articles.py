"""How records on the article topic add up to articles: for each field, the latest record wins, on any partition."""

from collections.abc import Sequence

from msgspec.structs import replace

from tidings.events import Article
from tidings.models.encoders.text import MAX_CHARACTERS
from tidings.state import layout
from tidings.state.layout import StoredArticle
from tidings.stores.store import Store

_FIRST_RECORD = "first record"  # a stamp that stands in for `published_at` until a record gives one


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
    return StoredArticle(article, layout.text_digest(article.text), stamps)


async def with_bodies(store: Store, articles: Sequence[Article]) -> list[Article]:
    bodies = (await store.read(layout.BODIES, [article.article_id.encode() for article in articles])).values
    return [replace(article, body=(body or b"").decode()) for article, body in zip(articles, bodies, strict=True)]


async def texts_of(store: Store, articles: Sequence[Article]) -> list[str]:
    return [article.text for article in await with_bodies(store, articles)]
