"""Editors' rules, as an amount to add to each article's score."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.catalogue.index import MISSING
from tidings.engine.jit.kernel import Array
from tidings.engine.query import ListPolicy
from tidings.engine.ranking.selection import PINNED
from tidings.models import NOISE
from tidings.rules import Rule, targets_of

BOOSTED_CANDIDATES = 32


class Editorial:
    def __init__(self) -> None:
        self.favoured: Array = np.empty(0, np.int32)  # rows that every reader should be offered, as of `boosts`
        self.highest_boost = 0.0  # pins aside; as of `boosts`, too
        self._of_rules: Array = np.empty(0, np.float32)
        self._by_policy: dict[tuple[bool, bool], Array] = {}
        self._made_for: object = None
        self.replace([])

    def replace(self, rules: Iterable[Rule]) -> None:
        self.rules = sorted(rules, key=lambda rule: (rule.created_at, rule.rule_id))
        self._blocks = targets_of(rule for rule in self.rules if rule.action == "block")
        self._pins = targets_of(rule for rule in self.rules if rule.action == "pin")

    def boosts(self, catalogue: Catalogue, now: float, policy: ListPolicy) -> Array:
        """By row: what to add to the score, or minus infinity to leave the article out. Empty if there is neither."""
        made_for = (self.rules, catalogue.revision, len(catalogue.articles))
        if made_for != self._made_for:
            self._apply_rules(catalogue, now)
            self._made_for, self._by_policy = made_for, {}
        key = policy.skip_noise, policy.pins_and_boosts
        if key not in self._by_policy:
            self._by_policy[key] = self._under(policy, catalogue)
        return self._by_policy[key]

    def blocks(self, catalogue: Catalogue, article_ids: Sequence[str]) -> Array:
        """Which of these are blocked, without a look at any other. A block holds for an id that is not yet known."""
        is_blocked = np.array([article_id in self._blocks.ids for article_id in article_ids], bool)
        if self._blocks.sections or self._blocks.tags:
            rows = catalogue.rows_of(article_ids)
            is_blocked |= (rows != MISSING) & catalogue.having(*self._blocks, among=rows)
        return is_blocked

    def pins(self, article_id: str) -> bool:
        return article_id in self._pins.ids

    def _under(self, policy: ListPolicy, catalogue: Catalogue) -> Array:
        boosts = self._of_rules
        if policy.skip_noise:
            boosts = boosts.copy() if len(boosts) else np.zeros(len(catalogue.articles), np.float32)
            boosts[(catalogue.tables.clusters == NOISE) & (boosts < PINNED)] = -np.inf
        return boosts if policy.pins_and_boosts else np.where(boosts == -np.inf, boosts, np.float32(0))

    def _apply_rules(self, catalogue: Catalogue, now: float) -> None:
        boosts = np.zeros(len(catalogue.articles) if self.rules else 0, np.float32)
        favoured = [np.empty(0, np.int32)]
        precedence = ("boost", "pin", "block")
        for age, rule in sorted(enumerate(self.rules), key=lambda aged: precedence.index(aged[1].action)):
            matches = catalogue.having(*targets_of([rule]))
            rows = np.flatnonzero(matches)
            if rule.action == "boost":
                boosts[rows] += math.log(rule.factor)
            else:
                boosts[rows] = PINNED + age if rule.action == "pin" else -np.inf
            if rule.action == "pin" or (rule.action == "boost" and rule.factor > 1):
                # One named article is offered even before it opens, so that it leads the moment that it does.
                is_candidate = matches if rule.article_id else matches & catalogue.open_at(now)
                favoured.append(catalogue.best(is_candidate, BOOSTED_CANDIDATES))
        self._of_rules, self.favoured = boosts, np.concatenate(favoured)
        self.highest_boost = float(boosts.max(where=boosts < PINNED, initial=0))
