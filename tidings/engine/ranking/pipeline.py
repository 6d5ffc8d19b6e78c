"""The steps from a reader's record to a list, for a whole batch in one call."""

import numpy as np

from tidings.engine.catalogue.boards import Boards
from tidings.engine.catalogue.tables import Tables
from tidings.engine.kernel import Array, kernel
from tidings.engine.ranking.candidates import Scope, gather
from tidings.engine.ranking.features import describe
from tidings.engine.ranking.profile import read_profile
from tidings.engine.ranking.ranker import Ranker, score_by_membership, score_by_network
from tidings.engine.ranking.selection import PINNED, ListRules, select
from tidings.engine.ranking.workspace import Workspace


@kernel
def rank_batch(
    data: Array,
    starts: Array,
    tables: Tables,
    boards: Boards,
    ranker: Ranker,
    scope: Scope,
    rules: ListRules,
    work: Workspace,
) -> tuple[Array, Array, Array, Array, Array, int]:
    """Returns all lists' rows and scores end to end, and by list: its end, its first expiry, and whether it wants more
    candidates. Last comes the number of the last reader's candidates, which `work` still describes.
    """
    readers = len(starts) - 1
    rows, scores = np.empty(readers * rules.length, np.int32), np.empty(readers * rules.length, np.float64)
    ends, is_strained = np.zeros(readers + 1, np.int64), np.zeros(readers, np.bool_)
    expiries = np.full(readers, np.inf)
    chosen = np.empty(rules.length, np.int64)
    work.profile[0]["batch"] += 1
    count = 0
    for reader in range(readers):
        read_profile(data[starts[reader] : starts[reader + 1]], tables, scope.now, scope.horizon, work)
        count = gather(tables, boards, scope, work)
        describe(tables, boards, ranker, scope.now, work, count)
        _score(tables, ranker, scope.boosts, work, count)
        length, is_strained[reader] = select(tables, rules, work, count, chosen)
        for place in range(length):
            row = rows[ends[reader] + place] = work.rows[chosen[place]]
            expiries[reader] = min(expiries[reader], tables.listings[row]["closes"])
            scores[ends[reader] + place] = np.rint(work.scores[chosen[place]] * 1e4) / 1e4  # short in JSON
        ends[reader + 1] = ends[reader] + length
    return rows[: ends[-1]], scores[: ends[-1]], ends, expiries, is_strained, count


@kernel
def _score(tables: Tables, ranker: Ranker, boosts: Array, work: Workspace, count: int) -> None:
    rows, scores = work.rows[:count], work.scores
    if ranker.is_paper:
        score_by_membership(ranker.rarity, work.cluster_interest, tables.clusters, tables.listings, rows, scores)
    else:
        score_by_network(ranker, work.features, count, work.hidden, scores)
    for column in range(count if len(boosts) else 0):
        boost = boosts[rows[column]]
        scores[column] = boost if boost >= PINNED else scores[column] + boost
