"""Pushshift and Arctic Shift dumps. Scores and comment counts are never read: they were recorded long afterwards."""

import html
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from tidings.errors import TidingsError
from tidings.events import MAX_ID_LENGTH, MAX_TITLE_LENGTH, MAX_URL_LENGTH, Article, Id, Interaction, Label, Time
from tidings.files.entries import ARTICLES, TRAFFIC, Entry, ReadContext
from tidings.files.opening import damaged, line_blocks

_NOT_READERS = frozenset({None, "", "[deleted]", "[removed]", "AutoModerator"})
_NO_TEXT = frozenset({"", "[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]"})
_MAX_BODY = 40_000  # Reddit's own limit
_ENTITY = re.compile(r"&(?:amp;)?(#?\w{1,32};)")  # often escaped twice
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")
_MARKS = re.compile(r"\*\*+|~~|\u200b|\\(?=[^\w\s]|_)|^(?:#+|>+) ?", re.MULTILINE)


class _RedditRecord(Struct, gc=False):
    """A post, or, if it has a `link_id`, a comment."""

    created_utc: Time
    id: Id | int | None = None
    link_id: Annotated[str, Meta(min_length=4, max_length=MAX_ID_LENGTH)] | None = None
    author: Label | None = None
    subreddit: Label | None = None
    title: str | None = None
    selftext: str | None = None
    url: str | None = None
    permalink: str | None = None


_decode = msgspec.json.Decoder(_RedditRecord, strict=False).decode


def recognises(start: bytes) -> bool:
    return b'"created_utc"' in start and b'"article_id"' not in start


def read(path: Path, context: ReadContext) -> Iterator[Entry]:
    skipped = context.skipped
    wanted = {name.rpartition("/")[2] for name in context.settings.subreddits.lower().replace(",", " ").split()}
    number, last_not_json, readable = 0, -1, False
    for number, line in enumerate(chain.from_iterable(line_blocks(path)), 1):
        try:
            record = _decode(line.lstrip(b"\0"))
        except msgspec.ValidationError:
            skipped["with a missing or bad field"] += 1
            continue
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            if line.strip(b"\0 \t\r"):
                skipped["not JSON"] += 1
                last_not_json = number
            continue
        readable = True
        time, author = record.created_utc, record.author
        if wanted and (record.subreddit or "").lower() not in wanted:
            skipped["in other subreddits"] += 1
        elif record.link_id is None:
            yield from _post(record, context)
        elif author is None or author in _NOT_READERS:
            skipped["comments by deleted accounts or bots"] += 1
        else:
            yield time, TRAFFIC, Interaction(author, record.link_id.removeprefix("t3_"), "comment", time)
    if not readable:
        raise TidingsError(f"no line of {path} is a post or a comment; a dump has one JSON record on each line")
    if last_not_json == number:  # the file stops in the middle of a line
        raise damaged(path, number - 1, "cut short")


def _post(post: _RedditRecord, context: ReadContext) -> Iterator[Entry]:
    if post.id is None or post.title is None:
        context.skipped["with a missing or bad field"] += 1
        return
    post_id, time, title = str(post.id), post.created_utc, _unescaped(post.title).strip()
    if title in _NO_TEXT:
        context.skipped["posts without a title"] += 1
    else:
        body = _MARKS.sub("", _LINK.sub(r"\1", _unescaped((post.selftext or "")[:_MAX_BODY]))).strip()
        body_or_none = None if body in _NO_TEXT else body
        yield time, ARTICLES, Article(post_id, title[:MAX_TITLE_LENGTH], time, body_or_none, post.subreddit, _url(post))
    if post.author is not None and post.author not in _NOT_READERS:
        yield time, TRAFFIC, Interaction(post.author, post_id, "publish", time)


def _url(post: _RedditRecord) -> str | None:
    url = (post.url or post.permalink or "").replace("&amp;", "&")
    url = f"https://www.reddit.com{url}" if url.startswith("/") else url
    return url if 0 < len(url) <= MAX_URL_LENGTH else None


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text)
