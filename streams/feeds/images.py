"""Which of an entry's pictures stands for it."""

import mimetypes
import re
from collections.abc import Iterable, Iterator
from typing import Any

from streams.feeds.links import absolute

# WordPress.com lists the author's avatar as media, and these hosts' counters state no size.
_NOT_PICTURES = re.compile(r"gravatar\.com/avatar|(pixel|stats)\.(wp|wordpress)\.com/|feedburner\.com/~|/_/stat\?")


def image_of(entry: Any, inline: Iterable[str], base: str) -> str | None:
    links = (absolute(link, base) for link in (*_declared(entry), *inline))
    return next((link for link in links if link and not _NOT_PICTURES.search(link)), None)


def _declared(entry: Any) -> Iterator[str | None]:
    media = [each for each in entry.get("media_content", ()) if _is_image(each, each.get("url", ""))]
    for choices in (media, entry.get("media_thumbnail", ())):
        yield from (each.get("url") for each in sorted(choices, key=_width, reverse=True))
    yield from (each.get("href") for each in entry.get("enclosures", ()) if _is_image(each, each.get("href", "")))
    if isinstance(image := entry.get("image"), dict):  # from itunes:image
        yield image.get("href")


def _is_image(media: dict[str, str], link: str) -> bool:
    kind = media.get("medium") or media.get("type") or mimetypes.types_map.get(_suffix(link), "image")
    return kind.lower().startswith("image")


def _suffix(link: str) -> str:
    return "." + link.partition("?")[0].rpartition(".")[2].lower()


def _width(media: dict[str, str]) -> float:
    width = media.get("width", "")
    return float(width) if width.isdecimal() else 0
