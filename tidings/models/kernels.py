"""Row-by-row arithmetic. BLAS rounds differently by batch shape; here a row's result depends on that row alone."""

import math

import numpy as np
from numpy.typing import NDArray

from tidings.compiling import compiled
from tidings.models.embeddings import Floats, Integers

_MAX_STEPS = 50
_SETTLED = 1e-3  # mean change of a topic's word count, as in gensim


def unit_rows(rows: Floats) -> Floats:
    """Zero rows stay zero."""
    lengths = np.sqrt(np.square(np.ascontiguousarray(rows)).sum(axis=1, keepdims=True))
    scaled: Floats = rows / np.maximum(lengths, np.float32(1e-12))
    return scaled


@compiled(nogil=True)
def product(rows: Floats, matrix: Floats) -> Floats:
    result = np.zeros((len(rows), matrix.shape[1]), np.float32)
    for row in range(len(rows)):
        for term in range(len(matrix)):
            weight = rows[row, term]
            for column in range(matrix.shape[1]):
                result[row, column] += weight * matrix[term, column]
    return result


@compiled(nogil=True)
def sparse_product(starts: Integers, terms: Integers, weights: Floats, matrix: NDArray[np.int8]) -> Floats:
    result = np.zeros((len(starts) - 1, matrix.shape[1]), np.float32)
    for row in range(len(result)):
        for entry in range(starts[row], starts[row + 1]):
            weight, term = weights[entry], terms[entry]
            for column in range(matrix.shape[1]):
                result[row, column] += weight * np.float32(matrix[term, column])
    return result


@compiled(nogil=True, fastmath=True)
def expect_topics(
    starts: Integers, terms: Integers, counts: Floats, table: Floats, prior: float, expected: Floats
) -> Floats:
    """The E step of LDA and of TopicVec: how many of each text's words each topic explains.

    `table[w, k]` is the likelihood of word w under topic k, up to a factor per word. Every text starts from equal
    shares, so there is no randomness. Unless `expected` is empty, each word's topic counts are added to it.
    """
    topics = table.shape[1]
    explained = np.zeros((len(starts) - 1, topics), np.float32)
    shares, sums = np.empty(topics, np.float32), np.empty(topics, np.float32)
    for text in range(len(explained)):
        shares[:] = 1
        change = math.inf
        for step in range(_MAX_STEPS):
            is_last = change < _SETTLED * topics or step == _MAX_STEPS - 1
            sums[:] = 0
            for entry in range(starts[text], starts[text + 1]):
                word, likelihood = terms[entry], np.float32(1e-30)
                for topic in range(topics):
                    likelihood += shares[topic] * table[word, topic]
                weight = counts[entry] / likelihood
                for topic in range(topics):
                    sums[topic] += weight * table[word, topic]
                if is_last and len(expected):
                    for topic in range(topics):
                        expected[word, topic] += weight * shares[topic] * table[word, topic]
            change = 0.0
            for topic in range(topics):
                count = shares[topic] * sums[topic]
                change += abs(count - explained[text, topic])
                explained[text, topic] = count
                shares[topic] = _exp_digamma(prior + count)
            if is_last:
                break
    return explained


@compiled(nogil=True, fastmath=True)
def _exp_digamma(x: float) -> float:
    """exp(digamma(x)), by the recurrence up to x + 3 and the asymptotic series from there."""
    y = x + 2.5
    return (y + (1 / 24 - 37 / 5760 / (y * y)) / y) * math.exp(-1 / x - 1 / (x + 1) - 1 / (x + 2))
