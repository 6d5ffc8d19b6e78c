"""Bootstrap intervals. Readers are resampled, not requests: one reader's requests are not independent."""

from collections.abc import Sequence

import msgspec
import numpy as np

from tidings.engine.jit.kernel import Array

RESAMPLES = 1000
CONFIDENCE = 0.95


class Estimate(msgspec.Struct, frozen=True):
    mean: float
    low: float
    high: float


class Bootstrap:
    """Draws its resamples once, so the estimate of a difference between two runs is a paired one."""

    def __init__(self, user_ids: Sequence[str], seed: int = 0) -> None:
        distinct, self._readers = np.unique(np.array(user_ids, object), return_inverse=True)
        rng, count = np.random.default_rng(seed), len(distinct)
        self._draws = np.empty((RESAMPLES, count), np.float32)
        for draw in self._draws:
            draw[:] = np.bincount(rng.integers(count, size=count), minlength=count)

    def estimate(self, values: Array, among: Array | None = None) -> Estimate:
        """The mean of one value per request, or of those in a mask that holds at least one."""
        weights = np.ones(len(values)) if among is None else among
        sums, counts = (
            self._draws @ np.bincount(self._readers, column).astype(np.float32)
            for column in (values * weights, weights)
        )
        low, high = np.quantile(sums[counts > 0] / counts[counts > 0], [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        return Estimate(float(np.average(values, weights=weights)), float(low), float(high))
