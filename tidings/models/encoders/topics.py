"""Topic proportions from a frozen topic model."""

from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np

from tidings.models.embeddings import Floats
from tidings.models.encoders.text import Counts, Vocabulary, words
from tidings.models.kernels import expect_topics, unit_rows

_NO_EXPECTED_COUNTS = np.zeros((0, 0), np.float32)
_SMALLEST = 1e-7  # about the least that float16 holds


def scaled_table(likelihoods: Floats) -> Floats:
    """The E step ignores a factor per word, so each row is scaled to a maximum of one, clear of underflow."""
    return np.ascontiguousarray(np.maximum(likelihoods / likelihoods.max(axis=1, keepdims=True), _SMALLEST))


class TopicEncoder(msgspec.Struct, frozen=True, dict=True, tag="topics"):
    """LDA and TopicVec differ only in how they train: both end as a table of word likelihoods by topic."""

    vocabulary: Vocabulary
    table: np.ndarray
    """float16 [words, topics], from `scaled_table`."""
    prior: float
    background_topics: int = 0
    """This many leading topics soak up ordinary words, and are left out of the result."""

    def encode(self, texts: Sequence[str]) -> Floats:
        return self.encode_counts(self.vocabulary.count(map(words, texts)))

    def encode_counts(self, counts: Counts) -> Floats:
        """Square roots of the topic proportions: unit vectors, whose distance is the Hellinger distance."""
        explained = expect_topics(*counts, self._table, self.prior, _NO_EXPECTED_COUNTS)
        return unit_rows(np.sqrt(explained[:, self.background_topics :]))

    @cached_property
    def _table(self) -> Floats:
        return self.table.astype(np.float32)
