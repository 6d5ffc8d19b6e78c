"""Finds the articles that are most like a given one."""

import numpy as np

from tidings.engine.catalogue.stories import same_story
from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, kernel
from tidings.engine.ranking.limits import ListLimits
from tidings.engine.ranking.related import likenesses

_SPARE_PER_ITEM = 4  # looked at in case the best ones repeat a story


def most_similar(tables: Tables, row: int, offered: Array, limits: ListLimits) -> tuple[Array, Array]:
    """Of the `offered` rows, the best in order, and their cosines to the article in `row`."""
    rows = offered[offered != row]
    rows = rows[highest(likenesses(tables, rows, row), limits.length * _SPARE_PER_ITEM)]
    if limits.distinct_stories:
        stories, enough = np.append(row, rows), 1 + limits.length
        is_first = _first_of_each_story(tables.signatures, tables.vectors, stories, limits.same_meaning, enough)
        # A repeated story is better than a gap.
        rows = rows[np.sort(np.argsort(~is_first[1:], kind="stable")[: limits.length])]
    return rows[: limits.length], likenesses(tables, rows[: limits.length], row)


def highest(values: Array, count: int) -> Array:
    """The positions of the highest values, in order."""
    best = np.argpartition(-values, count)[:count] if len(values) > count else np.arange(len(values))
    return best[np.argsort(-values[best], kind="stable")]


@kernel
def _first_of_each_story(signatures: Array, vectors: Array, rows: Array, same_meaning: float, enough: int) -> Array:
    is_first, found = np.zeros(len(rows), np.bool_), 0
    for place, row in enumerate(rows):
        is_first[place] = True
        for earlier in range(place):
            if is_first[earlier] and same_story(signatures, vectors, row, rows[earlier], same_meaning):
                is_first[place] = False
                break
        found += is_first[place]
        if found == enough:
            break
    return is_first
