"""URLs: those in a feed, made absolute, and a feed's own, made fit to show."""

import re
from urllib.parse import urljoin, urlsplit

from tidings.events import MAX_URL_LENGTH
from tidings.terminal import printable

SCHEMES = ("http", "https")
_TRACKING = re.compile(r"(utm_\w+|at_(medium|campaign)|fbclid|gclid|mc_[ce]id)(=|$)", re.IGNORECASE)
# Not left to a URL parser: a password typed with a bare / or # would pass for a part of the path.
_LOGIN = re.compile(r"^(\w+:/+)?+(?:[^/]*:.*|[^/]*)@", re.DOTALL)
_SECRET = re.compile(r"([?&;][^=&]*(?:pass|pw|key|token|secret|auth|sig)[^=&]*=)[^&]*", re.IGNORECASE)


def shown(feed_url: str) -> str:
    return printable(_SECRET.sub(r"\1***", _LOGIN.sub(r"\1***@", feed_url)))


def absolute(link: str | None, base: str = "") -> str | None:
    """None unless it leads to the web: a page will put it in `href` or `src`."""
    if not link or not link.strip():
        return None
    try:
        parts = urlsplit(urljoin(base, link.strip()))
    except ValueError:
        return None
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().replace(" ", "%20")
    return url if parts.scheme in SCHEMES and parts.hostname and len(url) <= MAX_URL_LENGTH else None


def without_tracking(url: str) -> str:
    """Or clicks on recommendations would be credited to the feed. Other parameters keep their spelling."""
    parts = urlsplit(url)
    return parts._replace(query="&".join(each for each in parts.query.split("&") if not _TRACKING.match(each))).geturl()
