"""Which rows stay in the catalogue."""

import numpy as np

from tidings.engine.jit.kernel import Array
from tidings.engine.settings import EngineSettings

MOST_UNKNOWN = 20_000  # ids that interactions name and no article has; they never take an article's room


def within_retention(articles: Array, listings: Array, counters: Array, settings: EngineSettings, now: float) -> Array:
    last_seen, is_known = np.maximum(counters["last_seen"], listings["dated"]), articles.astype(bool)
    last_seen[listings["is_evergreen"] & (listings["closes"] > now)] = now
    is_kept: Array = last_seen >= now - settings.retention
    # An old story can be read again, and only a known one says something about its reader.
    idle = np.flatnonzero((listings["published"] > 0) & ~is_kept)
    room = max(0, settings.archive_articles - int((is_kept & is_known).sum()))
    is_kept[idle[np.argsort(-last_seen[idle], kind="stable")[:room]]] = True
    leaving = np.flatnonzero(is_known & ~is_kept)
    is_kept[leaving] = [bool(article.withdrawn) for article in articles[leaving]]  # so that it stays hidden
    if is_known.sum() > settings.max_articles:
        rows = np.flatnonzero(is_kept & is_known)
        best_last = np.lexsort((last_seen[rows], listings["published"][rows] > 0))
        is_kept[rows[best_last[: -settings.max_articles * 9 // 10]]] = False
    return is_kept


def without_surplus_unknown(articles: Array, counters: Array) -> Array:
    """Leaves half of their room free. Those that several readers have read stay longest, and then the latest."""
    is_kept: Array = articles.astype(bool)
    unknown = np.flatnonzero(~is_kept)
    best_last = np.lexsort((counters["last_seen"][unknown], counters["reads"][unknown].clip(max=2)))
    is_kept[unknown[best_last[-MOST_UNKNOWN // 2 :]]] = True
    return is_kept
