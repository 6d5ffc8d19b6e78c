"""The path of a text: encoder, projection, cluster."""

from collections.abc import Sequence

import msgspec
import numpy as np

from tidings.models.clusters import Clusterer, place
from tidings.models.embeddings import DIMENSIONS, Embeddings, Floats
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
        return vectors, cluster_points(vectors, topics if self.encoder else None)

    def _embed_chunk(self, texts: Sequence[str]) -> Embeddings:
        vectors, points = self._encode(texts)
        padded = np.pad(vectors, ((0, 0), (0, DIMENSIONS - vectors.shape[1])))
        return Embeddings(padded, *place(self.clusterer, points))


def cluster_points(vectors: Floats, topics: Floats | None) -> Floats:
    """What is clustered: the vectors, joined with the topics unless they were made from them."""
    return vectors if topics is None else unit_rows(np.hstack([vectors, _TOPIC_WEIGHT * topics]))
