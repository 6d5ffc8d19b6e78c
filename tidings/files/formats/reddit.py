"""Pushshift and Arctic Shift dumps. Scores and comment counts are never read: they were recorded long afterwards."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from tidings.errors import BadEventError, TidingsError
from tidings.events import MAX_ID_LENGTH, MAX_TITLE_LENGTH, MAX_URL_LENGTH, Article, Id, Interaction, Label, Time
from tidings.files.entries import ARTICLES, TRAFFIC, Entry, ReadContext
from tidings.files.opening import JsonRecords, damaged
from tidings.files.text import is_removed, unescaped
from tidings.files.times import TimeParser

_NOT_READERS = frozenset({None, "", "[deleted]", "[removed]", "AutoModerator"})
_READING = (
    "a Reddit dump, from id or link_id as article_id, title, selftext as body, subreddit as section, url, "
    "author as user_id, created_utc as the time; unused: all other fields"
)
_MAX_BODY = 40_000  # Reddit's own limit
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


def read(records: JsonRecords, context: ReadContext) -> Iterator[Entry]:
    context.describe(records.path, _READING)
    skipped, parse_time = context.skipped, TimeParser(context.settings)
    wanted = {name.rpartition("/")[2] for name in context.settings.subreddits.lower().replace(",", " ").split()}
    number, last_not_json, readable, fault = 0, -1, False, "a dump has one JSON record on each line"
    for number, line in enumerate(records.lines(), 1):
        try:
            try:
                record = _decode(line.lstrip(b"\0"))
            except msgspec.ValidationError:
                record = _with_other_time(line.lstrip(b"\0"), parse_time)
            if record.link_id is None and (record.id is None or record.title is None):
                raise BadEventError("`id` is missing" if record.title else "`title` or `link_id` is missing")
        except (msgspec.ValidationError, BadEventError) as error:
            skipped["with a missing or bad field"] += 1
            fault = f"in {records.unit} {number}, {error!s:.200}; export the records again with Reddit's own fields"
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
        raise TidingsError(f"no {records.unit} of {records.path} is a post or a comment: {fault}")
    if last_not_json == number:  # the file stops in the middle of a line
        raise damaged(records.path, number - 1, "cut short")


def _with_other_time(line: bytes, parse_time: TimeParser) -> _RedditRecord:
    """A record that has been through pandas or a database has its time in milliseconds, or as text."""
    record = msgspec.json.decode(line, type=dict[str, Any])
    try:
        record["created_utc"] = parse_time(str(record.get("created_utc")))
    except BadEventError as error:
        raise BadEventError(f"`created_utc`: {error}") from None
    return msgspec.convert(record, _RedditRecord, strict=False)


def _post(post: _RedditRecord, context: ReadContext) -> Iterator[Entry]:
    post_id, time, title = str(post.id), post.created_utc, unescaped(post.title or "").strip()
    if not title or is_removed(title):
        context.skipped["posts without a title"] += 1
        return
    body = unescaped((post.selftext or "")[:_MAX_BODY])
    body = _LINK.sub(r"\1", body) if "](" in body else body
    if any(mark in body for mark in "*~\u200b\\#>"):  # much quicker than a search that finds nothing
        body = _MARKS.sub("", body)
    body = body.strip()
    body_or_none = None if not body or is_removed(body) else body
    yield time, ARTICLES, Article(post_id, title[:MAX_TITLE_LENGTH], time, body_or_none, post.subreddit, _url(post))
    if post.author is not None and post.author not in _NOT_READERS:
        yield time, TRAFFIC, Interaction(post.author, post_id, "publish", time)


def _url(post: _RedditRecord) -> str | None:
    url = (post.url or post.permalink or "").replace("&amp;", "&")
    url = f"https://www.reddit.com{url}" if url.startswith("/") else url
    return url if 0 < len(url) <= MAX_URL_LENGTH else None
