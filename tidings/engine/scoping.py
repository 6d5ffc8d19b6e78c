"""Turns a query into what the kernels read: the rows that it allows, its candidates, and readers' choices."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from tidings import playground
from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.catalogue.cues import hashed_labels
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.selections import Selections, without
from tidings.engine.editorial import Boosts, Editorial
from tidings.engine.jit.kernel import Array
from tidings.engine.preferences import Preferences
from tidings.engine.query import ListPolicy, Query
from tidings.engine.ranking.candidates import leaders
from tidings.engine.ranking.limits import ListLimits
from tidings.engine.ranking.orders import certain_leaders
from tidings.engine.ranking.rankers import Ranker, ranker_of
from tidings.engine.ranking.related import closenesses, measured, related_gain
from tidings.engine.ranking.scope import FOLLOWED_ROWS, NO_ROWS, Anchor, Choices, Scope, Scorer
from tidings.engine.reserves import Reserves, Sorted, Wanted
from tidings.engine.similarity import highest
from tidings.models import Model
from tidings.selectors import ANY_ARTICLE, Not, Selector

NARROW, WIDE = 96, 512  # candidates from the reserve: for a list with a selector or quotas, and for one that fell short
_PER_PLACE = 4  # and at least so many for each place in the list; a full list under quotas depends on it
NEIGHBOURS = 32  # candidates that are like the page's article: so many by likeness alone, and as many with freshness
SEARCHED_FOR_NEIGHBOURS = 20_000
_STALENESS = 0.5 * np.log2(
    1 + np.arange(SEARCHED_FOR_NEIGHBOURS)
)  # roughly what a score loses, by place in the reserve


class Plan(NamedTuple):
    query: Query
    ranker: Ranker
    policy: ListPolicy
    boosts: Boosts
    scope: Scope  # its pool is only what editors favour
    limits: ListLimits


class Scoper:
    def __init__(self, catalogue: Catalogue, model: Model) -> None:
        self.catalogue, self.model = catalogue, model
        self.selections = Selections(catalogue)
        self.editorial, self._reserves = Editorial(self.selections), Reserves(self.selections)
        self._neighbours = LRUCache[object, tuple[Array, Anchor]](2000)

    def plan(self, query: Query, now: float) -> Plan:
        catalogue, settings, ranker = self.catalogue, self.catalogue.settings, ranker_of(self.model, query.ranker)
        anchor = self._anchor(query, ranker, now)
        policy = _adjusted(query.policy or ranker.policy(settings), query, anchor)
        boosts = self.editorial.boosts(now, policy, query.placement)
        needs_features = (
            ranker.scorer == Scorer.NETWORK or query.explain or policy.explore_share > 0 or policy.unread_share < 1
        )
        horizon = float(now - settings.retention)
        scope = Scope(
            boosts.favoured, boosts.by_row, float(now), horizon, int(ranker.scorer), needs_features, anchor=anchor
        )
        limits = ListLimits.of(policy, query.n or settings.list_length, self.model.duplicate_similarity)
        if excluded := [*query.exclude_ids, *query.beside, *filter(None, [query.article_id])]:
            scope = scope._replace(allowed=without(self.selections.of(query.where).bits, catalogue.rows_of(excluded)))
        elif query.where != ANY_ARTICLE:
            scope = scope._replace(allowed=self.selections.of(query.where).bits)
        if not query.sees_playground and catalogue.terms.has(playground.HEADLINE_FIELD):
            real = self.selections.of(Not(playground.HEADLINES)).bits
            scope = scope._replace(allowed=scope.allowed & real if len(scope.allowed) else real)
        if query.max_age:
            scope = scope._replace(oldest=float(now - query.max_age))
        if query.context:
            scope = scope._replace(labels=np.trim_zeros(np.array(hashed_labels(dict(query.context)), np.uint16)).copy())
        if query.quotas or query.beside:
            beside = catalogue.rows_of(query.beside) if query.beside else NO_ROWS
            limits = limits._replace(quotas=self._reserves.quota_table(query.quotas), beside=beside[beside != MISSING])
        return Plan(query, ranker, policy, boosts, scope, limits)

    def usual(self, plan: Plan, choices: Choices) -> Scope:
        """Mostly from the leaderboards, at a cost that does not grow with the catalogue."""
        scope, leaderboards = plan.scope._replace(choices=choices), self.catalogue.leaderboards(plan.scope.now)
        if not plan.ranker.is_order:
            scope = scope._replace(pool=np.concatenate([scope.pool, leaders(leaderboards), self.catalogue.evergreen]))
        elif plan.policy.explore_share or scope.anchor.related or (choices.spans[:, 1] < choices.spans[:, 2]).any():
            scope = self.wide(plan, scope)  # these lift articles that are seldom among an order's leaders
        else:
            return scope._replace(pool=certain_leaders(self.catalogue.tables, leaderboards, scope, plan.boosts.highest))
        if scope.anchor.related:
            scope = self._with_neighbours(plan, scope)
        if (plan.query.quotas or plan.query.where != ANY_ARTICLE) and not plan.ranker.is_order:
            reserve = self._sorted(plan).reserve
            per_pattern = max(_PER_PLACE * plan.limits.length, NARROW // max(1, len(reserve.pattern_ends)))
            scope = scope._replace(reserve=reserve._replace(per_pattern=per_pattern, depth=2))
        return scope

    def wide(self, plan: Plan, usual: Scope) -> Scope:
        per_pattern = WIDE + _PER_PLACE * plan.limits.length
        return usual._replace(reserve=self._sorted(plan).reserve._replace(per_pattern=per_pattern, depth=16))

    def offered(self, plan: Plan) -> Array:
        """The rows that are open, not blocked, and pass the filters."""
        scope, mask = plan.scope, self.catalogue.open_at(plan.scope.now)
        if len(scope.boosts):
            mask &= scope.boosts[: len(mask)] > -np.inf
        if len(scope.allowed):
            mask &= np.unpackbits(scope.allowed, count=len(mask), bitorder="little").view(bool)
        if scope.oldest:
            mask &= self.catalogue.tables.listings["dated"][: len(mask)] >= scope.oldest
        return np.flatnonzero(mask).astype(np.int32)

    def hidden(self, rows: Array, now: float) -> Array:
        """The gate: which of these rows nobody may see, as they are withdrawn, deleted, blocked or under embargo."""
        boosts = self.editorial.boosts(now, ListPolicy()).by_row
        is_hidden: Array = self.catalogue.tables.listings["opens"][rows] > now
        return is_hidden | (boosts[rows] == -np.inf) if len(boosts) else is_hidden

    def choices(self, preferences: Sequence[Preferences | None], scope: Scope) -> Choices:
        """Of each reader in a batch."""
        if not any(preferences):
            return Choices()
        numbers: dict[Selector, int] = {}
        spans, chosen, followed = [], list[int](), set[Selector]()
        for each in preferences:
            start = len(chosen)
            if each:
                chosen += [numbers.setdefault(selector, len(numbers)) for selector in (*each.muted, *each.followed)]
                followed.update(each.followed)
            spans.append((start, start + len(each.muted) if each else start, len(chosen)))
        best = np.full((len(numbers), FOLLOWED_ROWS), MISSING, np.int32)
        for selector in followed:
            rows = self._reserves.of(Wanted(selector), scope).best_first[:FOLLOWED_ROWS]
            best[numbers[selector], : len(rows)] = rows
        bits = np.stack([self.selections.of(selector).bits for selector in numbers])
        return Choices(np.array(spans, np.int32), np.array(chosen, np.int32), bits, best)

    def _anchor(self, query: Query, ranker: Ranker, now: float) -> Anchor:
        """A list that was about a hidden article would give it away."""
        if not query.article_id:
            return Anchor()
        rows = self.catalogue.rows_of([query.article_id])
        if not self.catalogue.is_dated(rows)[0] or self.hidden(rows, now)[0]:
            return Anchor()
        related = ranker.related if query.related is None else query.related
        return Anchor(int(rows[0]), float(self.model.duplicate_similarity), float(related))

    def _wanted(self, plan: Plan) -> Wanted:
        query, policy = plan.query, plan.policy
        boosts = self.model.id, self.editorial.version, query.placement, policy.skip_noise, policy.pins_and_boosts
        return Wanted(query.where, query.quotas, query.max_age, plan.scope.scorer, boosts)

    def _sorted(self, plan: Plan) -> Sorted:
        return self._reserves.of(self._wanted(plan), plan.scope)

    def _with_neighbours(self, plan: Plan, scope: Scope) -> Scope:
        offered, anchor = self._sorted(plan), scope.anchor
        key = self._wanted(plan), offered.state, self.catalogue.revision, anchor, plan.limits.length
        if (found := self._neighbours.get(key)) is None:
            tables, rows = self.catalogue.tables, offered.best_first[:SEARCHED_FOR_NEIGHBOURS]
            anchor = measured(tables, anchor, rows)
            close, count = closenesses(tables, anchor, rows), max(NEIGHBOURS, _PER_PLACE * plan.limits.length)
            fresh_and_close = related_gain(anchor.related, close) - (1 - anchor.related) * _STALENESS[: len(rows)]
            nearest = np.concatenate([highest(close, count), highest(fresh_and_close, count)])
            found = self._neighbours[key] = rows[nearest], anchor
        return scope._replace(pool=np.concatenate([scope.pool, found[0]]), anchor=found[1])


def _adjusted(policy: ListPolicy, query: Query, anchor: Anchor) -> ListPolicy:
    if anchor.related:  # each of these would bring in another subject
        policy = replace(policy, cluster_share=1, explore_share=0, unread_share=1)
    if query.explore_share is not None:
        policy = replace(
            policy, explore_share=query.explore_share, unread_share=max(policy.unread_share, query.explore_share)
        )
    return policy
