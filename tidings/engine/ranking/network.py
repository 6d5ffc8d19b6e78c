"""The network that scores a candidate: one hidden layer, whose first unit is linear and holds the built-in weights."""

from typing import NamedTuple, Self

import numpy as np

from tidings.engine.jit.kernel import Array, Record, inline, step
from tidings.engine.ranking.signals import FEATURE_COUNT, PAIR_START, READER_START, F

UNITS = 32
LINEAR = 0
FLOORS = np.where(np.arange(UNITS) == LINEAR, -np.inf, 0).astype(np.float32)
NETWORK = np.dtype([("weights", "f4", (FEATURE_COUNT, UNITS)), ("bias", "f4", UNITS), ("output", "f4", UNITS)])


class Network(NamedTuple):
    """score = output · max(features · weights + bias, FLOORS). Kernels read it as a NETWORK record."""

    weights: Array
    bias: Array
    output: Array

    @classmethod
    def built_in(cls) -> Self:
        network = cls.of(np.zeros((), NETWORK))
        network.weights[:, LINEAR] = [feature.built_in_weight for feature in F]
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
