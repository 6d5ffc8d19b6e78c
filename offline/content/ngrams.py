"""Fitting the character n-gram encoder."""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from offline.content.corpus import Corpus, sample
from tidings.models import DIMENSIONS
from tidings.models.encoders.ngrams import NgramEncoder

MAX_CHARACTERS = 15_000_000


def fit_ngrams(texts: Sequence[str], rng: np.random.Generator, characters: int = MAX_CHARACTERS) -> NgramEncoder:
    """Fit on a sample of about this many characters."""
    mean_length = sum(min(len(text), 2000) for text in texts) / len(texts)
    corpus = Corpus.of_ngrams(sample(texts, int(characters / mean_length) + 1, rng))
    weighted = corpus.matrix.sqrt()
    rarity = np.log((1 + len(corpus.texts)) / np.bincount(weighted.indices)).astype(np.float32)
    weighted.data *= rarity[weighted.indices]
    rank = min(DIMENSIONS, *weighted.shape)
    directions = randomized_svd(normalize(weighted), rank, n_iter=3, random_state=int(rng.integers(2**32)))[2].T
    scales = np.maximum(np.abs(directions).max(axis=1), 1e-12) / 127
    rounded = np.ascontiguousarray(np.rint(directions / scales[:, None]), np.int8)
    return NgramEncoder(corpus.vocabulary, rounded, (rarity * scales).astype(np.float32))
