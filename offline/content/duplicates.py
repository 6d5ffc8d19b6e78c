"""How alike two vectors must be for their articles to count as one story."""

import numpy as np

from offline.content.projection import principal_projection
from tidings.models.embeddings import Floats
from tidings.models.projection import Projection

# Cosines after the principal projection; docs/models.md gives their precision on labelled stories.
_SAME_STORY = {"sentence": 0.85, "ngrams": 0.98, "given": 0.98}  # of given vectors nothing is known, so be strict
_SAMPLE = 3000
_HIGHEST = 0.999  # identical texts must pass, whatever the rounding


def duplicate_similarity(encoder: str, rows: Floats, projection: Projection, rng: np.random.Generator) -> float:
    """A co-read projection draws different stories on a subject together, so the bar rises to pass no more pairs."""
    some = rows[rng.permutation(len(rows))[:_SAMPLE]]
    plain, projected = principal_projection(rows).apply(some), projection.apply(some)
    passing = np.count_nonzero(plain @ plain.T > _SAME_STORY[encoder])
    cosines = np.append(projected @ projected.T, 0)
    reached = float(np.partition(cosines, -passing - 1)[-passing - 1])
    return round(min(max(_SAME_STORY[encoder], reached), _HIGHEST), 3)
