"""Fitting clusters, and naming them."""

from typing import Any

import numpy as np
from scipy.stats import entropy
from sklearn.cluster import KMeans

from offline.content.corpus import Corpus
from offline.content.progress import progress
from offline.content.projection import principal_projection
from offline.settings import TrainSettings
from tidings.errors import TidingsError
from tidings.models import NOISE
from tidings.models.clusters import Clusterer, DenseRegions, NearestCentre
from tidings.models.embeddings import Floats, Integers
from tidings.models.projection import Projection

_DEFAULT_COUNTS = {"learned": 32, "paper": 12}
_KMEANS_SAMPLE = 50_000
_HDBSCAN_SAMPLE = 6000  # its cost grows almost with the square of the points
_HDBSCAN_DIMENSIONS = [3, 4, 6, 10, 16]
_ARTICLES_PER_CLUSTER = 5
_KEYWORDS = 8


def fit_clusterer(points: Floats, settings: TrainSettings, rng: np.random.Generator) -> Clusterer:
    # Copies of a text would be infinitely dense to HDBSCAN, and can leave k-means with empty clusters.
    distinct = rng.permutation(np.unique(points[points.any(axis=1)], axis=0))
    if len(distinct) < 2:
        raise TidingsError("the articles are too alike to be clustered; train on more varied ones")
    if settings.clusterer == "hdbscan":
        return _fit_hdbscan(distinct[:_HDBSCAN_SAMPLE], settings)
    count = min(
        settings.cluster_count or _DEFAULT_COUNTS[settings.recipe],
        max(len(points) // _ARTICLES_PER_CLUSTER, 2),
        len(distinct),
    )
    kmeans = KMeans(count, n_init=3, max_iter=50, random_state=settings.seed).fit(distinct[:_KMEANS_SAMPLE])
    return NearestCentre(kmeans.cluster_centers_.astype(np.float32))


def _fit_hdbscan(points: Floats, settings: TrainSettings) -> DenseRegions:
    from hdbscan import HDBSCAN  # slow to import

    smallest = max(round(settings.min_cluster_share * len(points)), _ARTICLES_PER_CLUSTER)
    if len(points) < 2 * _ARTICLES_PER_CLUSTER:
        raise TidingsError(
            f"HDBSCAN needs {2 * _ARTICLES_PER_CLUSTER} articles that the encoder tells apart, and there are "
            f"{len(points)}; add articles, or use `--clusterer kmeans`"
        )
    found = []
    if len(points) >= 2 * max(smallest, settings.min_samples):
        dimensions = [settings.hdbscan_dimensions] if settings.hdbscan_dimensions else _HDBSCAN_DIMENSIONS
        for count in progress("Fitting HDBSCAN", "tries", dimensions):
            reduction = principal_projection(points, count)
            fitted = HDBSCAN(smallest, settings.min_samples, algorithm="prims_kdtree", prediction_data=True)
            if fitted.fit_predict(reduction.apply(points).astype(np.float64)).max() != NOISE:
                found.append(dense_regions(fitted, points, reduction))
    if found:
        return max(found, key=lambda regions: _informativeness(regions.sample_clusters))
    raise TidingsError(
        f"HDBSCAN found no clusters among {len(points):,} distinct articles; "
        "lower --min-cluster-share or --min-samples, or use `--clusterer kmeans`"
    )


def _informativeness(clusters: Integers) -> float:
    """Few dimensions merge subjects and many leave mostly noise. High for many even clusters and little noise."""
    shares = np.bincount(clusters[clusters != NOISE]) / len(clusters)
    return float(shares.sum() ** 2 * entropy(shares))


def dense_regions(fitted: Any, points: Floats, reduction: Projection) -> DenseRegions:
    """Keep, of an HDBSCAN fitted on the reduced points, what it takes to place new ones."""
    labels, data = fitted.labels_.astype(np.int32), fitted.prediction_data_
    born_at = dict(zip(data.cluster_tree["child"], data.cluster_tree["lambda_val"], strict=True))
    clusters = range(labels.max() + 1)
    return DenseRegions(
        centres=np.stack([points[labels == cluster].mean(axis=0) for cluster in clusters]),
        reduction=reduction,
        samples=np.ascontiguousarray(data.raw_data.T, np.float32),
        sample_clusters=labels,
        core_distances=data.core_distances.astype(np.float32),
        split_distances=np.array([1 / born_at[data.reverse_cluster_map[cluster]] for cluster in clusters], np.float32),
        min_samples=fitted.min_samples,
    )


def keywords(corpus: Corpus | None, clusters: Integers, cluster_count: int) -> list[list[str]]:
    """For each cluster, the words that are both common in it and much commoner than elsewhere."""
    if corpus is None:
        return [[] for _ in range(cluster_count)]
    present = corpus.matrix.sign()
    overall = present.mean(axis=0)
    found = []
    for cluster in range(cluster_count):
        members = present[np.flatnonzero(clusters == cluster)]
        share = members.sum(axis=0) / max(members.shape[0], 1)
        scores = share * np.log1p(np.maximum(share / overall - 0.999, 0))
        best = np.argsort(-scores, kind="stable")[:_KEYWORDS]
        found.append([corpus.vocabulary.terms[word] for word in best if scores[word] > 0])
    return found
