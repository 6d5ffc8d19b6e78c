"""How an article's updates add up to the whole article."""

from collections.abc import Container, Iterable
from typing import Any, cast, get_args

import msgspec
from msgspec.structs import replace

from tidings.events import MAX_ATTRIBUTE_BYTES, MAX_ATTRIBUTES, Article, Attributes, Clearable, Event
from tidings.selectors import ATTRIBUTE

_ALL_BUT_WITHDRAWN = cast(tuple[Clearable, ...], ("title", *get_args(Clearable)))


def deletion(article_id: str) -> Article:
    """The update that a tombstone stands for. A withdrawal outlasts it."""
    return Article(article_id, clear=_ALL_BUT_WITHDRAWN)


def is_deletion(update: Article) -> bool:
    return update.clear == _ALL_BUT_WITHDRAWN


def changes_in(update: Article) -> dict[str, Any]:
    """By field, its new value, which is None for one that is cleared. Each attribute is a field of its own."""
    given = update.given()
    attributes = {ATTRIBUTE + key: value for key, value in given.pop("attributes", {}).items()}
    changes: dict[str, Any] = {**dict.fromkeys(update.clear or ()), **given, **attributes}
    return {name: value for name, value in changes.items() if name not in ("article_id", "clear")}


def apply_update(article: Article | None, update: Article, superseded: Container[str] = ()) -> Article:
    """Fields that the update omits keep their values, as do the `superseded` ones, which a later record has set."""
    article = article or Article(update.article_id)
    changes = {name: value for name, value in changes_in(update).items() if name not in superseded}
    fields = {name: value for name, value in changes.items() if not name.startswith(ATTRIBUTE)}
    if update.attributes or "attributes" in fields:
        before = article.attributes or {}
        kept = {key: before[key] for key in before if "attributes" not in fields or ATTRIBUTE + key in superseded}
        given = {name.removeprefix(ATTRIBUTE): changes[name] for name in changes if name not in fields}
        fields["attributes"] = _with_attributes(kept, {} if "attributes" in superseded else given)[0] or None
    return replace(article, **fields)


def surplus_attributes(article: Article, update: Article) -> list[str]:
    """Those of the update for which the article has no room."""
    return _with_attributes(article.attributes or {}, update.attributes)[1] if update.attributes else []


def _with_attributes(before: Attributes, given: Attributes) -> tuple[Attributes, list[str]]:
    """Also returns the keys that did not fit."""
    after: Attributes = {key: value for key, value in (before | given).items() if value is not None}
    if _fits(after):
        return after, []
    after, surplus = {key: value for key, value in before.items() if given.get(key, value) is not None}, []
    for key, value in given.items():
        if value is not None and _fits(larger := after | {key: value}):
            after = larger
        elif value is not None:
            surplus.append(key)
    return after, surplus


def _fits(attributes: Attributes) -> bool:
    return len(attributes) <= MAX_ATTRIBUTES and len(msgspec.json.encode(attributes)) <= MAX_ATTRIBUTE_BYTES


def whole_articles(events: Iterable[Event]) -> dict[str, Article]:
    """Each article as these events, in order, leave it."""
    articles: dict[str, Article] = {}
    for event in events:
        if isinstance(event, Article):
            articles[event.article_id] = apply_update(articles.get(event.article_id), event)
    return articles
