"""The steps from a reader's record to a list, for a whole batch in one call."""

from typing import NamedTuple

import numpy as np

from tidings.engine.catalogue.leaderboards import Leaderboards
from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, Record, inline, step, threaded_kernel
from tidings.engine.ranking.candidates import gather, is_chosen
from tidings.engine.ranking.features import describe
from tidings.engine.ranking.limits import ListLimits
from tidings.engine.ranking.membership import score_by_membership, set_affinity_by_membership
from tidings.engine.ranking.network import score_by_network
from tidings.engine.ranking.orders import order_score, sort_candidates
from tidings.engine.ranking.pins import PINNED, pin_score, place_pins
from tidings.engine.ranking.profile import read_context, read_profile
from tidings.engine.ranking.related import closeness, related_gain
from tidings.engine.ranking.scope import Scope, Scorer
from tidings.engine.ranking.selection import select
from tidings.engine.ranking.weights import RankerWeights
from tidings.engine.ranking.workspace import Workspace
from tidings.engine.readers import dropped_of, entries_of, header_of, labels_of, members_of, shown_of

FOLLOWED = 2.0  # added to the score of an article that the reader follows


class Ranked(NamedTuple):
    rows: Array  # these two hold all the lists, end to end
    scores: Array
    ends: Array  # these three are by list; `ends` starts with a zero
    expiries: Array
    is_underfilled: Array
    candidates: int  # how many the last reader had


@threaded_kernel
def rank_batch(
    data: Array,
    starts: Array,
    tables: Tables,
    leaderboards: Leaderboards,
    weights: RankerWeights,
    scope: Scope,
    limits: ListLimits,
    work: Workspace,
) -> Ranked:
    readers, profile = len(starts) - 1, work.profile[0]
    rows, scores = np.empty(readers * limits.length, np.int32), np.empty(readers * limits.length, np.float64)
    ends, is_underfilled = np.zeros(readers + 1, np.int64), np.zeros(readers, np.bool_)
    expiries = np.full(readers, np.inf)
    chosen = np.empty(limits.length, np.int64)
    profile["is_given"] = scope.is_given
    count, is_order = 0, scope.scorer >= Scorer.MOST_READ
    for reader in range(readers):
        record = data[starts[reader] : starts[reader + 1]]
        profile["floor"] = header_of(record)["floor"]
        read_profile(entries_of(record), members_of(record), tables, scope.now, work)
        read_context(labels_of(record), scope.labels, profile)
        _read_choices(scope.choices.spans, reader, profile)
        if scope.scorer == Scorer.MEMBERSHIP:
            set_affinity_by_membership(weights.rarity, work.cluster_interest)
        count = gather(tables, leaderboards, scope, limits.quotas, dropped_of(record), work)
        if is_order:
            sort_candidates(tables, scope, work, count)
        if scope.needs_features:
            describe(tables, leaderboards, weights, shown_of(record), scope.now, work, count)
        _score(tables, weights, scope, work, count)
        length, is_underfilled[reader] = select(tables, limits, work, count, is_order, chosen)
        place_pins(chosen[:length], work.rows, scope.boosts, work.order)
        score = np.inf
        for place in range(length):
            row = rows[ends[reader] + place] = work.rows[chosen[place]]
            expiries[reader] = min(expiries[reader], tables.listings[row]["closes"])
            score = min(score, work.scores[chosen[place]])  # a pin further down must not outscore those above it
            scores[ends[reader] + place] = np.rint(score * 1e4) / 1e4  # short in JSON
        ends[reader + 1] = ends[reader] + length
    return Ranked(rows[: ends[-1]], scores[: ends[-1]], ends, expiries, is_underfilled, count)


@step
def _score(tables: Tables, weights: RankerWeights, scope: Scope, work: Workspace, count: int) -> None:
    profile, rows, scores, related = work.profile[0], work.rows[:count], work.scores, scope.anchor.related
    if scope.scorer == Scorer.NETWORK:
        score_by_network(weights.networks[profile["is_given"]], profile, work.descriptions, rows, work.features, scores)
    elif scope.scorer == Scorer.MEMBERSHIP:
        score_by_membership(weights.rarity, work.cluster_interest, tables, rows, scores)
    else:
        for candidate, row in enumerate(rows):
            scores[candidate] = order_score(scope.scorer, tables, row, scope.now)
    for candidate, row in enumerate(rows):
        if related:
            scores[candidate] = (1 - related) * scores[candidate] + related_gain(
                related, closeness(tables, scope.anchor, row)
            )
        if is_chosen(scope, profile["follows_start"], profile["follows_end"], row):
            scores[candidate] += FOLLOWED
        boost = scope.boosts[row] if len(scope.boosts) else np.float32(0)
        work.is_lowered[candidate] = boost < 0
        scores[candidate] = pin_score(boost) if boost >= PINNED else scores[candidate] + boost


@inline
def _read_choices(spans: Array, reader: int, profile: Record) -> None:
    profile["mutes_start"] = spans[reader, 0] if len(spans) else 0
    profile["follows_start"] = spans[reader, 1] if len(spans) else 0
    profile["follows_end"] = spans[reader, 2] if len(spans) else 0
