"""Turns scores into a list that an editor would accept."""

import math
from typing import NamedTuple

import numpy as np

from tidings.engine.catalogue.stories import same_story
from tidings.engine.catalogue.tables import Tables
from tidings.engine.kernel import Array, kernel
from tidings.engine.ranking.signals import F
from tidings.engine.ranking.workspace import Workspace
from tidings.engine.settings import HOUR, MINUTE

GOOD_ALTERNATIVE = 3.0  # how far below a crowded cluster's article another may score and still take its place
FRESH = math.log1p(6 * HOUR / MINUTE)
MATCHING_LIKENESS = 0.15
PINNED = 1000.0  # a score this high is a pin's, and no rule moves it

_TAKEN = np.iinfo(np.int64).min
_COLUMN = 0xFFFFFFFF


class ListRules(NamedTuple):
    length: int
    distinct_stories: bool
    same_meaning: float
    most_of_a_cluster: int
    explore_places: int


@kernel
def select(tables: Tables, rules: ListRules, work: Workspace, count: int, chosen: Array) -> tuple[int, bool]:
    """Put the list's columns in `chosen`, best first. Returns its length, and whether more candidates would help."""
    order = work.order[:count]
    _queue(work.scores, order)
    length = explored = 0
    while length < rules.length - max(0, rules.explore_places - explored):
        column = _take_acceptable(tables, rules, work, order, chosen[:length])
        if column < 0:
            break
        chosen[length], length = column, length + 1
        explored += is_exploration(work.features, column)
    for _ in range(rules.length - length):
        column = _take_exploration(tables, rules, work, order, chosen[:length])
        column = column if column >= 0 else _take_acceptable(tables, rules, work, order, chosen[:length])
        if column < 0:
            break
        chosen[length], length = column, length + 1

    is_strained = length < rules.length
    if is_strained:  # a repeated story is better than a gap
        _queue(work.scores, order)
        for column in chosen[:length]:
            order[column] = _TAKEN
        while length < min(rules.length, count):
            chosen[length], length = _take_best(order), length + 1
    _sort_best_first(chosen[:length], work.scores)
    return length, is_strained


@kernel
def is_exploration(features: Array, column: int) -> bool:
    """Fresh, read by nobody yet, and not foreign to the reader. Anything matches a reader with no history."""
    if not features[F.UNREAD, column] or features[F.AGE, column] > FRESH:
        return False
    is_known_taste = features[F.MEMBERSHIP, column] > 0 or features[F.RECENT_SECTION_SHARE, column] > 0
    is_alike = features[F.LIKE_LONG_TERM, column] > MATCHING_LIKENESS
    return bool(is_known_taste or is_alike or features[F.FOCUS, column] == 0)


@kernel
def _queue(scores: Array, order: Array) -> None:
    for column in range(len(order)):
        order[column] = _priority(scores[column], column)


@kernel
def _take_best(order: Array) -> int:
    best = _TAKEN
    for column in range(len(order)):
        best = max(best, order[column])
    if best == _TAKEN:
        return -1
    column = _COLUMN - (best & _COLUMN)
    order[column] = _TAKEN
    return column


@kernel
def _take_acceptable(tables: Tables, rules: ListRules, work: Workspace, order: Array, chosen: Array) -> int:
    while True:
        column = _take_best(order)
        if column < 0 or work.scores[column] >= PINNED:
            return column
        if _repeats(tables, rules, work.rows, chosen, column):
            continue
        if _crowds(tables.clusters, rules, work.rows, chosen, column):
            other = _best_alternative(tables, rules, work, order, chosen, column)
            if other >= 0:
                order[column], order[other] = _priority(work.scores[column], column), _TAKEN
                return other
        return column


@kernel
def _priority(score: float, column: int) -> int:
    """Score and column in one integer, so that finding the best is a vectorised maximum. Ties go to the first."""
    bits = np.int64(np.float32(score).view(np.int32))
    return int((bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | (_COLUMN - column))


@kernel
def _best_alternative(
    tables: Tables, rules: ListRules, work: Workspace, order: Array, chosen: Array, crowding: int
) -> int:
    clusters, rows, scores = tables.clusters, work.rows, work.scores
    best, least = -1, scores[crowding] - GOOD_ALTERNATIVE
    for column in range(len(order)):
        is_better = scores[column] > least and order[column] != _TAKEN
        is_other = is_better and clusters[rows[column]] != clusters[rows[crowding]]
        if is_other and not _crowds(clusters, rules, rows, chosen, column):
            if _repeats(tables, rules, rows, chosen, column):
                order[column] = _TAKEN
            else:
                best, least = column, scores[column]
    return best


@kernel
def _take_exploration(tables: Tables, rules: ListRules, work: Workspace, order: Array, chosen: Array) -> int:
    best, features = -1, work.features
    for column in range(len(order)):
        if is_exploration(features, column) and order[column] > (order[best] if best >= 0 else _TAKEN):
            best = best if _repeats(tables, rules, work.rows, chosen, column) else column
    if best >= 0:
        order[best] = _TAKEN
    return best


@kernel
def _repeats(tables: Tables, rules: ListRules, rows: Array, chosen: Array, column: int) -> bool:
    signatures, vectors = tables.signatures, tables.vectors
    for other in chosen[: len(chosen) if rules.distinct_stories else 0]:
        if same_story(signatures, vectors, rows[column], rows[other], rules.same_meaning):
            return True
    return False


@kernel
def _crowds(clusters: Array, rules: ListRules, rows: Array, chosen: Array, column: int) -> bool:
    if len(chosen) < rules.most_of_a_cluster or clusters[rows[column]] < 0:
        return False
    alike = 0
    for other in chosen:
        alike += clusters[rows[other]] == clusters[rows[column]]
    return alike >= rules.most_of_a_cluster


@kernel
def _sort_best_first(chosen: Array, scores: Array) -> None:
    for end in range(1, len(chosen)):  # nearly in order already
        column, place = chosen[end], end
        while place > 0 and scores[chosen[place - 1]] < scores[column]:
            chosen[place], place = chosen[place - 1], place - 1
        chosen[place] = column
