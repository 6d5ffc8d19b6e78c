"""Editors' rules, as an amount to add to each article's score."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from tidings.engine.catalogue.selections import Selections
from tidings.engine.jit.kernel import Array
from tidings.engine.query import ListPolicy
from tidings.engine.ranking.pins import PINNED, pin_boost
from tidings.models import NOISE
from tidings.rules import Rule
from tidings.selectors import fields_in

BOOSTED_CANDIDATES = 32
_PRECEDENCE = ("boost", "pin", "block")


class Boosts(NamedTuple):
    by_row: Array  # what to add to the score, or minus infinity to leave the article out; empty if there is neither
    favoured: Array  # rows that every reader should be offered
    highest: float  # pins aside


class Editorial:
    def __init__(self, selections: Selections) -> None:
        self._selections, self.version = selections, 0
        self.replace([])

    def replace(self, rules: Iterable[Rule]) -> None:
        """With those that are in force."""
        self.rules = sorted(rules, key=lambda rule: (rule.created_at, rule.rule_id))
        self.version += 1
        self.blocks = [rule for rule in self.rules if rule.action == "block" and not rule.placement]
        self.blocked_ids = {rule.article_id for rule in self.blocks if rule.article_id}
        self.blocked_fields = fields_in(*(rule.selector for rule in self.blocks))
        self._by_placement = {
            name: _RuleSet(self._selections, [rule for rule in self.rules if rule.placement in (None, name)])
            for name in {None, *(rule.placement for rule in self.rules)}
        }

    def boosts(self, now: float, policy: ListPolicy, placement: str | None = None) -> Boosts:
        return self._by_placement.get(placement, self._by_placement[None]).boosts(now, policy)

    def pinned_for(self, placement: str | None) -> list[str]:
        """The articles that are pinned by their ids to this placement alone."""
        pins = (rule for rule in self.rules if rule.action == "pin" and placement and rule.placement == placement)
        return [rule.article_id for rule in pins if rule.article_id]


class _RuleSet:
    def __init__(self, selections: Selections, rules: Sequence[Rule]) -> None:
        self._selections, self._catalogue = selections, selections.catalogue
        self._rules = sorted(enumerate(rules), key=lambda aged: _PRECEDENCE.index(aged[1].action))
        self._revision = -1  # of the catalogue, when the rules were last applied
        self._pins_move_at = math.inf  # a pin by a selector is on its newest match, which an embargo's end can change
        self._by_policy: dict[tuple[bool, bool], Boosts] = {}

    def boosts(self, now: float, policy: ListPolicy) -> Boosts:
        if now >= self._pins_move_at:
            self._revision = -1
        if self._catalogue.revision != self._revision:
            self._apply(now, self._catalogue.edited_since(self._revision))
            self._revision, self._by_policy = self._catalogue.revision, {}
            if any(rule.where and rule.action == "pin" for _, rule in self._rules):
                self._pins_move_at = self._catalogue.next_change(now)
        key = policy.skip_noise, policy.pins_and_boosts
        if key not in self._by_policy:
            self._by_policy[key] = self._under(policy)
        return self._by_policy[key]

    def _under(self, policy: ListPolicy) -> Boosts:
        by_row = self._by_row
        if policy.skip_noise:
            by_row = by_row.copy() if len(by_row) else np.zeros(len(self._catalogue.articles), np.float32)
            by_row[(self._catalogue.tables.clusters == NOISE) & (by_row < PINNED)] = -np.inf
        if not policy.pins_and_boosts:
            by_row = np.where(by_row == -np.inf, by_row, np.float32(0))
        favoured = np.fromiter(chain.from_iterable(self._favoured_by.values()), np.int32)
        return Boosts(by_row, favoured, float(by_row.max(where=by_row < PINNED, initial=0)))

    def _is_touched(self, rule: Rule) -> bool:
        return self._selections.of(rule.selector).touched_in > self._revision

    def _apply(self, now: float, edited: Array | None) -> None:
        """To every row, or only to those `edited`."""
        catalogue = self._catalogue
        if any(rule.where and rule.action == "pin" and self._is_touched(rule) for _, rule in self._rules):
            edited = None  # the pin may move from an article that was not edited
        if edited is None:
            self._by_row = np.zeros(len(catalogue.articles) if self._rules else 0, np.float32)
            self._favoured_by: dict[str, list[int]] = {}
        elif self._rules:
            self._by_row[edited] = 0
        for age, rule in self._rules:
            if edited is not None and not self._is_touched(rule):
                continue
            matched = self._selections.rows(rule.selector)
            if rule.where and rule.action == "pin":
                matched = matched[catalogue.open_at(now, matched)]
                matched = matched[np.argsort(catalogue.tables.listings["dated"][matched], kind="stable")[-1:]]
            rows = matched if edited is None else edited[self._selections.of(rule.selector).has(edited)]
            if rule.action == "boost":
                self._by_row[rows] += math.log(rule.factor)
            else:
                self._by_row[rows] = pin_boost(age, rule.position) if rule.action == "pin" else -np.inf
            if rule.action == "pin" or (rule.action == "boost" and rule.factor > 1):
                # A few are offered even before they open, so that they lead the moment that they do.
                offered = matched if len(matched) <= BOOSTED_CANDIDATES else matched[catalogue.open_at(now, matched)]
                self._favoured_by[rule.rule_id] = catalogue.best(offered, BOOSTED_CANDIDATES).tolist()
