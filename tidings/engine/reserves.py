"""Sorts all that a query offers into a `Reserve`, and keeps it for as long as its order is good enough."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from tidings.engine.catalogue.leaderboards import CLOCK_SKEW, fresh_popularities
from tidings.engine.catalogue.quotas import NO_QUOTAS, QuotaTable, Strata
from tidings.engine.catalogue.selections import Selections
from tidings.engine.catalogue.tables import is_open
from tidings.engine.jit.kernel import Array, kernel
from tidings.engine.ranking.orders import order_values
from tidings.engine.ranking.scope import Reserve, Scope, Scorer
from tidings.placements import MAX_PLACEMENTS, Quota
from tidings.selectors import Selector

KEPT_SECONDS = 30  # meanwhile, whatever takes off is on the leaderboards
_KEPT_BYTES, _BYTES_EACH = 64_000_000, 2000


class Wanted(NamedTuple):
    where: Selector
    quotas: tuple[Quota, ...] = ()
    max_age: float | None = None
    scorer: int = Scorer.NETWORK
    boosts: object = None  # whatever tells one state of `Scope.boosts` from another; None passes them over


@dataclass(slots=True)
class Sorted:
    state: tuple[float, ...]
    best_first: Array
    reserve: Reserve


class Reserves:
    def __init__(self, selections: Selections) -> None:
        self._selections, self._catalogue = selections, selections.catalogue
        self._strata = LRUCache[tuple[Quota, ...], Strata](2 * MAX_PLACEMENTS)
        self._kept = LRUCache[Wanted, Sorted](_KEPT_BYTES, lambda each: _BYTES_EACH + 2 * each.best_first.nbytes)

    def quota_table(self, quotas: tuple[Quota, ...]) -> QuotaTable:
        return self._strata_of(quotas).table() if quotas else NO_QUOTAS

    def of(self, wanted: Wanted, scope: Scope) -> Sorted:
        counts = self._catalogue.counts_made if wanted.scorer == Scorer.MOST_READ else 0  # that order is exact
        state = (
            self._selections.of(wanted.where).touched_in,
            counts,
            scope.now // KEPT_SECONDS,
            self._catalogue.settings.retention,
        )
        if (kept := self._kept.get(wanted)) is None or kept.state != state:
            rows = self._best_first(wanted, scope)
            kept = self._kept[wanted] = Sorted(state, rows, self._by_stratum(rows, wanted.quotas))
        return kept

    def _strata_of(self, quotas: tuple[Quota, ...]) -> Strata:
        if (strata := self._strata.get(quotas)) is None:
            strata = self._strata[quotas] = Strata(self._selections, quotas)
        return strata

    def _best_first(self, wanted: Wanted, scope: Scope) -> Array:
        tables, start = self._catalogue.tables, scope.now // KEPT_SECONDS * KEPT_SECONDS
        oldest, horizon = start - wanted.max_age if wanted.max_age else 0.0, scope.horizon - KEPT_SECONDS
        rows = _open_soon(tables.listings, self._selections.rows(wanted.where), start, horizon, oldest)
        if wanted.scorer >= Scorer.MOST_READ:
            values = order_values(int(wanted.scorer), tables, rows, start + CLOCK_SKEW)
        else:
            values = fresh_popularities(tables, rows)
        if wanted.boosts and len(scope.boosts):
            values += scope.boosts[rows]
        best_first: Array = rows[np.argsort(-values)[: np.count_nonzero(values > -np.inf)]]
        return best_first

    def _by_stratum(self, rows: Array, quotas: tuple[Quota, ...]) -> Reserve:
        if not quotas or not len(rows):
            return Reserve(rows, np.array([len(rows)], np.int32), np.ones(1, np.int32))
        strata = self._strata_of(quotas)
        of_rows = strata.table().strata[rows]
        firsts = np.full(of_rows.max() + 1, len(rows))
        firsts[of_rows[::-1]] = np.arange(len(rows))[::-1]
        present = np.flatnonzero(firsts < len(rows))
        patterns = strata.patterns(present)
        in_order = present[np.lexsort((firsts[present], patterns))]
        places = np.zeros(len(firsts), np.min_scalar_type(len(in_order)))  # NumPy sorts small integers by radix
        places[in_order] = np.arange(len(in_order))
        stratum_ends = np.bincount(of_rows)[in_order].cumsum(dtype=np.int32)
        pattern_ends = np.unique(patterns, return_counts=True)[1].cumsum(dtype=np.int32)
        return Reserve(rows[np.argsort(places[of_rows], kind="stable")], stratum_ends, pattern_ends)


@kernel
def _open_soon(listings: Array, rows: Array, now: float, horizon: float, oldest: float) -> Array:
    count = 0
    for row in rows:
        listing = listings[row]
        rows[count] = row
        count += (
            is_open(listing, max(now, min(listing["opens"], now + CLOCK_SKEW)), horizon) and listing["dated"] >= oldest
        )
    return rows[:count]
