"""What the readers of articles have in common, as small factors that are learned from the stream.

Each read is set against a few of the site's latest other reads, as in word2vec. So the product of two articles' factors
says how much more often than their popularity suggests they are read together. All that is random follows from the
journal, so every process learns the same.
"""

import math

import numpy as np

from tidings.engine.catalogue.counters import EARLIER_READS, LOOK_BACK
from tidings.engine.catalogue.index import MISSING, find
from tidings.engine.jit.kernel import Array, Record, inline, step

FACTOR_COUNT = 32
FACTORS = np.dtype([("values", "<f4", FACTOR_COUNT), ("squares", "<f4")])  # `squares` is Adagrad's, and 0 until a read
UNLEARNED = np.zeros((), FACTORS)
LATEST_KEYS = 2048
SITE_READS = np.dtype([("count", "<i8"), ("keys", "<i8", LATEST_KEYS), ("scratch", "<f4", (2, FACTOR_COUNT))])

_ODD = np.uint64(0x9E3779B97F4A7C15)
_NEGATIVES = 4
_RATE, _FIRST_SIZE, _FIRST_SQUARES = np.float32(0.5), np.float32(0.2), np.float32(0.1)
_FORGETTING = np.float32(0.999)  # so that an article with many reads still follows its audience
_PRIOR_ODDS = np.float32(math.log(_NEGATIVES))
_WEIGHTS = np.array([1.0, 0.6, 0.45, *[0.45] * EARLIER_READS], np.float32)


@inline
def mixed(first: int, second: int) -> int:
    """A hash of 31 bits. It works unsigned, since the compiler takes it that signed numbers never overflow."""
    spread = (np.uint64(first) + np.uint64(second) * _ODD) * _ODD
    return int(np.int64((spread ^ spread >> np.uint64(32)) * _ODD >> np.uint64(33)))


@step
def learn(factors: Array, index: Array, site: Record, delta: Record, row: int) -> None:
    """From a reader's first read of an article."""
    if factors[row]["squares"] == 0:
        for factor in range(FACTOR_COUNT):
            factors[row]["values"][factor] = _FIRST_SIZE * (mixed(delta["article"], factor) / 2**30 - 1)
        factors[row]["squares"] = _FIRST_SQUARES
    history, slope, squares = site["scratch"][0], site["scratch"][1], np.float32(0)
    for factor in range(FACTOR_COUNT):
        history[factor] = slope[factor] = 0
    for place in range(LOOK_BACK + EARLIER_READS):
        earlier = _earlier_row(index, delta, place)
        if earlier != MISSING:
            squares += _WEIGHTS[place] ** 2
            _add(history, factors[earlier]["values"], _WEIGHTS[place])
    if squares > 0 and site["count"] > 0:
        scale, trust = np.float32(1) / np.sqrt(squares), delta["trust"]
        for factor in range(FACTOR_COUNT):
            history[factor] *= scale
        _contrast(factors[row], history, slope, np.float32(1), trust)
        for draw in range(_NEGATIVES):
            key = site["keys"][mixed(site["count"], draw) % min(site["count"], LATEST_KEYS)]
            other = find(index, key)
            if other != MISSING and not _is_among_reads(delta, key):
                _contrast(factors[other], history, slope, np.float32(0), trust)
        for place in range(LOOK_BACK + EARLIER_READS):
            earlier = _earlier_row(index, delta, place)
            if earlier != MISSING and factors[earlier]["squares"] > 0:
                _descend(factors[earlier], slope, _WEIGHTS[place] * scale)
    if delta["trust"] >= 1:
        site["keys"][site["count"] % LATEST_KEYS] = delta["article"]
        site["count"] += 1


@inline
def dot(first: Array, second: Array) -> np.float32:
    total = np.float32(0)
    for factor in range(FACTOR_COUNT):
        total += first[factor] * second[factor]
    return total


@inline
def _contrast(article: Record, history: Array, slope: Array, is_read: np.float32, trust: np.float32) -> None:
    """One step for this article. The step for the history is gathered in `slope`."""
    odds = min(max(dot(article["values"], history) - _PRIOR_ODDS, np.float32(-20)), np.float32(20))
    error = trust * (is_read - np.float32(1) / (np.float32(1) + np.exp(-odds)))
    _add(slope, article["values"], error)
    _descend(article, history, error)


@inline
def _descend(article: Record, direction: Array, size: np.float32) -> None:
    squares = max(article["squares"] * _FORGETTING, _FIRST_SQUARES) + size * size * dot(direction, direction)
    article["squares"] = squares
    _add(article["values"], direction, _RATE * size / np.sqrt(squares))


@inline
def _add(target: Array, source: Array, weight: np.float32) -> None:
    for factor in range(FACTOR_COUNT):
        target[factor] += weight * source[factor]


@inline
def _earlier_row(index: Array, delta: Record, place: int) -> int:
    key = delta["previous"][place] if place < LOOK_BACK else delta["earlier"][place - LOOK_BACK]
    return find(index, key) if key else MISSING


@inline
def _is_among_reads(delta: Record, key: int) -> bool:
    is_read = False
    for place in range(LOOK_BACK):
        is_read |= delta["previous"][place] == key
    return is_read
