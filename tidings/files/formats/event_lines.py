"""Event files: JSON Lines in which each event says its `type`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Literal

from msgspec import Struct

from tidings.errors import BadEventError
from tidings.events import Article, Event, Interaction, Request, decode
from tidings.files.entries import ARTICLES, OPENING, TRAFFIC, UNDATED, BadFileError, Entry, Reading
from tidings.files.opening import line_blocks


class _Line(Struct, gc=False):
    type: Literal["article", "interaction", "request"]


def read(path: Path, reading: Reading) -> Iterator[Entry]:
    time = UNDATED  # of the line before
    # Precedence never falls, which keeps line order, yet a file of articles goes ahead of a file of interactions.
    precedence = ARTICLES
    for number, line in enumerate(chain.from_iterable(line_blocks(path)), 1):
        if not line or line.isspace():
            continue
        event: Event
        try:
            line_type = decode(line, _Line).type
            if line_type == "article":
                event = decode(line, Article)
                time = _place_article(event, time, reading)
            else:
                event = decode(line, Interaction) if line_type == "interaction" else decode(line, Request)
                precedence = TRAFFIC
                if event.at is not None:
                    time = event.at
                elif time != UNDATED:
                    event.at = time
                    reading.assumed["without a time"] += 1
        except BadEventError as error:
            raise BadFileError(path, number, f"{error}; each line must be one event, in UTF-8") from None
        yield time, OPENING if time == UNDATED else precedence, event


def _place_article(article: Article, time_before: float, reading: Reading) -> float:
    """A new article goes by its date. An update goes neither before the line above nor before what it updates."""
    if (updated := reading.article_times.get(article.article_id)) is not None:
        time = max(time_before, updated, article.published_at or UNDATED)
    elif article.title is None:
        if not article.withdrawn and not article.given().keys() - {"article_id", "published_at"}:
            raise BadEventError("a new article needs a `title`")
        reading.assumed["updates of articles that no earlier line has"] += 1
        return max(time_before, article.published_at or UNDATED)
    else:
        time = article.published_at or time_before
        if article.published_at is None and time != UNDATED:
            article.published_at = time
            reading.assumed["without a time"] += 1
    reading.article_times[article.article_id] = time
    return time
