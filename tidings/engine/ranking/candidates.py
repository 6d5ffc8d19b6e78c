"""Picks the few hundred articles that are worth scoring for one reader."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tidings.engine.catalogue.cues import AUDIENCES
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.leaderboards import PLACES, Leaderboards
from tidings.engine.catalogue.tables import NO_SECTION, Tables, is_open
from tidings.engine.jit.kernel import Array, Record, inline, kernel, step
from tidings.engine.jit.prefetch import prefetch
from tidings.engine.ranking.workspace import Workspace
from tidings.engine.readers import may_be_dropped
from tidings.events import MAX_CONTEXT_LABELS

FROM_OVERALL = (48, 32, 48, 32, 16, 40)  # by leaderboard: each half-life, then the newest
FROM_SECTIONS = (40, 16, 8)  # these three are by rank: the reader's strongest section, then the next
FROM_CLUSTERS = (6, 4, 4)
FROM_READ_NEXT = (16, 6, 4)
FROM_CONTEXT = 16  # for each label
PERSONAL_CANDIDATES = (
    sum(FROM_SECTIONS + FROM_READ_NEXT) + PLACES * len(FROM_CLUSTERS) + MAX_CONTEXT_LABELS * FROM_CONTEXT
)


class Scorer(IntEnum):
    NETWORK = 0
    MEMBERSHIP = 1
    PRESET = 2  # the pool comes with its scores, and nothing is added to it


class Scope(NamedTuple):
    """What a batch's lists are drawn from, and how it is scored."""

    pool: Array  # rows that every reader is offered
    boosts: Array  # by row: added to the score, or minus infinity to leave the article out; empty for none
    is_given: bool  # the pool is ranked as it stands, read or not, and nothing is added to it
    now: float
    horizon: float
    scorer: int  # a Scorer's value: Numba takes a plain integer much faster than an enum
    needs_features: bool
    scores: Array = np.empty(0, np.float32)  # of the pool, for Scorer.PRESET
    labels: Array = np.empty(0, np.uint16)  # of the request's context


@kernel
def leaders(leaderboards: Leaderboards) -> Array:
    rows = np.empty(sum(FROM_OVERALL), np.int32)
    count = 0
    for leaderboard, places in enumerate(FROM_OVERALL):
        for row in leaderboards.overall[leaderboard]["rows"][:places]:
            is_known = row == MISSING
            for earlier in range(count):
                is_known |= rows[earlier] == row
            rows[count] = row
            count += not is_known
    return rows[:count]


@step
def gather(tables: Tables, leaderboards: Leaderboards, scope: Scope, dropped: Array, work: Workspace) -> int:
    """Fill `work.rows` for the reader whose profile was just read. Returns how many there are."""
    profile = work.profile[0]
    if scope.is_given:
        for candidate, row in enumerate(scope.pool):
            work.rows[candidate], work.marks[row] = row, profile["generation"] + 1 + candidate
        return len(scope.pool)
    if scope.scorer == Scorer.PRESET:
        return _admit(scope.pool, tables, scope, dropped, work, 0)

    for distance in range(min(len(FROM_READ_NEXT), profile["latest_count"])):
        for row in tables.read_next[profile["latest"][distance]]["rows"][: FROM_READ_NEXT[distance]]:
            _prefetch_candidate(tables, work, row)
    count = _admit(scope.pool, tables, scope, dropped, work, 0)
    for distance in range(min(len(FROM_READ_NEXT), profile["latest_count"])):
        followers = tables.read_next[profile["latest"][distance]]["rows"]
        count = _admit(followers[: FROM_READ_NEXT[distance]], tables, scope, dropped, work, count)
    for label in profile["labels"][: profile["label_count"]]:
        count = _admit(tables.audiences[label % AUDIENCES]["rows"][:FROM_CONTEXT], tables, scope, dropped, work, count)
    for places in FROM_SECTIONS:
        section = _take_strongest(work.section_interest, work.sections_read[: profile["sections"]])
        if section > NO_SECTION:
            count = _admit(leaderboards.by_section[section]["rows"][:places], tables, scope, dropped, work, count)
    for places in FROM_CLUSTERS:
        cluster = _take_strongest(work.cluster_interest, range(len(work.cluster_interest) - 1))
        if cluster != MISSING:
            rows = leaderboards.by_cluster[cluster]["rows"][: PLACES if scope.scorer == Scorer.MEMBERSHIP else places]
            count = _admit(rows, tables, scope, dropped, work, count)
    return count


@inline
def _prefetch_candidate(tables: Tables, work: Workspace, row: int) -> None:
    prefetch(work.marks, row)
    prefetch(work.descriptions, row)
    prefetch(tables.listings, row)
    prefetch(tables.counters, row)
    prefetch(tables.clusters, row)
    prefetch(tables.vectors, row)


@inline
def _admit(rows: Array, tables: Tables, scope: Scope, dropped: Array, work: Workspace, count: int) -> int:
    generation, floor = work.profile[0]["generation"], work.profile[0]["floor"]
    for row in rows:
        if row == MISSING or work.marks[row] >= generation or (len(scope.boosts) and scope.boosts[row] == -np.inf):
            continue
        if len(dropped) and _may_have_read(tables.listings[row], tables.counters[row], floor, dropped):
            continue
        if is_open(tables.listings[row], scope.now, scope.horizon):
            work.rows[count], work.marks[row] = row, generation + 1 + count
            count += 1
    return count


@inline
def _may_have_read(listing: Record, counter: Record, floor: float, dropped: Array) -> bool:
    is_old_enough = min(listing["published"], counter["first_seen"]) < floor + 1  # entries keep whole seconds
    return bool(is_old_enough and may_be_dropped(dropped, counter["key"]))


@inline
def _take_strongest(interests: Array, groups: Array | range) -> int:
    strongest, most = MISSING, np.float32(0)
    for group in groups:
        if interests[group]["affinity"] > most:
            strongest, most = group, interests[group]["affinity"]
    if strongest != MISSING:
        interests[strongest]["affinity"] = 0
    return strongest
