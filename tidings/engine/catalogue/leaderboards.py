"""Leaderboards that keep the likeliest articles at hand, so that a list costs the same in a catalogue of any size.

Every board sorts by a value that never falls as time passes, so only an article just read or published can move.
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
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.tables import Tables, is_open
from tidings.engine.jit.kernel import Array, Record, kernel, step
from tidings.engine.kinds import READ
from tidings.engine.settings import MINUTE

PLACES = 48
# `heat` is the hourly heat of all the articles that compete for a board; `output` counts their publications that way.
BOARD = np.dtype([("decayed_reads", "f8"), ("output", "f8"), ("rows", "i4", PLACES), ("values", "f8", PLACES)])
EMPTY_BOARD = np.array((NEVER, NEVER, MISSING, NEVER), BOARD)
NEWEST = len(HALF_LIVES)  # the overall boards are one per half-life, then this one
CLOCK_SKEW = MINUTE  # an article due this soon takes its places at once


class Boards(NamedTuple):
    overall: Array
    by_section: Array
    by_cluster: Array  # the last is for noise, whose number is -1


def empty_boards(sections: int, clusters: int) -> Boards:
    return Boards(*(np.full(size, EMPTY_BOARD) for size in (NEWEST + 1, sections, clusters + 1)))


@step
def standing(listing: Record, counter: Record) -> float:
    """Fresh or popular, in one number: the hourly heat, with publication as one more read."""
    return add_logs(counter["decayed_reads"][HOURLY], RATES[HOURLY] * listing["published"])


@kernel
def standings(tables: Tables, rows: Array) -> Array:
    return np.array([standing(tables.listings[row], tables.counters[row]) for row in rows])


@step
def _offer(board: Record, row: int, value: float) -> None:
    rows, values = board["rows"], board["values"]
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
def _place(boards: Boards, listing: Record, counter: Record, cluster: int, row: int, now: float) -> None:
    if not is_open(listing, counter, max(now, min(listing["opens"], now + CLOCK_SKEW)), NEVER):
        return
    for half_life in range(len(HALF_LIVES)):
        _offer(boards.overall[half_life], row, counter["decayed_reads"][half_life])
    _offer(boards.overall[NEWEST], row, listing["published"] + row * 1e-6)  # within a second, the later arrival
    value = standing(listing, counter)
    _offer(boards.by_section[listing["section"]], row, value)
    _offer(boards.by_cluster[cluster], row, value)


@step
def _warm(boards: Boards, listing: Record, cluster: int, heat: float) -> None:
    if listing["published"] > 0:  # reads that come before their article are counted when it is placed
        for board in (boards.overall[HOURLY], boards.by_section[listing["section"]], boards.by_cluster[cluster]):
            board["decayed_reads"] = add_logs(board["decayed_reads"], heat)


@kernel
def place_articles(tables: Tables, boards: Boards, rows: Array, now: float) -> None:
    """Enter articles that the boards have not seen, with whatever reads came before them."""
    listings, counters, clusters = tables.listings, tables.counters, tables.clusters
    for row in rows:
        _place(boards, listings[row], counters[row], clusters[row], row, now)
        _warm(boards, listings[row], clusters[row], counters[row]["decayed_reads"][HOURLY])
        section = boards.by_section[listings[row]["section"]]
        if listings[row]["opens"] <= now + CLOCK_SKEW:
            section["output"] = add_logs(section["output"], RATES[HOURLY] * listings[row]["published"])


@kernel
def count_deltas(tables: Tables, boards: Boards, deltas: Array, rows: Array, now: float) -> None:
    listings, counters, clusters = tables.listings, tables.counters, tables.clusters
    for position, row in enumerate(rows):
        delta = deltas[position]
        weight = count(counters[row], delta, now)
        if weight > 0:
            _place(boards, listings[row], counters[row], clusters[row], row, now)
            heat = RATES[HOURLY] * min(delta["at"], now) + math.log(weight)
            _warm(boards, listings[row], clusters[row], heat)
            if not delta["before"] & READ:
                link_to_previous(tables.read_next, tables.keys, delta, row, now)
