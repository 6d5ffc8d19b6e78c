"""Leaderboards that keep the likeliest articles at hand, so that a list costs the same in a catalogue of any size.

Each sorts by a value that never falls as time passes, so only an article just read or published can move.
"""

import math
from typing import NamedTuple

import numpy as np

from tidings.engine.catalogue.counters import (
    HALF_LIVES,
    HOURLY,
    NEVER,
    RATES,
    add_logs,
    count,
    link_to_previous,
)
from tidings.engine.catalogue.cues import count_cues
from tidings.engine.catalogue.factors import learn
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.tables import Tables, is_open, newness
from tidings.engine.jit.kernel import Array, Record, kernel, step
from tidings.engine.kinds import READ
from tidings.engine.settings import MINUTE

PLACES = 48
# The decayed counts are hourly, and sum over all the articles that compete for the leaderboard.
LEADERBOARD = np.dtype(
    [("decayed_reads", "f8"), ("decayed_publications", "f8"), ("rows", "i4", PLACES), ("values", "f8", PLACES)]
)
EMPTY_LEADERBOARD = np.array((NEVER, NEVER, MISSING, NEVER), LEADERBOARD)
NEWEST = len(HALF_LIVES)  # the overall leaderboards are one per half-life, then this one
CLOCK_SKEW = MINUTE  # an article due this soon takes its places at once


class Leaderboards(NamedTuple):
    overall: Array
    by_section: Array
    by_cluster: Array  # the last is for noise, whose number is -1


def empty_leaderboards(sections: int, clusters: int) -> Leaderboards:
    return Leaderboards(*(np.full(size, EMPTY_LEADERBOARD) for size in (NEWEST + 1, sections, clusters + 1)))


@step
def fresh_popularity(listing: Record, counter: Record) -> float:
    """Fresh or popular, in one number: the hourly decayed reads, with publication as one more read."""
    return add_logs(counter["decayed_reads"][HOURLY], RATES[HOURLY] * listing["fresh"])


@kernel
def fresh_popularities(tables: Tables, rows: Array) -> Array:
    return np.array([fresh_popularity(tables.listings[row], tables.counters[row]) for row in rows])


@step
def _offer(leaderboard: Record, row: int, value: float) -> None:
    rows, values = leaderboard["rows"], leaderboard["values"]
    if value <= values[PLACES - 1]:
        return
    place = 0
    while place < PLACES - 1 and rows[place] != row:
        place += 1
    while place > 0 and values[place - 1] < value:
        rows[place], values[place] = rows[place - 1], values[place - 1]
        place -= 1
    rows[place], values[place] = row, value


@step
def _place(leaderboards: Leaderboards, listing: Record, counter: Record, cluster: int, row: int, now: float) -> None:
    if not is_open(listing, max(now, min(listing["opens"], now + CLOCK_SKEW)), NEVER):
        return
    for half_life in range(len(HALF_LIVES)):
        _offer(leaderboards.overall[half_life], row, counter["decayed_reads"][half_life])
    _offer(leaderboards.overall[NEWEST], row, newness(listing) + row * 1e-6)  # within a second, the later arrival
    value = fresh_popularity(listing, counter)
    _offer(leaderboards.by_section[listing["section"]], row, value)
    _offer(leaderboards.by_cluster[cluster], row, value)


@step
def _add_traffic(leaderboards: Leaderboards, listing: Record, cluster: int, log_count: float) -> None:
    if listing["fresh"] > 0:  # reads that come before their article are counted when it is placed
        for leaderboard in (
            leaderboards.overall[HOURLY],
            leaderboards.by_section[listing["section"]],
            leaderboards.by_cluster[cluster],
        ):
            leaderboard["decayed_reads"] = add_logs(leaderboard["decayed_reads"], log_count)


@kernel
def place_articles(tables: Tables, leaderboards: Leaderboards, rows: Array, now: float) -> None:
    """Enter articles that the leaderboards have not seen, with whatever reads came before them."""
    listings, counters, clusters = tables.listings, tables.counters, tables.clusters
    for row in rows:
        _place(leaderboards, listings[row], counters[row], clusters[row], row, now)
        _add_traffic(leaderboards, listings[row], clusters[row], counters[row]["decayed_reads"][HOURLY])
        if listings[row]["opens"] <= now + CLOCK_SKEW:
            for leaderboard in (leaderboards.overall[HOURLY], leaderboards.by_section[listings[row]["section"]]):
                leaderboard["decayed_publications"] = add_logs(
                    leaderboard["decayed_publications"], RATES[HOURLY] * listings[row]["fresh"]
                )


@kernel
def offer_again(tables: Tables, leaderboards: Leaderboards, rows: Array, now: float) -> None:
    """Enter articles whose section or cluster has changed. Their old places stay until the next redraw."""
    for row in rows:
        _place(leaderboards, tables.listings[row], tables.counters[row], tables.clusters[row], row, now)


@kernel
def count_deltas(tables: Tables, leaderboards: Leaderboards, deltas: Array, rows: Array, now: float) -> None:
    listings, counters, clusters = tables.listings, tables.counters, tables.clusters
    for position, row in enumerate(rows):
        delta = deltas[position]
        weight = count(counters[row], delta, now)
        if weight > 0:
            _place(leaderboards, listings[row], counters[row], clusters[row], row, now)
            log_count = RATES[HOURLY] * min(delta["at"], now) + math.log(weight)
            _add_traffic(leaderboards, listings[row], clusters[row], log_count)
            if not delta["before"] & READ:
                link_to_previous(tables.read_next, tables.keys, delta, row, now)
                learn(tables.factors, tables.keys, tables.site_reads[0], delta, row)
                count_cues(tables.cells, tables.audiences, delta, row, min(delta["at"], now))
