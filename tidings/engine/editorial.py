"""Editors' rules, as an amount to add to each article's score."""

import math
from collections.abc import Iterable

import numpy as np

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.jit.kernel import Array
from tidings.engine.ranking.selection import PINNED
from tidings.models import NOISE
from tidings.rules import Rule

BOOSTED_CANDIDATES = 32


class Editorial:
    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self.boosts: Array = np.empty(0, np.float32)  # by row; empty while there is nothing to add
        self.favoured: Array = np.empty(0, np.int32)  # rows that every reader should be offered
        self._made_for: object = None

    def replace(self, rules: Iterable[Rule]) -> None:
        self.rules = sorted(rules, key=lambda rule: (rule.created_at, rule.rule_id))

    def refresh(self, catalogue: Catalogue, now: float, leave_noise_out: bool) -> None:
        made_for = (self.rules, catalogue.revision, len(catalogue.articles), leave_noise_out)
        if made_for == self._made_for:
            return
        self._made_for = made_for
        boosts = np.zeros(len(catalogue.articles) if self.rules or leave_noise_out else 0, np.float32)
        if leave_noise_out:
            boosts[catalogue.tables.clusters == NOISE] = -np.inf
        favoured = [np.empty(0, np.int32)]
        precedence = ("boost", "pin", "block")
        for age, rule in sorted(enumerate(self.rules), key=lambda aged: precedence.index(aged[1].action)):
            matches = catalogue.having(*([name] if name else [] for name in (rule.article_id, rule.section, rule.tag)))
            rows = np.flatnonzero(matches)
            if rule.action == "boost":
                boosts[rows] += math.log(rule.factor)
            else:
                boosts[rows] = PINNED + age if rule.action == "pin" else -np.inf
            if rule.action == "pin" or (rule.action == "boost" and rule.factor > 1):
                # One named article is offered even before it opens, so that it leads the moment that it does.
                is_candidate = matches if rule.article_id else matches & catalogue.open_at(now)
                favoured.append(catalogue.best(is_candidate, BOOSTED_CANDIDATES))
        self.boosts, self.favoured = boosts, np.concatenate(favoured)
