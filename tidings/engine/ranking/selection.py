"""Turns scores into a list that an editor would accept."""

import math
from typing import NamedTuple, Self

import numpy as np

from tidings.engine.catalogue.stories import same_story
from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, inline, step
from tidings.engine.query import ListPolicy
from tidings.engine.ranking.signals import F
from tidings.engine.ranking.workspace import Workspace
from tidings.engine.settings import HOUR, MINUTE

GOOD_ALTERNATIVE = 3.0  # how far below a crowded cluster's article another may score and still take its place
FRESH = math.log1p(6 * HOUR / MINUTE)
MATCHING_LIKENESS = 0.15
PROVEN = math.log(3)  # of reads in the last hours
PINNED = 1000.0  # a score this high is a pin's, and no rule moves it

_TAKEN = np.iinfo(np.int64).min
_NUMBER = 0xFFFFFFFF


class ListLimits(NamedTuple):
    """A list policy in whole places, as kernels read it."""

    length: int
    distinct_stories: bool
    same_meaning: float
    most_of_a_cluster: int
    explore_places: int
    most_unread: int

    @classmethod
    def of(cls, policy: ListPolicy, length: int, same_meaning: float = math.inf) -> Self:
        return cls(
            length,
            policy.distinct_stories,
            float(same_meaning),
            most_of_a_cluster=max(1, math.floor(length * policy.cluster_share + 1e-9)),
            explore_places=math.floor(length * policy.explore_share + 0.5),
            most_unread=math.ceil(length * policy.unread_share),
        )


@step
def select(
    tables: Tables, limits: ListLimits, work: Workspace, count: int, is_presorted: bool, chosen: Array
) -> tuple[int, bool]:
    """Put the list's candidates in `chosen`, best first. Returns its length, and whether more candidates would help."""
    order = work.order[:count]
    pins = min(_queue(work.scores, order), limits.length)
    length = explored = 0
    while length < max(pins, limits.length - max(0, limits.explore_places - explored)):
        candidate = _take_acceptable(tables, limits, work, order, chosen[:length])
        if candidate < 0:
            break
        chosen[length], length = candidate, length + 1
        explored += _explores(work.features[candidate])
    for _ in range(limits.length - length):
        candidate = _take_exploration(tables, limits, work, order, chosen[:length])
        candidate = candidate if candidate >= 0 else _take_acceptable(tables, limits, work, order, chosen[:length])
        if candidate < 0:
            break
        chosen[length], length = candidate, length + 1

    is_underfilled = length < limits.length
    if is_underfilled:  # a repeated story is better than a gap
        _queue(work.scores, order)
        for candidate in chosen[:length]:
            order[candidate] = _TAKEN
        while length < min(limits.length, count):
            chosen[length], length = _take_best(order), length + 1
    _sort_best_first(chosen[:length], work.scores, is_presorted)
    return length, is_underfilled


def explores(features: Array) -> bool:
    """Fresh, read by nobody yet, and not foreign to the reader. Anything matches a reader with no history."""
    if not features[F.UNREAD] or features[F.AGE] > FRESH:
        return False
    if features[F.LIKE_DISLIKED] > max(features[F.LIKE_LONG_TERM], np.float32(MATCHING_LIKENESS)):
        return False
    is_known_taste = features[F.MEMBERSHIP] > 0 or features[F.RECENT_SECTION_SHARE] > 0
    is_alike = features[F.LIKE_LONG_TERM] > MATCHING_LIKENESS
    return bool(is_known_taste or is_alike or features[F.FOCUS] == 0)


_explores = inline(explores)


@inline
def _queue(scores: Array, order: Array) -> int:
    """Returns how many are pinned."""
    pins = 0
    for candidate in range(len(order)):
        order[candidate] = _priority(scores[candidate], candidate)
        pins += scores[candidate] >= PINNED
    return pins


@inline
def _take_best(order: Array) -> int:
    best = _TAKEN
    for candidate in range(len(order)):
        best = max(best, order[candidate])
    if best == _TAKEN:
        return -1
    candidate = _NUMBER - (best & _NUMBER)
    order[candidate] = _TAKEN
    return candidate


@step
def _take_acceptable(tables: Tables, limits: ListLimits, work: Workspace, order: Array, chosen: Array) -> int:
    while True:
        candidate = _take_best(order)
        if candidate < 0 or work.scores[candidate] >= PINNED:
            return candidate
        if _repeats(tables, limits, work.rows, chosen, candidate):
            continue
        other = -1
        if _has_too_many_unread(limits, work.features, chosen, candidate):
            other = _best_proven(tables, limits, work, order, chosen)
        if other < 0 and _crowds(tables.clusters, limits, work.rows, chosen, candidate):
            other = _best_alternative(tables, limits, work, order, chosen, candidate)
        if other >= 0:
            order[candidate], order[other] = _priority(work.scores[candidate], candidate), _TAKEN
            return other
        return candidate


@inline
def _priority(score: float, candidate: int) -> int:
    """Score and number in one integer, so that finding the best is a vectorised maximum. Ties go to the first."""
    bits = np.int64(np.float32(score).view(np.int32))
    return int((bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | (_NUMBER - candidate))


@inline
def _best_alternative(
    tables: Tables, limits: ListLimits, work: Workspace, order: Array, chosen: Array, crowding: int
) -> int:
    clusters, rows, scores = tables.clusters, work.rows, work.scores
    best, least = -1, scores[crowding] - GOOD_ALTERNATIVE
    for candidate in range(len(order)):
        is_better = scores[candidate] > least and order[candidate] != _TAKEN
        is_other = is_better and clusters[rows[candidate]] != clusters[rows[crowding]]
        if is_other and not _crowds(clusters, limits, rows, chosen, candidate):
            if _repeats(tables, limits, rows, chosen, candidate):
                order[candidate] = _TAKEN
            else:
                best, least = candidate, scores[candidate]
    return best


@inline
def _has_too_many_unread(limits: ListLimits, features: Array, chosen: Array, candidate: int) -> bool:
    if len(chosen) < limits.most_unread or not features[candidate, F.UNREAD]:
        return False
    unread = 0
    for other in chosen:
        unread += features[other, F.UNREAD] > 0
    return unread >= limits.most_unread


@inline
def _best_proven(tables: Tables, limits: ListLimits, work: Workspace, order: Array, chosen: Array) -> int:
    """One that is being read, and that neither the desk nor this reader has spoken against."""
    best = -1
    for candidate in range(len(order)):
        own = work.features[candidate]
        is_proven = own[F.READS_6H] >= PROVEN and not own[F.UNREAD] and own[F.ATTENTION] > -0.5
        is_welcome = own[F.PRIORITY] >= 0 and own[F.FATIGUE] < 1 and own[F.LIKE_DISLIKED] < MATCHING_LIKENESS
        is_better = order[candidate] > (order[best] if best >= 0 else _TAKEN) and not work.is_lowered[candidate]
        if is_proven and is_welcome and is_better and not _repeats(tables, limits, work.rows, chosen, candidate):
            best = candidate
    return best


@inline
def _take_exploration(tables: Tables, limits: ListLimits, work: Workspace, order: Array, chosen: Array) -> int:
    best, features = -1, work.features
    for candidate in range(len(order)):
        if _explores(features[candidate]) and order[candidate] > (order[best] if best >= 0 else _TAKEN):
            best = best if _repeats(tables, limits, work.rows, chosen, candidate) else candidate
    if best >= 0:
        order[best] = _TAKEN
    return best


@inline
def _repeats(tables: Tables, limits: ListLimits, rows: Array, chosen: Array, candidate: int) -> bool:
    signatures, vectors = tables.signatures, tables.vectors
    for other in chosen[: len(chosen) if limits.distinct_stories else 0]:
        if same_story(signatures, vectors, rows[candidate], rows[other], limits.same_meaning):
            return True
    return False


@inline
def _crowds(clusters: Array, limits: ListLimits, rows: Array, chosen: Array, candidate: int) -> bool:
    if len(chosen) < limits.most_of_a_cluster or clusters[rows[candidate]] < 0:
        return False
    alike = 0
    for other in chosen:
        alike += clusters[rows[other]] == clusters[rows[candidate]]
    return alike >= limits.most_of_a_cluster


@inline
def _sort_best_first(chosen: Array, scores: Array, is_presorted: bool) -> None:
    """Ties stay in the order of their choosing, or return to that of presorted candidates."""
    for end in range(1, len(chosen)):  # nearly in order already
        candidate, place = chosen[end], end
        while place > 0:
            ahead = chosen[place - 1]
            wins_tie = is_presorted and candidate < ahead
            if not (scores[candidate] > scores[ahead] or (wins_tie and scores[candidate] == scores[ahead])):
                break
            chosen[place], place = ahead, place - 1
        chosen[place] = candidate
