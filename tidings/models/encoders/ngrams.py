"""An encoder for any language that needs no download."""

from collections.abc import Sequence

import msgspec
import numpy as np

from tidings.models.embeddings import Floats
from tidings.models.encoders.text import Vocabulary, ngrams
from tidings.models.kernels import sparse_product, unit_rows


class NgramEncoder(msgspec.Struct, frozen=True, tag="ngrams"):
    """TF-IDF of character n-grams, reduced by SVD: a text is the weighted sum of its n-grams' directions."""

    vocabulary: Vocabulary
    directions: np.ndarray
    """int8 [n-grams, dimensions]."""
    weights: np.ndarray
    """float32 [n-grams]: inverse document frequency, times the scale of the direction."""

    def encode(self, texts: Sequence[str]) -> Floats:
        starts, terms, counts = self.vocabulary.count(map(ngrams, texts))
        return unit_rows(sparse_product(starts, terms, np.sqrt(counts) * self.weights[terms], self.directions))
