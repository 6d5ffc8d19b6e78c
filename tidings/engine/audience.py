"""Ranks readers for one story, by how much they have lately read of what is like it."""

import math

import numpy as np

from tidings.engine.catalogue.index import MISSING, find
from tidings.engine.engine import Engine
from tidings.engine.identities import Roster
from tidings.engine.jit.kernel import Array, kernel
from tidings.engine.jit.rough import exp
from tidings.engine.kinds import BOUNCE_STRENGTH, DISLIKE, IS_BOUNCE, READ
from tidings.engine.ranking.pipeline import FOLLOWED
from tidings.engine.ranking.related import closenesses, measured
from tidings.engine.ranking.scope import Anchor
from tidings.engine.readers import entries_of
from tidings.engine.settings import DAY
from tidings.engine.similarity import highest
from tidings.selectors import Selector

HALF_LIFE = 7 * DAY
_MOST_SPREADS = 5


class AudienceSearch:
    """Takes the readers in parts, and keeps the best. The catalogue may change between two parts."""

    def __init__(self, engine: Engine, article_id: str, count: int, now: float) -> None:
        self._engine, self._article_id, self._count, self._now = engine, article_id, count, now
        catalogue = engine.catalogue
        (self._row,), rows = catalogue.rows_of([article_id]), np.arange(catalogue.size, dtype=np.int32)
        story = measured(catalogue.tables, Anchor(int(self._row)), rows[catalogue.is_dated(rows)])
        self._weights = np.exp(np.minimum(closenesses(catalogue.tables, story, rows), _MOST_SPREADS)).astype(np.float32)
        self._keys, self._refreshed = (
            catalogue.tables.keys.copy(),
            float(catalogue.tables.listings[self._row]["refreshed"]),
        )
        self._user_ids: list[Array] = [np.empty(0, object)]
        self._scores: list[Array] = [np.empty(0, np.float32)]
        self._held, self._least = 0, -np.inf
        self._matches: dict[Selector, bool] = {}

    def add(self, roster: Roster) -> None:
        readers = roster.readers(user_ids := list(roster.records))
        scores = _scores(
            readers.data, readers.starts, self._keys, self._weights, int(self._row), self._refreshed, self._now
        )
        places = dict(zip(user_ids, range(len(user_ids)), strict=True)) if readers.preferences else {}
        for user_id, (followed, muted) in readers.preferences.items():
            if any(map(self._is_in, muted)):
                scores[places[user_id]] = -np.inf
            elif any(map(self._is_in, followed)):  # it counts as a read of today, and lifts the others
                scores[places[user_id]] = np.log1p(np.exp(scores[places[user_id]])) + FOLLOWED
        good = np.flatnonzero(scores > self._least)
        self._user_ids.append(np.array([user_ids[place] for place in good.tolist()], object))
        self._scores.append(scores[good])
        self._held += len(good)
        if self._held > 3 * self._count:
            self._keep(2 * self._count)  # with room for readers who came twice

    def best(self) -> list[tuple[str, float]]:
        self._keep(2 * self._count)
        scores = self._scores[0].astype(np.float64).round(4).tolist()
        return list(dict(zip(self._user_ids[0].tolist(), scores, strict=True)).items())[: self._count]

    def _keep(self, count: int) -> None:
        user_ids, scores = np.concatenate(self._user_ids), np.concatenate(self._scores)
        best = highest(scores, count)
        self._user_ids, self._scores, self._held = [user_ids[best]], [scores[best]], len(best)
        self._least = scores[best[-1]] if len(best) == count else self._least

    def _is_in(self, selector: Selector) -> bool:
        if selector not in self._matches:
            rows = self._engine.catalogue.rows_of([self._article_id])
            self._matches[selector] = bool(self._engine.scoper.selections.of(selector).has(rows)[0])
        return self._matches[selector]


@kernel
def _scores(data: Array, starts: Array, keys: Array, weights: Array, story: int, refreshed: float, now: float) -> Array:
    """The log of each reader's weighted reads, or NaN for one who is done with the story."""
    scores = np.empty(len(starts) - 1, np.float32)
    for reader in range(len(scores)):
        total, is_done = 0.0, False
        for entry in entries_of(data[starts[reader] : starts[reader + 1]]):
            row, is_disliked = find(keys, entry["article"]), entry["kinds"] & DISLIKE != 0
            is_done |= row == story and (is_disliked or entry["at"] >= refreshed)
            if entry["kinds"] & READ and not is_disliked:
                weight = (1.0 if row == MISSING else weights[row]) * (
                    BOUNCE_STRENGTH if IS_BOUNCE[entry["kinds"]] else 1
                )
                fading = max(-30.0, min(0.0, entry["at"] - now) * (math.log(2) / HALF_LIFE))
                total += weight * float(exp(np.float32(fading)))
        scores[reader] = np.nan if is_done else math.log(total) if total else -np.inf
    return scores
