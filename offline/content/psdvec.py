"""PSDVec word vectors (Li, Zhu and Miao, 2015): a weighted, positive semidefinite factorisation of smoothed PMI."""

from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import coo_array

from offline.content.corpus import Corpus, sample
from offline.content.progress import progress
from tidings.models.embeddings import Floats
from tidings.models.encoders.text import words

_DIMENSIONS = 100
_CORE_WORDS = 2000
_MAX_TEXTS = 100_000
_WINDOW = 5
_SMOOTHING = 0.02
_CAPPED_SHARE = 0.0002
_ROUNDS = 4
_RIDGE = 5.0


def fit_psdvec(corpus: Corpus, rng: np.random.Generator) -> Floats:
    """One vector for each word of the vocabulary."""
    pairs = _count_pairs(corpus, rng)
    totals = pairs.sum(axis=1) + 1
    core = min(_CORE_WORDS, len(totals))
    unigrams, with_core = totals[:core] / totals.sum(), pairs[:, :core]

    def pmi(counts: Floats, word_totals: Floats, core_unigrams: Floats) -> Floats:
        return np.asarray(np.log((1 - _SMOOTHING) * counts / word_totals / core_unigrams + _SMOOTHING), np.float32)

    counts = with_core[:core].toarray()
    cap = max(float(np.quantile(counts, 1 - _CAPPED_SHARE)), 1)
    weights = np.sqrt(np.minimum(counts / cap, 1))
    np.fill_diagonal(weights, 0)
    core_vectors = _factorise(pmi(counts, totals[:core, None], unigrams), weights)

    vectors = np.zeros((len(totals), core_vectors.shape[1]), np.float32)
    vectors[:core] = core_vectors
    ridge = _RIDGE * np.eye(vectors.shape[1], dtype=np.float32)
    for word in progress("Placing rare words", "words", range(core, len(totals))):
        entries = slice(with_core.indptr[word], with_core.indptr[word + 1])
        neighbours, together = with_core.indices[entries], with_core.data[entries]
        weighted = core_vectors[neighbours].T * np.sqrt(np.minimum(together / cap, 1))
        targets = pmi(together, totals[word], unigrams[neighbours])
        vectors[word] = np.linalg.solve(weighted @ core_vectors[neighbours] + ridge, weighted @ targets)
    return vectors


def _count_pairs(corpus: Corpus, rng: np.random.Generator) -> Any:
    """Sparse and symmetric: how often two words stand within a window of each other."""
    numbers, gap = corpus.vocabulary.numbers, [-1] * _WINDOW
    sequence = np.concatenate(
        [
            np.array([numbers[word] for word in words(text) if word in numbers] + gap, np.int32)
            for text in progress("Counting pairs", "articles", sample(corpus.texts, _MAX_TEXTS, rng))
        ]
    )
    pairs = coo_array((len(numbers), len(numbers)), dtype=np.float32).tocsr()
    for distance in range(1, _WINDOW + 1):
        left, right = sequence[:-distance], sequence[distance:]
        real = (left >= 0) & (right >= 0)
        pairs += coo_array((np.ones(real.sum(), np.float32), (left[real], right[real])), pairs.shape).tocsr()
    return (pairs + pairs.T).tocsr()


def _factorise(pmi: Floats, weights: Floats) -> Floats:
    """Find V so that V Vᵀ is close to the PMI where the weights are high."""
    estimate, size = pmi / np.float32(2), len(pmi)
    for _ in progress("Fitting word vectors", "rounds", range(_ROUNDS)):
        blend = weights * pmi + (1 - weights) * estimate
        values, directions = eigh((blend + blend.T) / 2, subset_by_index=(max(size - _DIMENSIONS, 0), size - 1))
        vectors: Floats = directions * np.sqrt(np.maximum(values, 0))
        estimate = vectors @ vectors.T
    return vectors
