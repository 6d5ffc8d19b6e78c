"""How well articles with a given vector tend to do, beside those published around the same time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from offline.ranker.reads import Reads
from tidings.engine.jit.kernel import Array
from tidings.models import DIMENSIONS

PERIODS = 5
NEIGHBOURS = 101
RIDGE = 10.0


@dataclass(frozen=True)
class Appeal:
    """Ridge regressions from an article's vector to the logarithm of its reads."""

    weights: Array
    period_starts: Array  # of all periods but the first
    weights_without: Array  # by period: fitted on the articles of the others

    @classmethod
    def of(cls, reads: Reads) -> Self:
        order = reads.published.argsort(kind="stable")
        published, vectors = reads.published[order], reads.vectors[order]
        success = np.log1p(np.bincount(reads.articles, reads.weights, len(order)))[order]
        success -= uniform_filter1d(success, NEIGHBOURS)
        starts = np.quantile(published, np.arange(1, PERIODS) / PERIODS) if len(order) else np.zeros(PERIODS - 1)
        periods = [starts.searchsorted(published, "right") == period for period in range(PERIODS)]
        squares = np.array([vectors[period].T @ vectors[period] for period in periods], np.float64)
        products = np.array([success[period] @ vectors[period] for period in periods])
        all_squares, all_products = squares.sum(axis=0) + RIDGE * np.eye(DIMENSIONS), products.sum(axis=0)
        without = np.linalg.solve(all_squares - squares, (all_products - products)[..., None])[..., 0]
        return cls(np.linalg.solve(all_squares, all_products).astype(np.float32), starts, without.astype(np.float32))

    def unseen(self, vectors: Array, published: Array) -> Array:
        """The appeal of articles from the log, as if they were new: their own reads must not tell on them."""
        appeal: Array = np.vecdot(vectors, self.weights_without[self.period_starts.searchsorted(published, "right")])
        return appeal
