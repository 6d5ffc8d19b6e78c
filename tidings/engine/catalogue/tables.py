"""The catalogue's arrays. Those with a row per article share their row numbers."""

from typing import NamedTuple

import numpy as np

from tidings.engine.jit.kernel import Array, Record, inline, kernel

# An article can be recommended from `opens` until `closes`. One withdrawn, or known only by reads, never opens.
# `dated` is the later of `published` and `refreshed`. Ranking counts its age from `fresh`, which is `dated` unless it
# is evergreen or came in a flood of undated articles.
LISTING = np.dtype(
    [
        *((name, "f8") for name in ("opens", "closes", "published", "refreshed", "dated", "fresh")),
        ("section", "i4"),
        ("centrality", "f4"),
        ("priority", "i1"),  # above the default
        ("is_undated", "?"),
        ("is_evergreen", "?"),
    ],
    align=True,
)
UNLISTED = np.zeros((), LISTING)
UNLISTED["opens"] = UNLISTED["closes"] = np.inf
NO_SECTION = 0


class Tables(NamedTuple):
    keys: Array
    listings: Array
    clusters: Array
    vectors: Array
    signatures: Array
    counters: Array
    read_next: Array
    factors: Array
    site_reads: Array  # from here on, of the whole site
    cells: Array
    audiences: Array


@inline
def is_open(listing: Record, now: float, horizon: float) -> bool:
    """The reads of an article dated before `horizon` leave histories, so it would pass for unread."""
    return bool(listing["opens"] <= now < listing["closes"] and (listing["dated"] > horizon or listing["is_evergreen"]))


@inline
def is_refreshed_since(listing: Record, at: float, now: float) -> bool:
    return bool(at < listing["refreshed"] <= now)


@inline
def newness(listing: Record) -> float:
    """The time by which it takes its place among the latest."""
    return float(min(listing["fresh"], listing["dated"]))


@kernel
def open_mask(listings: Array, now: float, horizon: float) -> Array:
    mask = np.empty(len(listings), np.bool_)
    for row in range(len(listings)):
        mask[row] = is_open(listings[row], now, horizon)
    return mask
