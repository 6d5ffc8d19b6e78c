"""Which article is on a page, given the page's URL as a browser has it."""

from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from cachetools import LRUCache

from tidings.events import Article

_MOST_URLS = 500_000


class UrlIndex:
    def __init__(self) -> None:
        self._ids: LRUCache[tuple[str, str], str] = LRUCache(_MOST_URLS)

    def note(self, articles: Iterable[Article]) -> None:
        self._ids.update({page: each.article_id for each in articles if each.url and (page := _page(each.url))})

    def find(self, urls: Iterable[str]) -> dict[str, str]:
        """By URL, the ids of those that are known."""
        return {url: found for url in urls if (page := _page(url)) and (found := self._article_at(*page))}

    def _article_at(self, place: str, query: str) -> str | None:
        """A visit may add parameters, such as a campaign's, to a URL that has none or one."""
        tried = (query, *query.split("&"), "") if query else ("",)
        return next(filter(None, (self._ids.get((place, each)) for each in tried)), None)


def _page(url: str) -> tuple[str, str] | None:
    """Its host and path, and its query. The scheme, `www.`, a last slash, the fragment and `utm_` tags do not count."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return None
    place = (parts.hostname or "").removeprefix("www.") + unquote(parts.path).rstrip("/")
    query = sorted(pair for pair in parse_qsl(parts.query, keep_blank_values=True) if not pair[0].startswith("utm_"))
    return (place, urlencode(query)) if place else None
