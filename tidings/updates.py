"""How an article's updates add up to the whole article."""

from collections.abc import Container, Iterable

from msgspec.structs import replace

from tidings.events import Article, Event


def apply_update(article: Article | None, update: Article, superseded: Container[str] = ()) -> Article:
    """Fields that the update omits keep their values, as do the `superseded` ones, which a later record has set."""
    fields = {name: value for name, value in update.given().items() if name not in superseded}
    return replace(article or Article(update.article_id), **fields)


def whole_articles(events: Iterable[Event]) -> dict[str, Article]:
    """Each article as these events, in order, leave it."""
    articles: dict[str, Article] = {}
    for event in events:
        if isinstance(event, Article):
            articles[event.article_id] = apply_update(articles.get(event.article_id), event)
    return articles
