"""Picks the few hundred articles that are worth scoring for one reader."""

from typing import NamedTuple

import numpy as np

from tidings.engine.catalogue.boards import Boards
from tidings.engine.catalogue.counters import LOOK_BACK
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.tables import NO_SECTION, Tables, is_open
from tidings.engine.kernel import Array, kernel
from tidings.engine.ranking.workspace import Workspace

FROM_OVERALL = (48, 32, 48, 32, 16, 40)  # by board: each half-life, then the newest
FROM_SECTIONS = (32, 16)
FROM_CLUSTERS = (6, 4, 4)
FROM_READ_NEXT = (16, 6, 4)
PERSONAL_CANDIDATES = sum(FROM_SECTIONS + FROM_CLUSTERS + FROM_READ_NEXT)


class Scope(NamedTuple):
    """What a batch's lists are drawn from."""

    pool: Array  # rows that every reader is offered
    boosts: Array  # by row: added to the score, or minus infinity to leave the article out; empty for none
    is_given: bool  # the pool is ranked as it stands, read or not, and nothing is added to it
    now: float
    horizon: float


@kernel
def leaders(boards: Boards) -> Array:
    rows = np.empty(sum(FROM_OVERALL), np.int32)
    count = 0
    for board, places in enumerate(FROM_OVERALL):
        for row in boards.overall[board]["rows"][:places]:
            rows[count] = row
            count += row != MISSING
    return np.unique(rows[:count])


@kernel
def gather(tables: Tables, boards: Boards, scope: Scope, work: Workspace) -> int:
    """Fill `work.rows` for the reader whose profile was just read. Returns how many there are."""
    profile = work.profile[0]
    if scope.is_given:
        for column, row in enumerate(scope.pool):
            work.rows[column], work.marks[row] = row, profile["ticket"] + 1 + column
        return len(scope.pool)

    count = _admit(scope.pool, tables, scope, work, 0)
    for distance in range(min(LOOK_BACK, profile["latest_count"])):
        followers = tables.read_next[profile["latest"][distance]]["rows"]
        count = _admit(followers[: FROM_READ_NEXT[distance]], tables, scope, work, count)
    ceiling = np.inf
    for places in FROM_SECTIONS:
        section, ceiling = _strongest_below(work.section_interest, work.sections_read[: profile["sections"]], ceiling)
        if section > NO_SECTION:
            count = _admit(boards.by_section[section]["rows"][:places], tables, scope, work, count)
    ceiling = np.inf
    for places in FROM_CLUSTERS:
        cluster, ceiling = _strongest_below(work.cluster_interest, range(len(work.cluster_interest) - 1), ceiling)
        if cluster != MISSING:
            count = _admit(boards.by_cluster[cluster]["rows"][:places], tables, scope, work, count)
    return count


@kernel
def _admit(rows: Array, tables: Tables, scope: Scope, work: Workspace, count: int) -> int:
    ticket, horizon = work.profile[0]["ticket"], work.profile[0]["horizon"]
    marks, listings, counters, boosts, admitted = work.marks, tables.listings, tables.counters, scope.boosts, work.rows
    for row in rows:
        if row == MISSING or marks[row] >= ticket or (len(boosts) and boosts[row] == -np.inf):
            continue
        if is_open(listings[row], counters[row], scope.now, horizon):
            admitted[count], marks[row] = row, ticket + 1 + count
            count += 1
    return count


@kernel
def _strongest_below(interests: Array, groups: Array | range, ceiling: float) -> tuple[int, float]:
    strongest, most = MISSING, 0.0
    for group in groups:
        strength = np.float64(interests[group]["count"]) + interests[group]["recent"]
        strength *= 1 + group * 1e-12  # no two are equal, so none is passed over
        if most < strength < ceiling:
            strongest, most = group, strength
    return strongest, most
