"""How alike two vectors must be for their articles to count as one story."""

import numpy as np

from offline.content.projection import principal_projection
from offline.content.sentences import is_multilingual
from tidings.models.embedder import TextEncoder
from tidings.models.embeddings import Floats
from tidings.models.encoders.given import GivenEncoder
from tidings.models.encoders.sentence import SentenceEncoder
from tidings.models.projection import Projection

# Cosines after the principal projection; docs/models.md gives their precision on labelled stories.
_SAME_STORY = 0.98
_SAME_SENTENCE, _SAME_MULTILINGUAL_SENTENCE = 0.85, 0.95
_SAMPLE = 3000
_HIGHEST = 0.999  # identical texts must pass, whatever the rounding


def duplicate_similarity(
    encoder: TextEncoder | GivenEncoder, rows: Floats, projection: Projection, rng: np.random.Generator
) -> float:
    """A co-read projection draws different stories on a subject together, so the bar rises to pass no more pairs."""
    least = _SAME_STORY
    if isinstance(encoder, SentenceEncoder):
        least = _SAME_MULTILINGUAL_SENTENCE if is_multilingual(encoder) else _SAME_SENTENCE
    some = rows[rng.permutation(len(rows))[:_SAMPLE]]
    plain, projected = principal_projection(rows).apply(some), projection.apply(some)
    passing = np.count_nonzero(plain @ plain.T > least)
    cosines = np.append(projected @ projected.T, 0)
    reached = float(np.partition(cosines, -passing - 1)[-passing - 1])
    return round(min(max(least, reached), _HIGHEST), 3)
