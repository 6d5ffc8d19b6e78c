"""Event files: JSON Lines in which each event says its `type`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Literal

from msgspec import Struct

from tidings.errors import BadEventError
from tidings.events import Article, Event, Interaction, Request, decode
from tidings.files.entries import ARTICLES, OPENING, TRAFFIC, UNDATED, BadFileError, Entry, ReadContext
from tidings.files.opening import line_blocks


class _Line(Struct, gc=False):
    type: Literal["article", "interaction", "request"]


def read(path: Path, context: ReadContext) -> Iterator[Entry]:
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
                time, precedence = _place_article(event, time, precedence, context)
            else:
                event = decode(line, Interaction) if line_type == "interaction" else decode(line, Request)
                precedence = TRAFFIC
                if event.at is not None:
                    time = event.at
                elif (time := _continued(time, context)) != UNDATED:
                    event.at = time
                    context.assumed["without a time"] += 1
        except BadEventError as error:
            raise BadFileError(path, number, f"{error}; each line must be one event, in UTF-8") from None
        yield time, OPENING if time == UNDATED else precedence, event
    context.last_line = _continued(time, context), max(precedence, context.last_line[1])


def _continued(time_before: float, context: ReadContext) -> float:
    """At the top of a file, the line before is the last of the previous file."""
    return context.last_line[0] if time_before == UNDATED else time_before


def _place_article(article: Article, time_before: float, precedence: int, context: ReadContext) -> tuple[float, int]:
    """A new article goes by its date. An update goes neither before the line above nor before what it updates."""
    known = article.article_id in context.article_times
    if article.title is not None and not known:
        if article.published_at is None and time_before != UNDATED:
            article.published_at = time_before
            context.assumed["without a time"] += 1
        time = context.article_times[article.article_id] = article.published_at or UNDATED
        return time, precedence
    time = max(_continued(time_before, context), article.published_at or UNDATED)
    if known:
        time = context.article_times[article.article_id] = max(time, context.article_times[article.article_id])
    elif article.withdrawn or (article.published_at is None and len(article.given()) > 1):
        context.assumed["updates of articles that no earlier line has"] += 1
    else:
        raise BadEventError("a new article needs a `title`")
    return time, max(precedence, context.last_line[1])
