"""Turns scores into a list that an editor would accept."""

import math

import numpy as np

from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, inline, step
from tidings.engine.ranking.filling import add, fill, meet_minima
from tidings.engine.ranking.limits import ListLimits, fits, repeats, shortfall, tally
from tidings.engine.ranking.pins import PINNED
from tidings.engine.ranking.queue import TAKEN, priority, take_best
from tidings.engine.ranking.signals import F
from tidings.engine.ranking.workspace import Workspace
from tidings.engine.settings import HOUR, MINUTE

GOOD_ALTERNATIVE = 3.0  # how far below a crowded cluster's article another may score and still take its place
FRESH = math.log1p(6 * HOUR / MINUTE)
MATCHING_LIKENESS = 0.15
PROVEN = math.log(3)  # of reads in the last hours


@step
def select(
    tables: Tables, limits: ListLimits, work: Workspace, count: int, is_presorted: bool, chosen: Array
) -> tuple[int, bool]:
    """Put the list's candidates in `chosen`, best first. Returns its length, and whether more candidates would help."""
    order = work.order[:count]
    pins = length = explored = 0
    for candidate in range(count):
        order[candidate] = priority(work.scores[candidate], candidate)
        pins += work.scores[candidate] >= PINNED
    while length < min(pins, limits.length):
        length = add(limits, work, order, chosen, length, take_best(order))
    length = meet_minima(tables, limits, work, order, chosen, length)
    for candidate in chosen[:length]:
        explored += _explores(work.features[candidate])
    while length < limits.length - max(0, limits.explore_places - explored):
        candidate = _take_acceptable(tables, limits, work, order, chosen[:length])
        if candidate < 0:
            break
        length = add(limits, work, order, chosen, length, candidate)
        explored += _explores(work.features[candidate])
    for _ in range(limits.length - length):
        candidate = _best_exploration(tables, limits, work, order, chosen[:length])
        candidate = candidate if candidate >= 0 else _take_acceptable(tables, limits, work, order, chosen[:length])
        if candidate < 0:
            break
        length = add(limits, work, order, chosen, length, candidate)

    is_underfilled = length < limits.length or shortfall(limits.quotas, work.tallies) > 0
    if length < limits.length:
        length = fill(tables, limits, work, order, chosen, length)
    for candidate in chosen[:length]:
        tally(limits.quotas, work.tallies, work.rows[candidate], -1)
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


@step
def _take_acceptable(tables: Tables, limits: ListLimits, work: Workspace, order: Array, chosen: Array) -> int:
    while True:
        candidate = take_best(order)
        if candidate < 0:
            return candidate
        if _is_barred(tables, limits, work, chosen, candidate):
            continue
        other = -1
        if _has_too_many_unread(limits, work.features, chosen, candidate):
            other = _best_proven(tables, limits, work, order, chosen)
        if other < 0 and _crowds(tables.clusters, limits, work.rows, chosen, candidate):
            other = _best_alternative(tables, limits, work, order, chosen, candidate)
        if other >= 0:
            order[candidate], order[other] = priority(work.scores[candidate], candidate), TAKEN
            return other
        return candidate


@inline
def _best_alternative(
    tables: Tables, limits: ListLimits, work: Workspace, order: Array, chosen: Array, crowding: int
) -> int:
    clusters, rows, scores = tables.clusters, work.rows, work.scores
    best, least = -1, scores[crowding] - GOOD_ALTERNATIVE
    for candidate in range(len(order)):
        is_better = scores[candidate] > least and order[candidate] != TAKEN
        is_other = is_better and clusters[rows[candidate]] != clusters[rows[crowding]]
        if is_other and not _crowds(clusters, limits, rows, chosen, candidate):
            if _is_barred(tables, limits, work, chosen, candidate):
                order[candidate] = TAKEN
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
        is_better = order[candidate] > (order[best] if best >= 0 else TAKEN) and not work.is_lowered[candidate]
        if is_proven and is_welcome and is_better and not _is_barred(tables, limits, work, chosen, candidate):
            best = candidate
    return best


@inline
def _best_exploration(tables: Tables, limits: ListLimits, work: Workspace, order: Array, chosen: Array) -> int:
    best, features = -1, work.features
    for candidate in range(len(order)):
        if _explores(features[candidate]) and order[candidate] > (order[best] if best >= 0 else TAKEN):
            best = best if _is_barred(tables, limits, work, chosen, candidate) else candidate
    return best


@inline
def _is_barred(tables: Tables, limits: ListLimits, work: Workspace, chosen: Array, candidate: int) -> bool:
    row = work.rows[candidate]
    return not fits(limits.quotas, work.tallies, row) or repeats(tables, limits, work.rows, chosen, row)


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
