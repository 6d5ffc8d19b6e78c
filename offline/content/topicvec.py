"""TopicVec (Li, Chua, Zhu and Miao, 2016): topics are vectors in the space of fixed word vectors.

P(w | k) = u[w] exp(v[w]·t[k] + r[k]), where u is the unigram distribution and r normalises. Topic 0 is zero.
"""

from collections.abc import Iterator

import numpy as np

from offline.content.corpus import Corpus
from offline.content.progress import progress
from tidings.models.embeddings import Floats
from tidings.models.encoders.topics import TopicEncoder, scaled_table
from tidings.models.kernels import expect_topics, unit_rows

_ROUNDS = 60
_CHUNK = 6000
_STEPS_PER_ROUND = 5
_WORD_LENGTH = 3.0
_MAX_TOPIC_LENGTH = 7.0


def fit_topicvec(
    corpus: Corpus, word_vectors: Floats, topic_count: int, prior: float, rng: np.random.Generator
) -> TopicEncoder:
    for table in progress("Fitting TopicVec", "rounds", rounds(corpus, word_vectors, topic_count, prior, rng), _ROUNDS):
        latest = table
    return TopicEncoder(corpus.vocabulary, scaled_table(latest).astype(np.float16), prior, background_topics=1)


def rounds(
    corpus: Corpus, word_vectors: Floats, topic_count: int, prior: float, rng: np.random.Generator
) -> Iterator[Floats]:
    """Variational EM. After each round, yields the table P(w | k) / u[w]."""
    unigrams = corpus.matrix.sum(axis=0) / corpus.matrix.sum()
    vectors = word_vectors - unigrams @ word_vectors
    # A common scale gives the cap on topics the same meaning for vectors from any source.
    vectors *= _WORD_LENGTH / max(np.sqrt(unigrams @ np.square(vectors).sum(axis=1)), 1e-9)
    curvature = max(float(np.linalg.eigvalsh((vectors.T * unigrams) @ vectors)[-1]), 1e-9)

    topics = unit_rows(rng.standard_normal((topic_count + 1, vectors.shape[1]), np.float32))
    topics[0] = 0
    table = _table(vectors, unigrams, topics)
    for done in range(_ROUNDS):
        expected = np.zeros_like(table)
        expect_topics(*corpus.some_counts(_CHUNK, rng), table, prior, expected)
        observed = expected / np.maximum(expected.sum(axis=0), 1e-20)
        step = 1 / curvature / (1 + done / 20)
        for _ in range(_STEPS_PER_ROUND):
            gradient = (observed - unigrams[:, None] * table).T @ vectors
            topics[1:] += step * gradient[1:]
            topics /= np.maximum(np.linalg.norm(topics, axis=1, keepdims=True) / _MAX_TOPIC_LENGTH, 1)
            table = _table(vectors, unigrams, topics)
        yield table


def _table(vectors: Floats, unigrams: Floats, topics: Floats) -> Floats:
    scores = vectors @ topics.T
    odds = np.exp(np.maximum(scores - scores.max(axis=0), -60))
    return np.asarray(odds / (unigrams @ odds), np.float32)
