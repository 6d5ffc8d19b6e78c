"""HTML as plain text, with a line for each paragraph."""

import re
from html.parser import HTMLParser
from typing import NamedTuple

_UNSEEN = re.compile("script|style|template|noscript|iframe|svg|audio|video|object")
_BLOCK = re.compile(
    "p|div|br|hr|h[1-6]|li|[uod]l|d[dt]|table|tr|blockquote|pre|figure|figcaption|section|article|aside|header|footer"
)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\ud800-\udfff\ufeff]")
_SMALLEST_PICTURE = 50  # in pixels; below it are counters and icons


class Content(NamedTuple):
    text: str
    images: list[str]


def one_line(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", text).split())


def from_text(text: str) -> Content:
    return Content("\n".join(filter(None, map(one_line, text.splitlines()))), [])


def from_html(markup: str) -> Content:
    parser = _Parser()
    parser.feed(markup.replace("<![", "<!-["))  # a browser takes it for a comment, where HTMLParser may raise
    parser.feed(" ")  # or a final "AT&T" would be held back as the start of an entity
    parser.close()
    return Content(from_text("".join(parser.pieces)).text, parser.images)


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.images: list[str] = []
        self._unseen: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img":
            self._image({name: value or "" for name, value in attrs})
        elif _UNSEEN.fullmatch(tag):
            self._unseen = self._unseen or tag
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag == self._unseen:
            self._unseen = None
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.pieces.append(re.sub(r"\s+", " ", data))

    def _separate(self, tag: str) -> None:
        self.pieces.append("\n" if _BLOCK.fullmatch(tag) else " " if tag in ("td", "th") else "")

    def _image(self, attributes: dict[str, str]) -> None:
        sizes = [attributes.get(side, "").removesuffix("px") for side in ("width", "height")]
        if re.search("smiley|emoji", attributes.get("class", "")):
            self.handle_data(attributes.get("alt", ""))
        elif not any(size.isdecimal() and float(size) < _SMALLEST_PICTURE for size in sizes):
            self.images.append(attributes.get("data-src") or attributes.get("src", ""))
