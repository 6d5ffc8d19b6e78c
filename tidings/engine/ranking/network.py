"""The network that scores a candidate: one hidden layer, whose first unit is linear and holds the built-in weights."""

from typing import NamedTuple, Self

import numpy as np

from tidings.engine.jit.kernel import Array, Record, inline, step
from tidings.engine.ranking.signals import FEATURE_COUNT, PAIR_START, READER_START, STATED, F

UNITS = 32
LINEAR = 0
UNBOUNDED = 1e4
_PADDED_FEATURES = -(-FEATURE_COUNT // 8) * 8  # so that each record starts on a cache line
FLOORS = np.where(np.arange(UNITS) == LINEAR, -np.inf, 0).astype(np.float32)
NETWORK = np.dtype(
    [
        ("weights", "f4", (FEATURE_COUNT, UNITS)),
        ("bias", "f4", UNITS),
        ("output", "f4", UNITS),
        ("ranges", "f4", (_PADDED_FEATURES, 2)),
    ]
)


class Network(NamedTuple):
    """score = output · max(features · weights + bias, FLOORS). Kernels read it as a NETWORK record.

    Each feature is first brought within its range, since a network says anything at all about what it has never seen.
    """

    weights: Array
    bias: Array
    output: Array
    ranges: Array

    @classmethod
    def built_in(cls) -> Self:
        network = cls.of(np.zeros((), NETWORK))
        network.weights[:, LINEAR] = [feature.built_in_weight for feature in F]
        network.output[LINEAR], network.ranges[:] = 1, (-UNBOUNDED, UNBOUNDED)
        return network

    @classmethod
    def trending(cls) -> Self:
        """The most read and then the newest, with nothing else but what the desk and the reader have said."""
        network = cls.built_in()
        network.weights[[feature for feature in F if feature.signal not in STATED]] = 0
        network.weights[[F.READS_15M, F.READS_1H, F.AGE], LINEAR] = 0.5, 0.5, -0.01
        return network

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(record["weights"], record["bias"], record["output"], record["ranges"][:FEATURE_COUNT])

    def hidden(self, features: Array) -> Array:
        """Of features that are within their ranges."""
        sums: Array = features @ self.weights
        sums += self.bias
        return np.maximum(sums, FLOORS, out=sums)

    def score(self, features: Array) -> Array:
        scores: Array = self.hidden(features.clip(*self.ranges.T)) @ self.output
        return scores


@inline
def weigh(network: Record, features: Array, first: int, end: int, within: Array, sums: Array) -> None:
    """What some of the features add to each unit. `within` is scratch space."""
    _clip(network, features, first, end, within)
    for unit in range(UNITS):
        total = np.float32(0)
        for feature in range(first, end):
            total += within[feature] * network["weights"][feature, unit]
        sums[unit] = total


@step
def score_by_network(
    network: Record, profile: Record, descriptions: Array, rows: Array, features: Array, scores: Array
) -> None:
    """The article's part of each sum is shared by the batch and the reader's by the list. Only the rest is new."""
    within = profile["within"]
    weigh(network, profile["features"], READER_START, FEATURE_COUNT, within, profile["sums"])
    for candidate, row in enumerate(rows):
        score = np.float32(0)
        _clip(network, features[candidate], PAIR_START, READER_START, within)
        for unit in range(UNITS):
            total = descriptions[row]["sums"][unit] + profile["sums"][unit] + network["bias"][unit]
            for feature in range(PAIR_START, READER_START):
                total += within[feature] * network["weights"][feature, unit]
            score += network["output"][unit] * max(total, FLOORS[unit])
        scores[candidate] = score


@inline
def _clip(network: Record, features: Array, first: int, end: int, within: Array) -> None:
    for feature in range(first, end):
        within[feature] = min(max(features[feature], network["ranges"][feature, 0]), network["ranges"][feature, 1])
