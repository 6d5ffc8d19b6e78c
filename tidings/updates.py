"""How an article's updates add up to the whole article."""

from collections.abc import Container, Iterable
from typing import Any, cast, get_args

from msgspec.structs import replace

from tidings.events import Article, Clearable, Event

_ALL_BUT_WITHDRAWN = cast(tuple[Clearable, ...], ("title", *get_args(Clearable)))


def deletion(article_id: str) -> Article:
    """The update that a tombstone stands for. A withdrawal outlasts it."""
    return Article(article_id, clear=_ALL_BUT_WITHDRAWN)


def is_deletion(update: Article) -> bool:
    return update.clear == _ALL_BUT_WITHDRAWN


def changes_in(update: Article) -> dict[str, Any]:
    """By field, its new value, which is None for one that is cleared."""
    changes: dict[str, Any] = {**dict.fromkeys(update.clear or ()), **update.given()}
    return {name: value for name, value in changes.items() if name not in ("article_id", "clear")}


def apply_update(article: Article | None, update: Article, superseded: Container[str] = ()) -> Article:
    """Fields that the update omits keep their values, as do the `superseded` ones, which a later record has set."""
    fields = {name: value for name, value in changes_in(update).items() if name not in superseded}
    return replace(article or Article(update.article_id), **fields)


def whole_articles(events: Iterable[Event]) -> dict[str, Article]:
    """Each article as these events, in order, leave it."""
    articles: dict[str, Article] = {}
    for event in events:
        if isinstance(event, Article):
            articles[event.article_id] = apply_update(articles.get(event.article_id), event)
    return articles
