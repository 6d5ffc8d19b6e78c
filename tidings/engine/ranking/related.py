"""How alike two articles are, and what that adds to a list on an article's page."""

from typing import Any

import numpy as np

from tidings.engine.catalogue.stories import shared_trigrams
from tidings.engine.catalogue.tables import NO_SECTION, Tables
from tidings.engine.jit.kernel import Array, inline, kernel
from tidings.engine.ranking.scope import Anchor
from tidings.models import DIMENSIONS

CLOSE = 2.5
_PER_SPREAD, _PAST_CLOSE = 2.5, 0.25
_LEAST_SPREAD, _MEASURED_ROWS = 0.02, 1000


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
def closeness(tables: Tables, anchor: Anchor, row: int) -> float:
    """Likeness in standard deviations, so that `related` means the same with any encoder. A shared section adds 1."""
    section = tables.listings[anchor.row]["section"]
    is_same_section = section != NO_SECTION and tables.listings[row]["section"] == section
    return (likeness(tables, row, anchor.row) - anchor.usual) / anchor.spread + int(is_same_section)


@kernel
def closenesses(tables: Tables, anchor: Anchor, rows: Array) -> Array:
    return np.array([closeness(tables, anchor, row) for row in rows])


@kernel
def related_gain(related: float, spreads: Any) -> Any:
    """For one closeness, or an array. Past CLOSE it flattens, so that freshness and taste choose among the close."""
    return related * _PER_SPREAD * np.minimum(spreads, CLOSE + _PAST_CLOSE * (spreads - CLOSE))


def measured(tables: Tables, anchor: Anchor, rows: Array) -> Anchor:
    """With the mean and spread of the other rows' likeness to it."""
    rows = rows[rows != anchor.row]
    alike = likenesses(tables, np.ascontiguousarray(rows[:: 1 + len(rows) // _MEASURED_ROWS]), anchor.row)
    return (
        anchor._replace(usual=float(alike.mean()), spread=max(float(alike.std()), _LEAST_SPREAD))
        if len(rows)
        else anchor
    )
