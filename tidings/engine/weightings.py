"""Chooses among the learned, built-in and trending weights, by how each did on the same reads."""

from collections.abc import Mapping

import numpy as np

from tidings.engine.jit.kernel import Array
from tidings.models.info import Weighting, WeightingScores

LIST_LENGTH = 10


def ndcg_at(ranks: Array) -> Array:
    """Of lists with one relevant article each, at these places from zero."""
    gains: Array = (ranks < LIST_LENGTH) / np.log2(np.minimum(ranks, LIST_LENGTH) + 2)
    return gains


def judged(
    ndcg: Mapping[Weighting, Array], usual: Weighting, standard_errors: float, least_gain: float = 0
) -> WeightingScores:
    """The `usual` weighting stays unless another is clearly better. Then the best takes its place."""
    scores = {name: round(float(values.mean()), 4) for name, values in ndcg.items()}
    best = max(scores, key=scores.__getitem__)
    gains = ndcg[best] - ndcg[usual]
    error = float(gains.std() / np.sqrt(len(gains)))
    is_clear = gains.mean() > standard_errors * error and gains.mean() > least_gain * scores[best]
    return WeightingScores(len(gains), scores, best if is_clear else usual)
