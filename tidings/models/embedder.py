"""The path of an article: encoder, projection, cluster."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec
import numpy as np

from tidings.events import Article
from tidings.models.clusters import Clusterer, place
from tidings.models.embeddings import DIMENSIONS, Embeddings, Floats
from tidings.models.encoders.given import GivenEncoder
from tidings.models.encoders.ngrams import NgramEncoder
from tidings.models.encoders.sentence import SentenceEncoder
from tidings.models.encoders.topics import TopicEncoder
from tidings.models.kernels import unit_rows
from tidings.models.projection import Projection

TextEncoder = SentenceEncoder | NgramEncoder
_CHUNK = 4096
_TOPIC_WEIGHT = np.float32(0.5)

T = TypeVar("T")


class Embedder(msgspec.Struct, frozen=True):
    topics: TopicEncoder | None
    """None with given vectors, since no text is read then."""
    encoder: TextEncoder | GivenEncoder | None
    """Without one, the topics are the vector."""
    projection: Projection
    clusterer: Clusterer

    def embed(self, texts: Sequence[str]) -> Embeddings:
        return self._in_chunks(self._encode_texts, texts)

    def embed_articles(self, articles: Sequence[Article]) -> Embeddings:
        return self._in_chunks(self._encode_articles, articles)

    def points(self, articles: Sequence[Article]) -> Floats:
        """The articles in the space that is clustered, where silhouettes and maps are measured."""
        return self._encode_articles(articles)[1]

    def _encode_articles(self, articles: Sequence[Article]) -> tuple[Floats, Floats]:
        if isinstance(self.encoder, GivenEncoder):
            vectors = self.projection.apply(self.encoder.encode(articles))
            return vectors, vectors
        return self._encode_texts([article.text for article in articles])

    def _encode_texts(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        if self.topics is None or isinstance(self.encoder, GivenEncoder):
            blank = np.zeros((len(texts), self.projection.matrix.shape[1]), np.float32)
            return blank, blank
        topics = self.topics.encode(texts)
        vectors = self.projection.apply(self.encoder.encode(texts) if self.encoder else topics)
        return vectors, cluster_points(vectors, topics if self.encoder else None)

    def _in_chunks(self, encode: Callable[[Sequence[T]], tuple[Floats, Floats]], items: Sequence[T]) -> Embeddings:
        chunks = []
        for start in range(0, max(len(items), 1), _CHUNK):
            vectors, points = encode(items[start : start + _CHUNK])
            padded = np.pad(vectors, ((0, 0), (0, DIMENSIONS - vectors.shape[1])))
            chunks.append(Embeddings(padded, *place(self.clusterer, points)))
        return Embeddings(*map(np.concatenate, zip(*chunks, strict=True)))


def cluster_points(vectors: Floats, topics: Floats | None) -> Floats:
    """What is clustered: the vectors, joined with the topics unless they were made from them."""
    return vectors if topics is None else unit_rows(np.hstack([vectors, _TOPIC_WEIGHT * topics]))
