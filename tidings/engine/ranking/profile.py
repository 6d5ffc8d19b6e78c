"""Sums up one reader's history: what they like, in the long and the short term, and how they read."""

import math

import numpy as np

from tidings.engine.catalogue.index import MISSING, find
from tidings.engine.catalogue.tables import Tables
from tidings.engine.kernel import Array, kernel
from tidings.engine.kinds import DISLIKE, PUBLISH, STRENGTH
from tidings.engine.ranking.workspace import DISLIKED, LAST_READ, LONG_TERM, SHORT_TERM, TASTES, Workspace
from tidings.engine.readers import entries_of, header_of, members_of
from tidings.engine.settings import HOUR, MINUTE
from tidings.models import DIMENSIONS

TASTE_READS = 64  # the latest reads, whose vectors make up the long-term taste
RECENCY = 0.75  # in the short term, each read counts this much of the one after it
TICKETS = 1 << 20  # more than any list's candidates


@kernel
def rough_log(x: float) -> np.float32:
    """ln(x) to within 0.06, read off the float's bits. Unlike the real one, it runs in vector instructions."""
    return np.float32(np.float32(x).view(np.int32) - 0x3F800000) * np.float32(math.log(2) / (1 << 23))


@kernel
def read_profile(record: Array, tables: Tables, now: float, horizon: float, work: Workspace) -> None:
    profile, taste, marks = work.profile[0], work.taste, work.marks
    section_interest, cluster_interest = work.section_interest, work.cluster_interest
    keys, listings, clusters, vectors = tables.keys, tables.listings, tables.clusters, tables.vectors
    _clear(work)
    profile["horizon"] = max(horizon, header_of(record)["floor"] + 1.0)  # entries keep whole seconds
    for member in members_of(record):
        cluster_interest[member["cluster"]]["count"] = member["count"]

    entries = entries_of(record)
    reads = dislikes = session = aged = 0
    recency, ages = np.float32(1), np.float32(0)
    for position in range(len(entries) - 1, -1, -1):
        entry = entries[position]
        row = find(keys, entry["article"])
        if row == MISSING:
            continue
        marks[row] = profile["ticket"]
        if entry["kinds"] & DISLIKE:
            if dislikes < TASTE_READS:
                _add(taste, DISLIKED, vectors, row, np.float32(1))
            dislikes += 1
            continue
        strength, section = STRENGTH[entry["kinds"]], listings[row]["section"]
        if section_interest[section]["count"] == 0:
            work.sections_read[profile["sections"]] = section
            profile["sections"] += 1
        section_interest[section]["count"] += 1
        if reads < TASTE_READS:
            section_interest[section]["recent"] += strength * recency
            cluster_interest[clusters[row]]["recent"] += strength * recency
            profile["recent_weight"] += strength * recency
            profile["last_read"] = max(profile["last_read"], entry["at"])
            _add(taste, LONG_TERM, vectors, row, strength)
            profile["weight"] += strength
            if recency > 0.01:
                _add(taste, SHORT_TERM, vectors, row, strength * recency)
            if reads < TASTES - LAST_READ:
                _add(taste, LAST_READ + reads, vectors, row, np.float32(1))
                profile["latest"][reads], profile["latest_count"] = row, reads + 1
            if not entry["kinds"] & PUBLISH and listings[row]["published"] > 0:
                ages += rough_log(1 + max(0.0, entry["at"] - listings[row]["published"]) / MINUTE)
                aged += 1
            session += entry["at"] > now - HOUR
            recency *= np.float32(RECENCY)
        reads += 1

    profile["reads"], profile["session"] = reads, session
    profile["usual_age"] = (ages + math.log(HOUR / MINUTE)) / (aged + 1)
    profile["focus"] = _normalise(taste, LONG_TERM) / (profile["weight"] + 1)
    _normalise(taste, SHORT_TERM)
    _normalise(taste, DISLIKED)


@kernel
def _clear(work: Workspace) -> None:
    profile = work.profile[0]
    for section in work.sections_read[: profile["sections"]]:
        work.section_interest[section]["count"] = work.section_interest[section]["recent"] = 0
    for interest in work.cluster_interest:
        interest["count"] = interest["recent"] = 0
    work.taste.fill(0)
    profile["ticket"] += TICKETS
    profile["sections"] = profile["latest_count"] = 0
    profile["last_read"] = profile["weight"] = profile["recent_weight"] = 0


@kernel
def _add(taste: Array, which: int, vectors: Array, row: int, weight: np.float32) -> None:
    for dimension in range(DIMENSIONS):
        taste[which, dimension] += weight * vectors[row, dimension]


@kernel
def _normalise(taste: Array, which: int) -> float:
    squares = np.float32(0)
    for dimension in range(DIMENSIONS):
        squares += taste[which, dimension] ** 2
    scale = np.float32(1 / (math.sqrt(squares) + 1e-9))
    for dimension in range(DIMENSIONS):
        taste[which, dimension] *= scale
    return math.sqrt(squares)
