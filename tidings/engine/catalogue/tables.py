"""The catalogue's arrays. Those with a row per article share their row numbers."""

from typing import NamedTuple

import numpy as np

from tidings.engine.jit.kernel import Array, Record, inline, kernel

# An article can be recommended from `opens` until `closes`. One withdrawn, or known only by reads, never opens.
LISTING = np.dtype(
    [("opens", "f8"), ("closes", "f8"), ("published", "f8"), ("section", "i4"), ("centrality", "f4")], align=True
)
UNLISTED = np.array((np.inf, np.inf, 0, 0, 0), LISTING)
NO_SECTION = 0


class Tables(NamedTuple):
    keys: Array
    listings: Array
    clusters: Array
    vectors: Array
    signatures: Array
    counters: Array
    read_next: Array


@inline
def is_open(listing: Record, counter: Record, now: float, horizon: float) -> bool:
    """An article first seen before `horizon` may have left a history, so it could not be told from an unread one."""
    return bool(listing["opens"] <= now < listing["closes"] and counter["first_seen"] > horizon)


@kernel
def open_mask(listings: Array, counters: Array, now: float, horizon: float) -> Array:
    mask = np.empty(len(listings), np.bool_)
    for row in range(len(listings)):
        mask[row] = is_open(listings[row], counters[row], now, horizon)
    return mask
