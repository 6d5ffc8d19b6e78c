"""Lifts between variants, with intervals that stay valid however often someone looks. The unit is the reader."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tidings.engine.jit.kernel import Array
from tidings.results.counts import Group

ERROR_RATE = 0.05  # of ever naming a winner among variants that do not differ
_NARROWEST_NEAR = 300  # sets where the intervals are at their best: from about 3 to 100 times as many readers
_HEAVY_SHARE, _LEAST_HEAVY = 0.01, 3  # of those who clicked: they count for no more than the next reader does


class Mean(NamedTuple):
    value: float
    variance: float  # of the mean


class Sample(NamedTuple):
    """One variant's readers, with the heaviest held to the same caps in every variant."""

    readers: int
    clicks_per_reader: Mean
    click_rate: Mean


class Interval(NamedTuple):
    """0.1 is 10% more. There is no lift over a control with no clicks, and no upper end while its mean may be 0."""

    lift: float | None
    low: float
    high: float | None


def samples(groups: Iterable[Group], variants: int) -> list[Sample]:
    table = np.array([(each.variant, each.readers, each.clicks, each.impressions) for each in groups], float)
    variant, readers, clicks, shown = table.reshape(-1, 4).T
    clicks, shown = clicks / readers, shown / readers
    capped = np.minimum(clicks, _cap(clicks, readers))
    # For a rate, a reader is scaled down whole, so that their own rate stays.
    scale = np.minimum(
        np.divide(capped, clicks, out=np.ones_like(clicks), where=clicks > 0), _cap(shown, readers) / shown
    )
    masks = [variant == number for number in range(variants)]
    per_reader = _ratios(capped, np.ones_like(capped), readers, masks)
    rates = _ratios(clicks * scale, shown * scale, readers, masks)
    return [Sample(int(readers[mask].sum()), *means) for mask, *means in zip(masks, per_reader, rates, strict=True)]


def critical_value(readers: float, error_rate: float) -> float:
    """In standard errors: the boundary of Robbins's normal mixture, which a difference of 0 seldom ever crosses."""
    ratio = max(readers, 1) / _NARROWEST_NEAR
    return math.sqrt((1 + 1 / ratio) * (math.log1p(ratio) - 2 * math.log(error_rate)))


def lift(mean: Mean, control: Mean, critical: float) -> Interval:
    """Fieller's interval, which leaves out 0 exactly when the difference is over `critical` standard errors."""
    a = control.value**2 - critical**2 * control.variance
    b, c = mean.value * control.value, mean.value**2 - critical**2 * mean.variance
    root = math.sqrt(max(0.0, b * b - a * c))
    low = c / (b + root) if c > 0 and b + root > 0 else 0.0
    return Interval(
        mean.value / control.value - 1 if control.value else None, low - 1, (b + root) / a - 1 if a > 0 else None
    )


def is_split_as_planned(readers: Sequence[int], shares: Sequence[float]) -> bool:
    """A fair split fails this in one experiment of a thousand at most."""
    total = sum(readers)
    critical = critical_value(total, 0.001 / len(shares))
    return all(
        abs(count - total * share) <= 2 + critical * math.sqrt(total * share * (1 - share))
        for count, share in zip(readers, shares, strict=True)
    )


def _cap(values: Array, readers: Array) -> float:
    order = np.argsort(-values)
    heavy = max(_LEAST_HEAVY, _HEAVY_SHARE * readers[values > 0].sum())
    place = np.searchsorted(readers[order].cumsum(), heavy, "right")
    return max(1.0, float(values[order[place]])) if place < len(order) else 1.0


def _ratios(tops: Array, bottoms: Array, readers: Array, masks: Sequence[Array]) -> list[Mean]:
    """A small variant may have met no heavy reader yet, so none is taken to vary less than they all do."""
    means, squares, sizes = [], [], []
    for mask in masks:
        count, bottom = max(1.0, readers[mask].sum()), readers[mask] @ bottoms[mask]
        means.append(float(readers[mask] @ tops[mask] / bottom) if bottom else 0.0)
        squares.append(float(readers[mask] @ (tops[mask] - means[-1] * bottoms[mask]) ** 2 / max(1.0, count - 1)))
        sizes.append((float(count), float(bottom) or 1.0))
    pooled = sum(square * count for square, (count, _) in zip(squares, sizes, strict=True)) / sum(
        count for count, _ in sizes
    )
    return [
        Mean(mean, max(square, pooled) * count / bottom**2)
        for mean, square, (count, bottom) in zip(means, squares, sizes, strict=True)
    ]
