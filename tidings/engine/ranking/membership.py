"""The paper's ranker: an article scores the reader's membership of its cluster."""

import math

from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, inline, step

_TIE_BREAK = 1e-4


@inline
def _weight(rarity: Array, interests: Array, cluster: int) -> float:
    weight: float = math.log1p(interests[cluster]["count"]) * rarity[cluster]
    return weight


@step
def set_affinity_by_membership(rarity: Array, interests: Array) -> None:
    """Draw the candidates from the clusters that will score highest."""
    for cluster in range(len(rarity)):
        interests[cluster]["affinity"] = _weight(rarity, interests, cluster)


@step
def score_by_membership(rarity: Array, interests: Array, tables: Tables, rows: Array, scores: Array) -> None:
    """ln(count + 1) times the cluster's rarity, with the reader's vector at unit length. Noise comes last."""
    squares = 1e-12
    for cluster in range(len(rarity)):
        squares += _weight(rarity, interests, cluster) ** 2
    for candidate, row in enumerate(rows):
        cluster = tables.clusters[row]
        weight = _weight(rarity, interests, cluster) / math.sqrt(squares)
        scores[candidate] = weight + _TIE_BREAK * tables.listings[row]["centrality"] if cluster >= 0 else -1
