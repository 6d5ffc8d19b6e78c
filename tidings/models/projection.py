"""From an encoder's space to a smaller one."""

import msgspec
import numpy as np

from tidings.models.embeddings import Floats
from tidings.models.kernels import product, unit_rows


class Projection(msgspec.Struct, frozen=True):
    mean: np.ndarray
    matrix: np.ndarray

    def apply(self, rows: Floats) -> Floats:
        """Centre, multiply and scale to unit length. Zero rows, which mean "no known words", stay zero."""
        projected = unit_rows(product(rows - self.mean, self.matrix))
        projected[~rows.any(axis=1)] = 0
        return projected
