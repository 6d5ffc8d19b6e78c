"""Ranking metrics. Each gives one value per list."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Self

import numpy as np

from tidings.engine.jit.kernel import Array
from tidings.engine.weightings import LIST_LENGTH, ndcg_at

TOP = LIST_LENGTH


@dataclass(frozen=True)
class Hits:
    """Where relevant articles stand in a run of lists. The first three arrays are by hit, the last two by list."""

    lists: Array
    ranks: Array  # from zero
    hits_ahead: Array
    relevant: Array
    lengths: Array

    @classmethod
    def find(cls, lists: Sequence[Sequence[str]], relevant: Sequence[Set[str]]) -> Self:
        found = [
            (number, rank)
            for number, (items, own) in enumerate(zip(lists, relevant, strict=True))
            for rank, item in enumerate(items)
            if item in own
        ]
        numbers, ranks = np.array(found, np.int64).reshape(-1, 2).T
        hits_ahead = np.arange(len(numbers)) - numbers.searchsorted(numbers)
        return cls(numbers, ranks, hits_ahead, np.array(list(map(len, relevant))), np.array(list(map(len, lists))))

    def total(self, by_hit: Array) -> Array:
        return np.bincount(self.lists, by_hit, len(self.relevant)).astype(np.float64)


Metric = Callable[[Hits], Array]


def ndcg(hits: Hits) -> Array:
    ideal = np.cumsum(ndcg_at(np.arange(TOP)))
    gains = hits.total(ndcg_at(hits.ranks))
    return np.asarray(gains / ideal[np.minimum(hits.relevant, TOP) - 1])


def hit_rate(hits: Hits) -> Array:
    return np.minimum(hits.total(hits.ranks < TOP), 1)


def reciprocal_rank(hits: Hits) -> Array:
    """The mean of 1 / rank over the relevant articles."""
    return hits.total(1 / (hits.ranks + 1)) / hits.relevant


def reciprocal_rank_at_top(hits: Hits) -> Array:
    return hits.total((hits.ranks < TOP) / (hits.ranks + 1)) / hits.relevant


def auc(hits: Hits) -> Array:
    """The share of (relevant, other) pairs in the right order, in lists that hold every candidate."""
    return np.asarray(1 - hits.total(hits.ranks - hits.hits_ahead) / (hits.relevant * (hits.lengths - hits.relevant)))


def average_precision(depth: float = np.inf) -> Metric:
    """The sum of the precision at each hit within `depth`, over the most hits that would fit there."""

    def metric(hits: Hits) -> Array:
        precisions = (hits.hits_ahead + 1) / (hits.ranks + 1)
        return hits.total(precisions * (hits.ranks < depth)) / np.minimum(hits.relevant, depth)

    return metric


def ranking_accuracy(hits: Hits) -> Array:
    """(50% - the hits' mean percentile rank) / 50%, which is 0 for a random order."""
    return np.asarray(1 - 2 * hits.total(hits.ranks) / hits.relevant / (hits.lengths - 1))
