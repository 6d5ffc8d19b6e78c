"""Simple recommenders that answer the same queries as the models, from the same events."""

from collections.abc import Iterable

import numpy as np

from offline.evaluation.experiment import EvaluationQuery, Experiment, Lists
from offline.evaluation.timeline import InteractionIndex, Timeline, only_reads
from offline.training import current_articles
from tidings.engine.jit.kernel import Array
from tidings.engine.kinds import FROM_LIST
from tidings.engine.settings import DAY, HOUR, MINUTE
from tidings.events import Article

HALF_LIVES = {"15 min": 15 * MINUTE, "1 h": HOUR, "24 h": DAY}
_RATES = np.log(2) / np.array(list(HALF_LIVES.values()))
_POOL_SIZE = 300  # by each order; only a reader who has read nearly all of them would see a difference
_SUCCESSORS = 500
_PRIOR_IMPRESSIONS = 25  # impressions without a click that each article starts with
_NEVER = -1e18


def baseline_lists(experiment: Experiment, seed: int) -> dict[str, Lists]:
    baselines = _Baselines(experiment.timeline, np.random.default_rng(seed))
    score = {"paper": baselines.by_label, "replay": baselines.by_traffic, "impressions": baselines.by_click_rate}
    score["sessions"] = baselines.by_traffic
    article_ids = np.array(list(experiment.timeline.articles), object)
    lists: dict[str, Lists] = {}
    for query in experiment.queries:
        baselines.advance(query.position)
        candidates, scores = score[experiment.protocol](query)
        for name, values in scores.items():
            best = _best(values, query.request.n or len(values))
            lists.setdefault(name, []).append(article_ids[candidates[best]].tolist())
    return lists


def _best(values: Array, count: int) -> Array:
    """Ties keep their order."""
    leading = np.flatnonzero(values >= (np.partition(values, -count)[-count] if count < len(values) else -np.inf))
    return leading.take(np.argsort(-values[leading], kind="stable")[:count])


class _Baselines:
    """Counts the events up to a position. Whole-catalogue lists come from a pool of the newest and most read."""

    def __init__(self, timeline: Timeline, rng: np.random.Generator) -> None:
        self._timeline, self._rng, self._position = timeline, rng, 0
        count = len(timeline.articles)
        # ln of the sum of 2 ** (time of read / half-life)
        self._decayed_reads = np.full((len(HALF_LIVES), count), _NEVER)
        self._shown, self._clicked = np.zeros(count), np.zeros(count)
        self._published, self._expires = np.full(count, _NEVER), np.full(count, np.inf)
        self._is_withdrawn, self._is_seen = np.zeros(count, bool), np.zeros(count, bool)
        self._pool, self._votes = np.arange(0), np.zeros(count)
        self._read_positions = timeline.reads["position"].copy()
        self._impression_positions = timeline.impressions["position"].copy()

        self._sections, numbers = np.zeros(count, int), {"": 0}
        for article in current_articles(timeline.events):
            section = numbers.setdefault(article.section or "", len(numbers))
            self._sections[timeline.articles[article.article_id]] = section
        self._has_sections = len(np.unique(self._sections[self._sections > 0])) > 1

        reads = timeline.reads[timeline.reads["reader"].argsort(kind="stable")]
        follows = np.flatnonzero(reads["reader"][1:] == reads["reader"][:-1]) + 1
        follows = follows[reads["position"][follows].argsort()]
        self._successors = InteractionIndex(reads[follows], reads["article"][follows - 1], count)

    def advance(self, position: int) -> None:
        timeline, span = self._timeline, [self._position, position]
        reads = timeline.reads[slice(*self._read_positions.searchsorted(span))]
        impressions = timeline.impressions[slice(*self._impression_positions.searchsorted(span))]
        np.logaddexp.at(self._decayed_reads.T, reads["article"], reads["at"][:, None] * _RATES)
        np.add.at(self._clicked, reads["article"], (reads["kinds"] & FROM_LIST != 0).astype(float))
        np.add.at(self._shown, impressions["article"], 1.0)
        for place, event in enumerate(timeline.events[self._position : position], self._position):
            if isinstance(event, Article):
                article = timeline.article_at[place]
                if timeline.publications.get(article) == place:
                    self._published[article] = place
                if event.withdrawn is not None:
                    self._is_withdrawn[article] = event.withdrawn
                self._expires[article] = event.expires_at or self._expires[article]
        self._pool = np.concatenate([self._pool, timeline.article_at[self._position : position]])
        self._position = position

    def by_label(self, query: EvaluationQuery) -> tuple[Array, dict[str, Array]]:
        candidates = self._numbers(query.request.candidates or ())
        scores = {"random": self._rng.random(len(candidates))}
        if self._has_sections:
            scores["original labels"] = self._section_interest(candidates, self._history(query))
        return candidates, scores

    def by_click_rate(self, query: EvaluationQuery) -> tuple[Array, dict[str, Array]]:
        candidates, scores = self.by_label(query)
        scores["click rate"] = (self._clicked[candidates] + 1) / (self._shown[candidates] + _PRIOR_IMPRESSIONS)
        if self._has_sections:
            scores["click rate × sections"] = scores["click rate"] * scores["original labels"]
        return candidates, scores

    def by_traffic(self, query: EvaluationQuery) -> tuple[Array, dict[str, Array]]:
        history = self._history(query)
        latest_read = only_reads(history)["article"][-1:].tolist()
        successors = np.arange(0)
        if latest_read:
            successors = self._successors.before(latest_read[0], self._position)["article"][-_SUCCESSORS:]
        given, now = query.request.candidates, query.request.at or 0
        candidates = self._numbers(given) if given else self._candidates(successors, history["article"], now)

        trending = dict(zip(HALF_LIVES, self._decayed_reads[:, candidates], strict=True))
        scores = {"latest": self._published[candidates]}
        scores |= {f"trending {half_life}": reads for half_life, reads in trending.items()}
        if self._has_sections:
            interest = np.log(self._section_interest(candidates, history))
            scores |= {f"trending {name} × sections": trending[name] + interest for name in ("15 min", "1 h")}
        np.add.at(self._votes, successors, 1.0)
        tie_break = 1 / (2 + trending["1 h"].max(initial=_NEVER) - trending["1 h"])
        scores["read next"] = self._votes[candidates] + tie_break
        self._votes[successors] = 0
        return candidates, scores

    def _candidates(self, successors: Array, seen: Array, now: float) -> Array:
        pool = _distinct(np.concatenate([self._pool, successors]))
        pool = pool[(self._published[pool] >= 0) & ~self._is_withdrawn[pool] & (self._expires[pool] > now)]
        self._pool = pool
        if len(pool) > _POOL_SIZE * (len(HALF_LIVES) + 1):
            orders = np.vstack([self._decayed_reads[:, pool], self._published[pool]])
            self._pool = pool[_distinct(np.argpartition(-orders, _POOL_SIZE)[:, :_POOL_SIZE].ravel())]
        self._is_seen[seen] = True
        candidates = pool.compress(~self._is_seen[pool])
        self._is_seen[seen] = False
        return candidates

    def _history(self, query: EvaluationQuery) -> Array:
        return self._timeline.history(self._timeline.readers[query.request.user_id], self._position)

    def _section_interest(self, candidates: Array, history: Array) -> Array:
        """The reader's reads in each candidate's section. This orders them as membership of labels would."""
        read, asked = np.sort(self._sections[only_reads(history)["article"]]), self._sections[candidates]
        return np.asarray(read.searchsorted(asked, "right") - read.searchsorted(asked) + 0.1)

    def _numbers(self, article_ids: Iterable[str]) -> Array:
        return np.array([self._timeline.articles[article_id] for article_id in article_ids])


def _distinct(numbers: Array) -> Array:
    """As `np.unique`, several times quicker on numbers that are nearly in order."""
    ordered = np.sort(numbers, kind="stable")
    return ordered.compress(np.diff(ordered, prepend=-1) != 0)
