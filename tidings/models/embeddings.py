"""What a model says about articles."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

DIMENSIONS = 128
NOISE = -1

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]


class Embeddings(NamedTuple):
    """One row per text."""

    vectors: Floats
    """[n, DIMENSIONS], centred and of unit length; all zero for a text with no known words."""
    clusters: Integers
    """[n], from 0, or NOISE."""
    centrality: Floats
    """[n], in [0, 1]; higher is closer to the centre of the cluster."""

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls(
            np.zeros((count, DIMENSIONS), np.float32), np.full(count, NOISE, np.int32), np.zeros(count, np.float32)
        )
