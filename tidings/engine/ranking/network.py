"""The network that scores a candidate: one hidden layer, whose first unit is linear and holds the built-in weights."""

from typing import NamedTuple, Self

import numpy as np

from tidings.engine.jit.kernel import Array, Record, inline, step
from tidings.engine.ranking.signals import FEATURE_COUNT, PAIR_START, READER_START, F

UNITS = 32
LINEAR = 0
FLOORS = np.where(np.arange(UNITS) == LINEAR, -np.inf, 0).astype(np.float32)
NETWORK = np.dtype([("weights", "f4", (FEATURE_COUNT, UNITS)), ("bias", "f4", UNITS), ("output", "f4", UNITS)])

BUILT_IN_WEIGHTS = {
    F.READS_3M: 0.1,
    F.READS_15M: 0.05,
    F.READS_1H: 0.4,
    F.READS_6H: 0.1,
    F.READS: 0.1,
    F.UNREAD: 0.8,
    F.DISLIKES: -3.0,
    F.AGE: -0.2,
    F.LIFE_LEFT: 0.1,
    F.CLICK_RATE: 0.5,
    F.SECTION_SHARE: 0.3,
    F.RECENT_SECTION_SHARE: 1.0,
    F.CLUSTER_SHARE: 1.0,
    F.RECENT_CLUSTER_SHARE: 0.3,
    F.LIKE_LONG_TERM: 2.4,
    F.LIKE_SHORT_TERM: 0.4,
    F.LIKE_DISLIKED: -3.0,
    F.LIKE_NEAREST_READ: 0.2,
    F.READ_NEXT: 0.5,
    F.READ_SOON: 0.25,
    F.SINCE_VISIT: 0.5,
}


class Network(NamedTuple):
    """score = output · max(features · weights + bias, FLOORS). Kernels read it as a NETWORK record."""

    weights: Array
    bias: Array
    output: Array

    @classmethod
    def built_in(cls) -> Self:
        network = cls.of(np.zeros((), NETWORK))
        network.weights[list(BUILT_IN_WEIGHTS), LINEAR] = list(BUILT_IN_WEIGHTS.values())
        network.output[LINEAR] = 1
        return network

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(*(record[name] for name in cls._fields))

    def hidden(self, features: Array) -> Array:
        sums: Array = features @ self.weights
        sums += self.bias
        return np.maximum(sums, FLOORS, out=sums)

    def score(self, features: Array) -> Array:
        scores: Array = self.hidden(features) @ self.output
        return scores


@inline
def weigh(network: Record, features: Array, first: int, end: int, sums: Array) -> None:
    """What some of the features add to each unit."""
    for unit in range(UNITS):
        total = np.float32(0)
        for feature in range(first, end):
            total += features[feature] * network["weights"][feature, unit]
        sums[unit] = total


@step
def score_by_network(
    network: Record, profile: Record, descriptions: Array, rows: Array, features: Array, scores: Array
) -> None:
    """The article's part of each sum is shared by the batch and the reader's by the list. Only the rest is new."""
    weigh(network, profile["features"], READER_START, FEATURE_COUNT, profile["sums"])
    for candidate, row in enumerate(rows):
        score = np.float32(0)
        for unit in range(UNITS):
            total = descriptions[row]["sums"][unit] + profile["sums"][unit] + network["bias"][unit]
            for feature in range(PAIR_START, READER_START):
                total += features[candidate, feature] * network["weights"][feature, unit]
            score += network["output"][unit] * max(total, FLOORS[unit])
        scores[candidate] = score
