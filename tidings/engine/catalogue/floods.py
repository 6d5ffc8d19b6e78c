"""Tells an archive that arrives without dates from the day's news: no newsroom publishes that fast."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tidings.engine.jit.kernel import Array
from tidings.engine.settings import DAY, MINUTE

FLOOD_ARTICLES, FLOOD_SECONDS = 200, 10 * MINUTE
FLOOD_AGE = 7 * DAY  # its articles rank as if they were this much older
_USUAL_GAPS, _LEAST_GAP = 5, 0.02


def in_flood(arrivals: Array) -> Array:
    """Which of these undated articles belong to a flood. One that arrives by itself, just before or after, does not."""
    is_member = np.zeros(len(arrivals), bool)
    if len(arrivals) < FLOOD_ARTICLES:
        return is_member
    order = np.argsort(arrivals)
    times, others = arrivals[order], FLOOD_ARTICLES - 1
    spans = np.pad(times[others:] - times[:-others], others, constant_values=np.inf)
    tightest = sliding_window_view(spans, FLOOD_ARTICLES).min(axis=1)  # of the runs that hold each article
    gaps = np.pad(np.diff(times), 1, constant_values=np.inf)
    is_close = np.minimum(gaps[:-1], gaps[1:]) <= _LEAST_GAP + _USUAL_GAPS * tightest / others
    is_member[order] = is_close & (tightest <= FLOOD_SECONDS)
    return is_member
