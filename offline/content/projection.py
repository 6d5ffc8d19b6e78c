"""Fitting the projection from an encoder's space to the vectors that the engine compares."""

import numpy as np

from tidings.models import DIMENSIONS
from tidings.models.embeddings import Floats
from tidings.models.projection import Projection


def principal_projection(rows: Floats, dimensions: int = DIMENSIONS) -> Projection:
    """Keep the directions in which the rows vary most."""
    known = rows[rows.any(axis=1)]
    mean = known.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = known - mean
    directions = np.linalg.eigh((centred.T @ centred).astype(np.float64)).eigenvectors[:, ::-1]
    return Projection(mean, np.ascontiguousarray(directions[:, :dimensions], np.float32))
