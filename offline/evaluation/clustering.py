"""How good a clustering is by its own geometry, and by the original labels."""

from collections.abc import Sequence

import numpy as np
from sklearn import metrics

from offline.evaluation.results import Agreement, ClusteringScores
from tidings.engine.jit.kernel import Array
from tidings.models import NOISE

SAMPLE = 5000  # the silhouette's cost grows with the square of the articles
_SHUFFLES = 10
_POINTLIKE = 1e9  # the clusters have no spread, and Calinski-Harabasz has divided by a rounding error


def clustering_scores(points: Array, clusters: Array, cluster_count: int) -> ClusteringScores:
    """Noise is left out of both scores, which need two clusters and more articles than clusters."""
    placed = clusters != NOISE
    points, kept = points[placed], clusters[placed]
    is_defined = 1 < len(np.unique(kept)) < len(kept)
    ratio = float(metrics.calinski_harabasz_score(points, kept)) if is_defined else _POINTLIKE
    return ClusteringScores(
        clusters=cluster_count,
        noise=float(1 - placed.mean()),
        silhouette=float(metrics.silhouette_score(points, kept)) if is_defined else None,
        calinski_harabasz=ratio if ratio < _POINTLIKE else None,
    )


def agreement(groups: Array, labels: Sequence[str | None]) -> Agreement | None:
    """Over the articles that have a label. Noise counts as one more group."""
    known = [label for label in labels if label]
    if len(set(known)) < 2:
        return None
    groups = groups[[bool(label) for label in labels]]
    numbers, rng = np.unique(np.array(known, object), return_inverse=True)[1], np.random.default_rng(0)
    shuffles = [rng.permutation(numbers) for _ in range(_SHUFFLES)]
    return Agreement(
        nmi=float(metrics.normalized_mutual_info_score(numbers, groups)),
        ari=float(metrics.adjusted_rand_score(numbers, groups)),
        purity=_purity(numbers, groups),
        shuffled_nmi=float(np.mean([metrics.normalized_mutual_info_score(each, groups) for each in shuffles])),
        shuffled_purity=float(np.mean([_purity(each, groups) for each in shuffles])),
    )


def _purity(labels: Array, groups: Array) -> float:
    return float(metrics.cluster.contingency_matrix(labels, groups).max(axis=0).sum() / len(labels))
