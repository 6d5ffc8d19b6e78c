"""Scores candidates: by a small network over their features, or by membership alone as the paper does."""

import math
from typing import NamedTuple

import numpy as np

from tidings.engine.kernel import Array, kernel
from tidings.engine.ranking.signals import FEATURES, F
from tidings.engine.settings import HOUR
from tidings.errors import TidingsError
from tidings.models import DIMENSIONS, Model

BUILT_IN_WEIGHTS = {
    F.HEAT_15M: 0.15,
    F.HEAT_1H: 0.35,
    F.HEAT_3D: 0.1,
    F.UNREAD: 1.0,
    F.DISLIKES: -3.0,
    F.AGE: -0.2,
    F.LIFE_LEFT: 0.3,
    F.CLICK_RATE: 0.6,
    F.SECTION_SHARE: 0.6,
    F.RECENT_SECTION_SHARE: 0.5,
    F.CLUSTER_SHARE: 1.5,
    F.RECENT_CLUSTER_SHARE: 0.5,
    F.LIKE_LONG_TERM: 2.5,
    F.LIKE_SHORT_TERM: 0.5,
    F.LIKE_NEAREST_READ: 0.5,
    F.LIKE_DISLIKED: -3.0,
    F.READ_NEXT: 0.3,
    F.READ_SOON: 0.1,
}
USUAL_LIFESPAN = 6 * HOUR
_FEATURE_COUNT = len(FEATURES)
_TIE_BREAK = 1e-4


class Ranker(NamedTuple):
    """score = linear · x + output · relu(hidden x + bias). Arrays by cluster end with an element for noise."""

    linear: Array
    hidden: Array
    bias: Array
    output: Array
    appeal: Array  # · an article's vector: how well articles like it tend to do
    lifespans: Array
    rarity: Array
    is_paper: bool

    @classmethod
    def of(cls, model: Model) -> "Ranker":
        """The model's weights, and built-in ones for any that it has not learned."""
        arrays = {
            "linear": np.array([BUILT_IN_WEIGHTS.get(feature, 0) for feature in F]),
            "hidden": np.zeros((0, len(FEATURES))),
            "bias": np.zeros(0),
            "output": np.zeros(0),
            "appeal": np.zeros(DIMENSIONS),
            "lifespans": np.full(model.cluster_count + 1, USUAL_LIFESPAN),
            "rarity": np.ones(model.cluster_count + 1),
        }
        units = len(model.ranker.get("bias", ()))
        shapes = {name: array.shape for name, array in arrays.items()}
        shapes |= {"hidden": (units, len(FEATURES)), "bias": (units,), "output": (units,)}
        arrays |= model.ranker
        if any(array.shape != shapes.get(name) or not np.isfinite(array).all() for name, array in arrays.items()):
            raise TidingsError(f"the ranker of model {model.id} is damaged; train it again")
        ready = {name: np.array(array, np.float32, order="C") for name, array in arrays.items()}
        return cls(**ready, is_paper=model.recipe == "paper")

    def score(self, features: Array) -> Array:
        """The network's score for each column."""
        count = features.shape[1]
        scores = np.empty(count, np.float32)
        score_by_network(self, np.ascontiguousarray(features, np.float32), count, np.empty_like(scores), scores)
        return scores


@kernel
def score_by_network(ranker: Ranker, features: Array, count: int, hidden: Array, scores: Array) -> None:
    _weigh(ranker.linear, np.float32(0), features, count, scores)
    for unit in range(len(ranker.bias)):
        _weigh(ranker.hidden[unit], ranker.bias[unit], features, count, hidden)
        output = ranker.output[unit]
        for column in range(count):
            scores[column] += output * max(hidden[column], np.float32(0))


@kernel
def _weigh(weights: Array, bias: np.float32, features: Array, count: int, out: Array) -> None:
    for column in range(count):
        out[column] = bias
    for feature in range(_FEATURE_COUNT):
        weight = weights[feature]
        for column in range(count):
            out[column] += weight * features[feature, column]


@kernel
def score_by_membership(
    rarity: Array, interests: Array, clusters: Array, listings: Array, rows: Array, scores: Array
) -> None:
    """ln(count + 1) times the cluster's rarity, with the reader's vector at unit length. Noise comes last."""
    squares = 1e-12
    for cluster in range(len(rarity)):
        squares += (math.log1p(interests[cluster]["count"]) * rarity[cluster]) ** 2
    for column, row in enumerate(rows):
        cluster = clusters[row]
        weight = math.log1p(interests[cluster]["count"]) * rarity[cluster] / math.sqrt(squares)
        scores[column] = weight + _TIE_BREAK * listings[row]["centrality"] if cluster >= 0 else -1
