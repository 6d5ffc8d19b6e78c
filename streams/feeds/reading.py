"""Turns a feed's bytes into entries, with feedparser."""

import html
import io
import re
import sys
from typing import Any
from xml.sax import SAXParseException

import feedparser
from feedparser.encodings import convert_to_utf8
from msgspec import Struct

from streams.feeds.entries import Entry, author_of, read_entry
from streams.feeds.errors import FeedError
from tidings.errors import BadEventError

MAX_ENTRIES = 10_000
_MAX_NOTES = 5
_REFERENCES = re.compile(rb"(?:&#(?:[0-9]{5,10}|[xX][0-9a-fA-F]{4,8});)+")
_CDATA_OR_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w+;)", re.DOTALL)
_CAPTION = re.compile(rb"(</?media:)description\b[^<>]*?(/?>)")
_KEYWORDS = re.compile(rb"(</?(?:media|itunes):)keywords\b[^<>]*?(/?>)")
_LONG_DOMAIN = re.compile(
    rb"(<(?:author|dc:creator|itunes:author)>(?:<!\[CDATA\[)?[^@>]{1,200}@[\w.-]{1,200}\.[a-z]{4})[a-z]+(?![\w.-])",
    re.I,
)
_ENTRY_END = re.compile(rb"</(?:\w+:)?(?:item|entry)\s*>", re.IGNORECASE)
_FEED_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|rdf)\s*>", re.IGNORECASE)


class Reading(Struct):
    entries: list[Entry]
    notes: list[str]
    is_whole: bool = True


def read_feed(body: bytes, charset: str, base: str) -> Reading:
    """Raises `FeedError` if it is no feed. `charset` is the HTTP header's, if any."""
    notes: list[str] = []
    document = _prepared(body, charset, notes)
    # A stream, since feedparser tries bytes as a file's name. It gets no base, which it would put before guids too.
    parsed = feedparser.parse(io.BytesIO(document), sanitize_html=False, resolve_relative_uris=False)
    if not parsed.get("version"):
        raise FeedError("not an RSS or Atom feed" if body.strip() else "the answer is empty")

    found, is_whole = parsed.entries, True
    if isinstance(fault := parsed.get("bozo_exception"), SAXParseException):
        if is_whole := bool(_FEED_END.search(document)):
            notes.append(f"not well-formed XML ({fault.getMessage()}); read as far as possible")
        elif found := found[: len(_ENTRY_END.findall(document))]:
            notes.append("the feed is cut short; only its complete entries are read")
        else:
            raise FeedError("the feed is cut short before the end of its first entry")
    if len(found) > MAX_ENTRIES:
        notes.append(f"only the first {MAX_ENTRIES:,} of {len(found):,} entries are read")

    # In RSS, the channel's author is its managing editor.
    default_author = author_of(parsed.feed) if parsed.version.startswith("atom") else ""
    entries = _entries(found[:MAX_ENTRIES], base, default_author, notes)
    if len(notes) > _MAX_NOTES + 1:
        notes[_MAX_NOTES:] = [f"and {len(notes) - _MAX_NOTES:,} more faults in entries"]
    return Reading(entries, notes, is_whole)


def _prepared(body: bytes, charset: str, notes: list[str]) -> bytes:
    """In UTF-8, and without what feedparser is known to trip on."""
    outcome: dict[str, Any] = {}
    document = convert_to_utf8({"content-type": f"application/xml; charset={charset}"}, body.lstrip(), outcome)
    if outcome.get("bozo") and not outcome["encoding"].startswith("utf"):
        notes.append(f"not in the encoding that it declares; read as {outcome['encoding']}")
    document = _CAPTION.sub(rb"\1caption\2", document)  # it would take a picture's caption for the story's text
    document = _KEYWORDS.sub(rb"\1words\2", document)  # it would put them among the categories, perhaps first
    document = _LONG_DOMAIN.sub(rb"\1", document)  # it would take the end of an address at .media for the name
    document = _CDATA_OR_AMPERSAND.sub(lambda found: found[1] or b"&amp;", document)  # it would make "Q&A;" of "Q&A"
    return _REFERENCES.sub(_valid_references, document)


def _valid_references(run: re.Match[bytes]) -> bytes:
    """Some systems write an emoji as two surrogates, and feedparser raises on those, or on a number beyond Unicode."""
    numbers = [int(digits, 16 if mark else 10) for mark, digits in re.findall(rb"#([xX]?)(\w+)", run[0])]
    text = "".join(chr(number) if number <= sys.maxunicode else "\N{REPLACEMENT CHARACTER}" for number in numbers)
    paired = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return b"".join(b"&#%d;" % ord(character) for character in paired)


def _entries(found: list[Any], base: str, default_author: str, notes: list[str]) -> list[Entry]:
    entries: dict[str, Entry] = {}
    for place, each in enumerate(found, 1):
        faults: list[str] = []
        try:
            entry = read_entry(each, base, default_author, faults)
            if entries.setdefault(entry.article.article_id, entry) is not entry:
                raise BadEventError("an earlier entry has its id")
        except BadEventError as error:
            faults = [f"is skipped: {error}"]
        except (AttributeError, LookupError, TypeError, ValueError):  # stray elements change the shape of an entry
            faults = ["is skipped: its elements are not those of RSS or Atom"]
        title = f" ({html.unescape(each['title']):.50})" if isinstance(each.get("title"), str) and each["title"] else ""
        notes += [f"entry {place}{title} {fault}" for fault in faults]
    return list(entries.values())
