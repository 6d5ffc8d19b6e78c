"""Sort orders that are the same for every reader, and how to find exactly the first articles in one."""

from abc import ABC, abstractmethod

import numpy as np

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.catalogue.counters import HOURLY, RATES
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.leaderboards import NEWEST
from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array
from tidings.engine.ranking.candidates import Scope
from tidings.engine.ranking.selection import PINNED
from tidings.engine.settings import HOUR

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

    def certain_leaders(self, catalogue: Catalogue, scope: Scope) -> Array:
        """Rows that are known to beat all others, without a look at those others. There may be none."""
        leaderboard = catalogue.leaderboards(scope.now).overall[self.leaderboard]
        rows = leaderboard["rows"][leaderboard["rows"] != MISSING]
        bound = self.bound(leaderboard["values"][-1], scope.now) if catalogue.has_exact_leaderboards else np.inf
        is_pinned: Array | bool = False
        if len(scope.boosts):
            rows = np.union1d(rows, scope.pool)
            is_pinned = scope.boosts[rows] >= PINNED
            bound += float(scope.boosts.max(where=scope.boosts < PINNED, initial=0))
        certain: Array = rows[(self._boosted(catalogue.tables, rows, scope) > bound) | is_pinned]
        return certain

    def best(self, tables: Tables, mask: Array, scope: Scope, count: int) -> Array:
        """The first of the rows in a mask, in no order. This visits every row."""
        rows = np.flatnonzero(mask).astype(np.int32)
        return rows[np.argpartition(-self._boosted(tables, rows, scope), count)[:count]] if len(rows) > count else rows

    def scope_of(self, tables: Tables, rows: Array, scope: Scope) -> Scope:
        """The scope whose pool is these distinct rows, sorted and scored."""
        pool = rows[np.lexsort((rows, -self._boosted(tables, rows, scope)))]
        return scope._replace(pool=pool, scores=self.scores(tables, pool, scope.now))

    def _boosted(self, tables: Tables, rows: Array, scope: Scope) -> Array:
        values = self.values(tables, rows, scope.now)
        return values + scope.boosts[rows] if len(scope.boosts) else values


class Newest(SortOrder):
    """The score is minus the article's age in hours."""

    leaderboard, reason = NEWEST, "new"

    def values(self, tables: Tables, rows: Array, now: float) -> Array:
        return _minus_hours_old(tables, rows, now)

    def bound(self, last_place: float, now: float) -> float:
        return (last_place - now) / HOUR


class MostRead(SortOrder):
    """The score is the log of reads that halve in weight every hour. Articles that nobody has read go by age."""

    leaderboard, reason, lowest_score = HOURLY, "trending", -20.0

    def values(self, tables: Tables, rows: Array, now: float) -> Array:
        values: Array = np.maximum(log_recent_reads(tables, rows, now), _UNREAD + _minus_hours_old(tables, rows, now))
        return values

    def bound(self, last_place: float, now: float) -> float:
        return max(last_place - float(RATES[HOURLY]) * now, _UNREAD)


def log_recent_reads(tables: Tables, rows: Array, now: float) -> Array:
    logs: Array = tables.counters["decayed_reads"][:, HOURLY][rows] - RATES[HOURLY] * now
    return logs


def _minus_hours_old(tables: Tables, rows: Array, now: float) -> Array:
    hours: Array = np.minimum(tables.listings["published"][rows] - now, 0) / HOUR
    return hours
