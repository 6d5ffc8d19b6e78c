"""Sort orders that are the same for every reader, and how to find exactly the first articles in one."""

from abc import ABC, abstractmethod

import numpy as np

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.catalogue.counters import HOURLY, RATES
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.leaderboards import NEWEST
from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, Record, inline, kernel
from tidings.engine.ranking.candidates import Scope
from tidings.engine.ranking.selection import PINNED
from tidings.engine.settings import HOUR

_HOURLY_RATE = float(RATES[HOURLY])
_UNREAD = -1e6  # below the log count of any read within retention


class SortOrder(ABC):
    """Kernels score in single precision, so they are given the pool in its exact order, and keep that among ties."""

    leaderboard: int  # the overall leaderboard that is kept in this order
    reason: str
    lowest_score = -np.inf

    @abstractmethod
    def values(self, tables: Tables, rows: Array, now: float) -> Array:
        """Higher is better."""

    @abstractmethod
    def bound(self, last_place: float, now: float) -> float:
        """The highest value that an article can have and be off the leaderboard, given what its last place holds."""

    def scores(self, tables: Tables, rows: Array, now: float) -> Array:
        scores: Array = np.maximum(self.values(tables, rows, now), self.lowest_score).astype(np.float32)
        return scores

    def with_leaders(self, catalogue: Catalogue, scope: Scope, highest_boost: float) -> Scope:
        """Makes the pool the rows that are known to beat all others, without a look at those. It may be empty."""
        leaderboard = catalogue.leaderboards(scope.now).overall[self.leaderboard]
        last_place = float(leaderboard["values"][-1])
        bound = self.bound(last_place, scope.now) + highest_boost
        return self.with_pool(catalogue.tables, np.concatenate([scope.pool, leaderboard["rows"]]), scope, bound)

    def with_pool(self, tables: Tables, rows: Array, scope: Scope, bound: float = -np.inf) -> Scope:
        """Makes the pool these rows, sorted and scored, less any whose boosted value does not pass `bound`."""
        values = self.values(tables, rows, scope.now)
        order = np.lexsort((rows, -(values + scope.boosts[rows] if len(scope.boosts) else values)))
        pool, scores = _above(rows[order], values[order], scope.boosts, bound, self.lowest_score)
        return scope._replace(pool=pool, scores=scores)

    def best(self, tables: Tables, mask: Array, scope: Scope, count: int) -> Array:
        """The first of the rows in a mask, in no order. This visits every row."""
        rows = np.flatnonzero(mask).astype(np.int32)
        if len(rows) <= count:
            return rows
        values = self.values(tables, rows, scope.now)
        if len(scope.boosts):
            values += scope.boosts[rows]
        return rows[np.argpartition(values, -count)[-count:]]


class Newest(SortOrder):
    """The score is minus the article's age in hours."""

    leaderboard, reason = NEWEST, "new"

    def values(self, tables: Tables, rows: Array, now: float) -> Array:
        return _newness(tables.listings, rows, now)

    def bound(self, last_place: float, now: float) -> float:
        return (last_place - now) / HOUR


class MostRead(SortOrder):
    """The score is the log of reads that halve in weight every hour. Articles that nobody has read go by age."""

    leaderboard, reason, lowest_score = HOURLY, "trending", -20.0

    def values(self, tables: Tables, rows: Array, now: float) -> Array:
        return _popularity(tables.listings, tables.counters, rows, _HOURLY_RATE * now, now)

    def bound(self, last_place: float, now: float) -> float:
        return max(last_place - _HOURLY_RATE * now, _UNREAD)


@inline
def _minus_hours_old(listing: Record, now: float) -> float:
    return float(min(listing["fresh"] - now, 0.0) / HOUR)


@kernel
def _newness(listings: Array, rows: Array, now: float) -> Array:
    values = np.empty(len(rows))
    for place, row in enumerate(rows):
        values[place] = _minus_hours_old(listings[row], now)
    return values


@kernel
def _popularity(listings: Array, counters: Array, rows: Array, log_decay: float, now: float) -> Array:
    values = np.empty(len(rows))
    for place, row in enumerate(rows):
        value = counters[row]["decayed_reads"][HOURLY] - log_decay
        values[place] = value if value > _UNREAD else _UNREAD + _minus_hours_old(listings[row], now)
    return values


@kernel
def _above(rows: Array, values: Array, boosts: Array, bound: float, lowest: float) -> tuple[Array, Array]:
    """Of sorted rows, the distinct ones that are pinned or pass the bound, with their scores."""
    pool, scores, count = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32), 0
    for place, row in enumerate(rows):
        boost = boosts[row] if len(boosts) else 0.0
        is_new = row != MISSING and (count == 0 or row != pool[count - 1])
        if is_new and (boost >= PINNED or values[place] + boost > bound):
            pool[count], scores[count] = row, max(values[place], lowest)
            count += 1
    return pool[:count], scores[:count]
