"""Sums up one reader's history: what they like, in the long and the short term, and how they read."""

import math

import numpy as np

from tidings.engine.catalogue.counters import VISIT_GAP
from tidings.engine.catalogue.factors import FACTOR_COUNT
from tidings.engine.catalogue.index import MISSING, find
from tidings.engine.catalogue.tables import Tables, is_refreshed_since
from tidings.engine.jit.kernel import Array, Record, inline, step
from tidings.engine.jit.prefetch import prefetch
from tidings.engine.jit.rough import ONE, ZERO, log, log_minutes
from tidings.engine.kinds import BOUNCE_STRENGTH, DISLIKE, IS_BOUNCE, PUBLISH, STRENGTH
from tidings.engine.ranking.signals import F
from tidings.engine.ranking.workspace import DISLIKED, LAST_READ, LATEST_READS, LONG_TERM, SHORT_TERM, TASTES, Workspace
from tidings.engine.settings import HOUR, MINUTE
from tidings.models import DIMENSIONS

RECENCY = np.float32(0.75)  # in the short term, each read counts this much of the one after it
_PREFETCHED_READS = 10
GENERATION_STEP = 1 << 20  # more than any list's candidates
FIRST_AGE, FIRST_READS = math.log(HOUR / MINUTE), math.log(20)  # habits start as if from one such read


@step
def read_profile(entries: Array, members: Array, tables: Tables, now: float, work: Workspace) -> None:
    profile, sections, clusters = work.profile[0], work.section_interest, work.cluster_interest
    taste, habits = profile["taste"], profile["features"]
    _prefetch_latest(entries, tables, work)
    _clear(work)
    for member in members:
        clusters[member["cluster"]]["count"] = clusters[member["cluster"]]["affinity"] = member["count"]

    reads = dislikes = visit = chosen = 0
    recency, weight, ages, popularity = ONE, ZERO, ZERO, ZERO
    for position in range(len(entries) - 1, -1, -1):
        entry = entries[position]
        row = find(tables.keys, entry["article"])
        if row == MISSING:
            continue
        if entry["kinds"] & DISLIKE or not is_refreshed_since(tables.listings[row], entry["at"], now):
            work.marks[row] = profile["generation"]
        if entry["kinds"] & DISLIKE:
            if dislikes < LATEST_READS:
                _add(taste, DISLIKED, tables.vectors[row], ONE)
            dislikes += 1
            continue
        attention = np.float32(BOUNCE_STRENGTH) if IS_BOUNCE[entry["kinds"]] else ONE
        strength, listing = attention * STRENGTH[entry["kinds"]], tables.listings[row]
        section = sections[listing["section"]]
        if section["count"] == 0:
            work.sections_read[profile["sections"]] = listing["section"]
            profile["sections"] += 1
        section["count"] += attention
        section["affinity"] += attention
        if reads < LATEST_READS:
            for interest in (section, clusters[tables.clusters[row]]):
                interest["recent"] += strength * recency
                interest["affinity"] += strength * recency
            _remember(profile, reads, row, tables.vectors[row], strength, recency)
            _add_factors(profile["factors"], tables.factors[row]["values"], attention, recency)
            if not entry["kinds"] & PUBLISH and listing["fresh"] > 0:
                ages += log_minutes(entry["at"] - listing["fresh"])
                popularity += log(1 + tables.counters[row]["reads"])
                chosen += 1
            profile["last_read"] = max(profile["last_read"], entry["at"])
            visit += entry["at"] > now - VISIT_GAP
            weight, recency = weight + strength, recency * RECENCY
        reads += 1

    profile["reads"] = reads
    habits[F.HISTORY], habits[F.VISIT] = log(1 + reads), log(1 + visit)
    habits[F.AWAY] = log_minutes(now - profile["last_read"])
    habits[F.USUAL_AGE] = (ages + FIRST_AGE) / (chosen + 1)
    habits[F.USUAL_READS] = (popularity + FIRST_READS) / (chosen + 1)
    habits[F.FOCUS] = _normalise(taste, LONG_TERM) / (weight + 1)
    _normalise(taste, SHORT_TERM)
    for factor in range(FACTOR_COUNT):
        profile["factors"][LONG_TERM, factor] /= np.sqrt(np.float32(max(1, profile["latest_count"])))
    _normalise(taste, DISLIKED)


@inline
def _prefetch_latest(entries: Array, tables: Tables, work: Workspace) -> None:
    for entry in entries[-_PREFETCHED_READS:]:
        row = find(tables.keys, entry["article"])
        prefetch(work.marks, row)
        prefetch(tables.listings, row)
        prefetch(tables.counters, row)
        prefetch(tables.clusters, row)
        prefetch(tables.vectors, row)
        prefetch(tables.read_next, row)
        prefetch(tables.factors, row)


@inline
def _clear(work: Workspace) -> None:
    profile = work.profile[0]
    for section in work.sections_read[: profile["sections"]]:
        interest = work.section_interest[section]
        interest["count"] = interest["recent"] = interest["affinity"] = 0
    for interest in work.cluster_interest:
        interest["count"] = interest["recent"] = interest["affinity"] = 0
    for which in range(TASTES):
        for dimension in range(DIMENSIONS):
            profile["taste"][which, dimension] = 0
    for factor in range(FACTOR_COUNT):
        profile["factors"][LONG_TERM, factor] = profile["factors"][SHORT_TERM, factor] = 0
    profile["generation"] += GENERATION_STEP
    profile["sections"] = profile["latest_count"] = 0
    profile["last_read"] = profile["recent_weight"] = 0


@inline
def _remember(profile: Record, later: int, row: int, vector: Array, strength: np.float32, recency: np.float32) -> None:
    """Take in a read that has `later` reads after it."""
    profile["recent_weight"] += strength * recency
    _add(profile["taste"], LONG_TERM, vector, strength)
    if recency > 0.01:
        _add(profile["taste"], SHORT_TERM, vector, strength * recency)
    if later < TASTES - LAST_READ:
        _add(profile["taste"], LAST_READ + later, vector, ONE)
    profile["latest"][later], profile["latest_count"] = row, later + 1


@inline
def _add_factors(sums: Array, factors: Array, attention: np.float32, recency: np.float32) -> None:
    for factor in range(FACTOR_COUNT):
        sums[LONG_TERM, factor] += attention * factors[factor]
        sums[SHORT_TERM, factor] += attention * recency * factors[factor]


@step
def read_context(own: Array, asked: Array, profile: Record) -> None:
    """The request's labels, or else the reader's latest."""
    profile["label_count"] = len(asked) or len(own)
    for place in range(profile["label_count"]):
        profile["labels"][place] = asked[place] if len(asked) else own[place]["hash"]


@inline
def _add(taste: Array, which: int, vector: Array, weight: np.float32) -> None:
    for dimension in range(DIMENSIONS):
        taste[which, dimension] += weight * vector[dimension]


@inline
def _normalise(taste: Array, which: int) -> float:
    """Returns the length that it had."""
    squares = ZERO
    for dimension in range(DIMENSIONS):
        squares += taste[which, dimension] * taste[which, dimension]
    scale = np.float32(1 / (math.sqrt(squares) + 1e-9))
    for dimension in range(DIMENSIONS):
        taste[which, dimension] *= scale
    return math.sqrt(squares)
