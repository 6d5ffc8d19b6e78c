"""How alike two articles are, and what that adds to a list on an article's page."""

import numpy as np

from tidings.engine.catalogue.stories import shared_trigrams
from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, inline, kernel
from tidings.engine.ranking.scope import Anchor
from tidings.models import DIMENSIONS

PER_SPREAD = 1.5  # what an article gains for each standard deviation by which it is more alike than others


@inline
def likeness(tables: Tables, row: int, anchor: int) -> float:
    """The cosine of their vectors or, where the model has none for the anchor, of their headlines' trigrams."""
    cosine = squares = np.float32(0)
    for dimension in range(DIMENSIONS):
        cosine += tables.vectors[row, dimension] * tables.vectors[anchor, dimension]
        squares += tables.vectors[anchor, dimension] * tables.vectors[anchor, dimension]
    if squares:
        return float(cosine)
    shared, in_row, in_anchor = shared_trigrams(tables.signatures, row, anchor)
    return float(shared / np.sqrt(max(in_row * in_anchor, 1)))


@kernel
def likenesses(tables: Tables, rows: Array, anchor: int) -> Array:
    found = np.empty(len(rows), np.float32)
    for place, row in enumerate(rows):
        found[place] = likeness(tables, row, anchor)
    return found


@inline
def with_relatedness(score: float, tables: Tables, anchor: Anchor, row: int) -> float:
    """Likeness counts in standard deviations, so that `related` means the same with every encoder."""
    closeness = (likeness(tables, row, anchor.row) - anchor.usual) / anchor.spread
    return (1 - anchor.related) * score + anchor.related * PER_SPREAD * closeness
