"""Finds the articles that are most like a given one."""

import numpy as np

from tidings.engine.catalogue.stories import same_story
from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, kernel
from tidings.engine.ranking.selection import ListLimits

_SPARE_PER_ITEM = 4  # looked at in case the best ones repeat a story


def most_similar(tables: Tables, row: int, is_offered: Array, limits: ListLimits) -> tuple[Array, Array]:
    """The rows, best first, and their cosines to the article in `row`."""
    cosines, rows = _cosines(tables, row, len(is_offered)), np.flatnonzero(is_offered)
    rows, most = rows[rows != row], limits.length * _SPARE_PER_ITEM
    if len(rows) > most:
        rows = rows[np.argpartition(-cosines[rows], most)[:most]]
    rows = rows[np.argsort(-cosines[rows], kind="stable")]
    if limits.distinct_stories:
        stories, enough = np.append(row, rows), 1 + limits.length
        is_first = _first_of_each_story(tables.signatures, tables.vectors, stories, limits.same_meaning, enough)
        # A repeated story is better than a gap.
        rows = rows[np.sort(np.argsort(~is_first[1:], kind="stable")[: limits.length])]
    return rows[: limits.length], cosines[rows[: limits.length]]


def _cosines(tables: Tables, row: int, size: int) -> Array:
    """Of the articles' vectors or, where the model has none for this one, of the headlines' trigrams."""
    if tables.vectors[row].any():
        return np.asarray(tables.vectors[:size] @ tables.vectors[row])
    trigrams = np.bitwise_count(tables.signatures[:size]).sum(axis=1)
    shared = np.bitwise_count(tables.signatures[:size] & tables.signatures[row]).sum(axis=1)
    return np.asarray(shared / np.sqrt(np.maximum(trigrams * trigrams[row], 1)))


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
