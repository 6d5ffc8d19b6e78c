"""Turns one of feedparser's entries into an article."""

import html
import re
from typing import Any

from msgspec import Struct

from streams.feeds.dates import seconds_of
from streams.feeds.images import image_of
from streams.feeds.links import absolute, without_tracking
from streams.feeds.markup import Content, from_html, from_text, one_line
from tidings.errors import BadEventError
from tidings.events import MAX_ID_LENGTH, MAX_TITLE_LENGTH, Article, Attributes

MAX_BODY_LENGTH = 50_000  # with the other fields at their longest, a record still fits
_MAX_TAGS, _MAX_LABEL_LENGTH, _MAX_AUTHOR_LENGTH = 100, 256, 1000
_WORDPRESS_FOOTER = re.compile(r"\nThe post .{1,500} (appeared first|first appeared) on .{1,200}\Z")


class Entry(Struct):
    article: Article
    updated_at: float | None = None
    """Dates a new article that has no `published_at`. It moves with every edit, so it dates no other."""


def read_entry(entry: Any, base: str, default_author: str, notes: list[str]) -> Entry:
    """Raises `BadEventError` if it cannot be an article. Lesser faults are added to `notes`."""
    link = _link(entry, base)
    article_id = entry.get("id", "").strip() or link
    if not article_id:
        raise BadEventError("it has no guid and no http(s) link")
    if len(article_id) > MAX_ID_LENGTH:
        raise BadEventError(f"its id is longer than {MAX_ID_LENGTH} characters")
    if not (title := one_line(_content(entry.get("title_detail")).text)):
        raise BadEventError("it has no title")

    contents = [_content(each) for each in (*entry.get("content", ()), entry.get("summary_detail"))]
    body = max((each.text for each in contents), key=len) or from_html(entry.get("media_caption", "")).text
    image = image_of(entry, [each for content in contents for each in content.images], link or base)
    attributes: Attributes = {"image": image, "author": author_of(entry) or default_author}
    url = absolute(entry.get("feedburner_origlink")) or link
    tags = _tags(entry)
    published, updated = (dict.get(entry, name) for name in ("published", "updated"))  # `entry.get` mixes them
    article = Article(
        article_id,
        title=title[:MAX_TITLE_LENGTH],
        published_at=seconds_of(published, notes) if published else None,
        body=_WORDPRESS_FOOTER.sub("", body)[:MAX_BODY_LENGTH] or None,
        section=tags[0] if tags else None,
        url=url and without_tracking(url),
        tags=tags or None,
        attributes={name: value for name, value in attributes.items() if value} or None,
    )
    return Entry(article, seconds_of(updated, notes) if updated and not article.published_at else None)


def _link(entry: Any, base: str) -> str | None:
    alternates = [each for each in entry.get("links", ()) if each.get("rel") == "alternate"]
    alternates.sort(key=lambda each: "html" not in each.get("type", ""))
    links = (absolute(each.get("href"), base) for each in alternates)
    # feedparser offers a guid as the link even if it is a mere number, so that one gets no base.
    return next(filter(None, links), None) or absolute(entry.get("link"))


def _content(detail: Any) -> Content:
    kind = detail["type"] if detail else ""
    if "html" in kind:
        return from_html(detail["value"])
    return from_text(detail["value"] if kind.startswith("text/") else "")


def author_of(source: Any) -> str:
    """Names only: an e-mail address is not for a page."""
    names = (one_line(from_html(each.get("name", "")).text) for each in source.get("authors", ()))
    return ", ".join(dict.fromkeys(filter(None, names)))[:_MAX_AUTHOR_LENGTH]


def _tags(entry: Any) -> tuple[str, ...]:
    written = [each["label"] or each["term"] or "" for each in entry.get("tags", ())]
    written += [word for name in ("media_words", "itunes_words") for word in entry.get(name, "").split(",")]
    # WordPress escapes them inside CDATA, and in a malformed feed, feedparser escapes that again.
    labels = (one_line(html.unescape(html.unescape(each))) for each in written)
    # Blogger files every post under the URL of a schema.
    words = (label[:_MAX_LABEL_LENGTH] for label in labels if label and not label.startswith(("http://", "https://")))
    return tuple(dict.fromkeys(words))[:_MAX_TAGS]
