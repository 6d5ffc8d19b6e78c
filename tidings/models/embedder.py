"""The path of a text: encoder, projection, cluster."""

from collections.abc import Sequence

import msgspec
import numpy as np

from tidings.models.clusters import Clusterer
from tidings.models.embeddings import NOISE, Embeddings, Floats
from tidings.models.encoders.ngrams import NgramEncoder
from tidings.models.encoders.sentence import SentenceEncoder
from tidings.models.encoders.topics import TopicEncoder
from tidings.models.kernels import unit_rows
from tidings.models.projection import Projection

TextEncoder = SentenceEncoder | NgramEncoder
_CHUNK = 4096
_TOPIC_WEIGHT = np.float32(0.5)


class Embedder(msgspec.Struct, frozen=True):
    topics: TopicEncoder
    encoder: TextEncoder | None
    """Without one, the topics are the vector."""
    projection: Projection
    clusterer: Clusterer

    def embed(self, texts: Sequence[str]) -> Embeddings:
        chunks = [texts[start : start + _CHUNK] for start in range(0, max(len(texts), 1), _CHUNK)]
        return Embeddings(*map(np.concatenate, zip(*map(self._embed_chunk, chunks), strict=True)))

    def points(self, texts: Sequence[str]) -> Floats:
        """The texts in the space that is clustered, where silhouettes and maps are measured."""
        return self._encode(texts)[1]

    def _encode(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        topics = self.topics.encode(texts)
        vectors = self.projection.apply(self.encoder.encode(texts) if self.encoder else topics)
        return vectors, cluster_points(topics, vectors if self.encoder else None)

    def _embed_chunk(self, texts: Sequence[str]) -> Embeddings:
        vectors, points = self._encode(texts)
        result = Embeddings.blank(len(texts))
        result.vectors[:, : vectors.shape[1]] = vectors
        known = points.any(axis=1)
        result.clusters[known] = self.clusterer.assign(points[known])
        placed = result.clusters != NOISE
        offsets = points[placed] - self.clusterer.centres[result.clusters[placed]]
        result.centrality[placed] = np.maximum(1 - np.square(offsets).sum(axis=1) / 2, 0)
        return result


def cluster_points(topics: Floats, text_vectors: Floats | None) -> Floats:
    """Clusters group topic proportions, joined with the text encoder's vectors where there are any."""
    return topics if text_vectors is None else unit_rows(np.hstack([_TOPIC_WEIGHT * topics, text_vectors]))
