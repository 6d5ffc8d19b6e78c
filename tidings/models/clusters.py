"""Placing new articles in clusters that were fitted earlier."""

import msgspec
import numpy as np

from tidings.models.embeddings import NOISE, Floats, Integers
from tidings.models.kernels import product
from tidings.models.projection import Projection


class NearestCentre(msgspec.Struct, frozen=True, tag="kmeans"):
    centres: np.ndarray

    def assign(self, points: Floats) -> Integers:
        closeness = product(points, np.ascontiguousarray(self.centres.T)) - np.square(self.centres).sum(axis=1) / 2
        return np.asarray(closeness.argmax(axis=1), np.int32)


class DenseRegions(msgspec.Struct, frozen=True, tag="hdbscan"):
    """HDBSCAN's rule for a new point, as in `hdbscan.approximate_predict`, without the tree.

    A point joins the cluster of the sample that is nearest by mutual reachability, if that is nearer than the distance
    at which the cluster split from its parent.
    """

    centres: np.ndarray
    reduction: Projection
    samples: np.ndarray
    """[dimensions, samples]: the reduced points that HDBSCAN was fitted on."""
    sample_clusters: np.ndarray
    core_distances: np.ndarray
    split_distances: np.ndarray
    min_samples: int

    def assign(self, points: Floats) -> Integers:
        return np.array([self._cluster_of(point) for point in self.reduction.apply(points)], np.int32)

    def _cluster_of(self, point: Floats) -> int:
        squares = np.square(self.samples - point[:, None]).sum(axis=0)
        count = 2 * self.min_samples
        near = np.argpartition(squares, count - 1)[:count]
        near = near[np.argsort(squares[near], kind="stable")]
        distances = np.sqrt(squares[near])
        reach = np.maximum(np.maximum(distances, distances[self.min_samples]), self.core_distances[near])
        cluster = int(self.sample_clusters[near[reach.argmin()]])
        return cluster if cluster != NOISE and reach.min() < self.split_distances[cluster] else NOISE


Clusterer = NearestCentre | DenseRegions


def place(clusterer: Clusterer, points: Floats) -> tuple[Integers, Floats]:
    """Each point's cluster and centrality. Points have unit length, or are zero and so noise."""
    clusters, known = np.full(len(points), NOISE, np.int32), points.any(axis=1)
    clusters[known] = clusterer.assign(points[known])
    distances = np.sqrt(np.square(points - clusterer.centres[clusters]).sum(axis=1))
    return clusters, np.where(clusters == NOISE, np.float32(0), np.maximum(1 - distances / 2, 0))
