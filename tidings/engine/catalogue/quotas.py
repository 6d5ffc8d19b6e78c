"""A placement's quotas as counters: each article adds one to some counters, and each counter has its bounds.

Counter `i` belongs to the `i`th quota, if that has no `by`. After those comes one for each value of each `by`.
Articles that add to the same counters are a *stratum*.
"""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tidings.engine.catalogue.selections import Selections
from tidings.engine.catalogue.terms import terms_of
from tidings.engine.jit.kernel import Array, inline
from tidings.placements import Quota
from tidings.selectors import Term


class QuotaTable(NamedTuple):
    strata: Array  # by row; empty without quotas
    starts: Array  # by stratum, and one more: where its counters are
    counters: Array
    most: Array  # by counter
    least: Array  # by quota


NO_QUOTAS = QuotaTable(*[np.empty(0, np.int32)] * len(QuotaTable._fields))


@inline
def span_of(quotas: QuotaTable, row: int) -> slice:
    """Where an article's counters are."""
    if not len(quotas.strata):
        return slice(0, 0)
    return slice(quotas.starts[quotas.strata[row]], quotas.starts[quotas.strata[row] + 1])


class Strata:
    """Keeps the table of one set of quotas as the catalogue changes."""

    def __init__(self, selections: Selections, quotas: Sequence[Quota]) -> None:
        self._selections, self._quotas = selections, quotas
        self._revision, self._table = -1, NO_QUOTAS

    def table(self) -> QuotaTable:
        catalogue = self._selections.catalogue
        if self._revision == catalogue.revision:
            return self._table
        if (rows := catalogue.edited_since(self._revision)) is None:
            self._start_over()
            rows = np.flatnonzero(catalogue.articles.astype(bool))
        self._by_row[rows] = self._strata_of(rows)
        lists = (self._starts, self._counters, self._most, [quota.least for quota in self._quotas])
        self._table = QuotaTable(self._by_row, *(np.array(each, np.int32) for each in lists))
        self._revision = catalogue.revision
        return self._table

    def patterns(self, strata: Array) -> Array:
        """For each stratum, a bit for each quota's `where` that its articles match."""
        patterns: Array = np.array(self._patterns, np.int32)[strata]
        return patterns

    def _start_over(self) -> None:
        self._by_row = np.zeros(len(self._selections.catalogue.articles), np.int32)
        self._numbers: dict[tuple[object, ...], int] = {}
        self._groups: dict[tuple[int, Term], int] = {}
        self._starts, self._counters, self._patterns = array("i", [0]), array("i"), array("i")
        self._most = array("i", [quota.most for quota in self._quotas])
        self._add_stratum((None,) * len(self._quotas))

    def _strata_of(self, rows: Array) -> list[int]:
        articles, columns = self._selections.catalogue.articles[rows].tolist(), []
        for by, where, _, _ in self._quotas:
            matches = self._selections.of(where).has(rows).tolist()
            columns.append(
                [
                    (terms_of(each, by) if by else ()) if is_in else None
                    for each, is_in in zip(articles, matches, strict=True)
                ]
            )
        return [
            self._numbers[key] if key in self._numbers else self._add_stratum(key) for key in zip(*columns, strict=True)
        ]

    def _add_stratum(self, key: tuple[tuple[Term, ...] | None, ...]) -> int:
        """For each quota, the key has None if its `where` does not match, and otherwise the values of its `by`."""
        for number, (quota, terms) in enumerate(zip(self._quotas, key, strict=True)):
            if terms is not None and not quota.by:
                self._counters.append(number)
            for term in dict.fromkeys(term for term in terms or () if term is not None):
                if (number, term) not in self._groups:
                    self._groups[number, term] = len(self._most)
                    self._most.append(quota.most)
                self._counters.append(self._groups[number, term])
        self._starts.append(len(self._counters))
        self._patterns.append(sum(1 << number for number, terms in enumerate(key) if terms is not None))
        return self._numbers.setdefault(key, len(self._numbers))
