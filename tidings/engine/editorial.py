"""Editors' rules, as an amount to add to each article's score."""

import math
from collections.abc import Iterable
from itertools import chain

import numpy as np

from tidings.engine.catalogue.catalogue import Catalogue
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
        self._favoured_by: dict[str, list[int]] = {}
        self._by_policy: dict[tuple[bool, bool], Array] = {}
        self.replace([])

    def replace(self, rules: Iterable[Rule]) -> None:
        self.rules = sorted(rules, key=lambda rule: (rule.created_at, rule.rule_id))
        self.blocks = targets_of(rule for rule in self.rules if rule.action == "block")
        self._pins = targets_of(rule for rule in self.rules if rule.action == "pin")
        self._revision: int | None = None  # of the catalogue, when the rules were last applied

    def boosts(self, catalogue: Catalogue, now: float, policy: ListPolicy) -> Array:
        """By row: what to add to the score, or minus infinity to leave the article out. Empty if there is neither."""
        if catalogue.revision != self._revision:
            self._apply_rules(
                catalogue, now, None if self._revision is None else catalogue.edited_since(self._revision)
            )
            self._revision, self._by_policy = catalogue.revision, {}
        key = policy.skip_noise, policy.pins_and_boosts
        if key not in self._by_policy:
            self._by_policy[key] = self._under(policy, catalogue)
        return self._by_policy[key]

    def pins(self, article_id: str) -> bool:
        return article_id in self._pins.ids

    def _under(self, policy: ListPolicy, catalogue: Catalogue) -> Array:
        boosts = self._of_rules
        if policy.skip_noise:
            boosts = boosts.copy() if len(boosts) else np.zeros(len(catalogue.articles), np.float32)
            boosts[(catalogue.tables.clusters == NOISE) & (boosts < PINNED)] = -np.inf
        return boosts if policy.pins_and_boosts else np.where(boosts == -np.inf, boosts, np.float32(0))

    def _apply_rules(self, catalogue: Catalogue, now: float, edited: Array | None) -> None:
        """To every row, or only to those `edited`."""
        if edited is None:
            self._of_rules, self._favoured_by = np.zeros(len(catalogue.articles) if self.rules else 0, np.float32), {}
        elif self.rules:
            self._of_rules[edited] = 0
        boosts, precedence = self._of_rules, ("boost", "pin", "block")
        were_edited = set(() if edited is None else edited.tolist())
        for age, rule in sorted(enumerate(self.rules), key=lambda aged: precedence.index(aged[1].action)):
            targets = targets_of([rule])
            matches = catalogue.having(*targets, among=edited)
            rows = np.flatnonzero(matches) if edited is None else edited[matches]
            if rule.action == "boost":
                boosts[rows] += math.log(rule.factor)
            else:
                boosts[rows] = PINNED + age if rule.action == "pin" else -np.inf
            is_touched = len(rows) or not were_edited.isdisjoint(self._favoured_by.get(rule.rule_id, ()))
            if is_touched and (rule.action == "pin" or (rule.action == "boost" and rule.factor > 1)):
                matches = matches if edited is None else catalogue.having(*targets)
                # One named article is offered even before it opens, so that it leads the moment that it does.
                is_candidate = matches if rule.article_id else matches & catalogue.open_at(now)
                self._favoured_by[rule.rule_id] = catalogue.best(is_candidate, BOOSTED_CANDIDATES).tolist()
        self.favoured = np.fromiter(chain.from_iterable(self._favoured_by.values()), np.int32)
        self.highest_boost = float(boosts.max(where=boosts < PINNED, initial=0))
