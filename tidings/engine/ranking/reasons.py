"""Says why each item is in a list, by taking one signal at a time out of its real score."""

import math

import numpy as np

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.jit.kernel import Array
from tidings.engine.ranking.candidates import Scope, Scorer
from tidings.engine.ranking.crowd import FOLLOWED_READS
from tidings.engine.ranking.network import Network
from tidings.engine.ranking.rankers import Ranker
from tidings.engine.ranking.selection import PINNED, explores
from tidings.engine.ranking.signals import F
from tidings.engine.ranking.weights import RankerWeights
from tidings.engine.ranking.workspace import Workspace
from tidings.engine.settings import DAY, MINUTE
from tidings.events import Reason
from tidings.models import Model

MOST_REASONS = 3
# What it takes for a reader to agree with a reason's words.
LIKE_COSINE = 0.4
FOLLOWING_READERS = 1.2  # weighted, and so more than any one reader gives
TREND_READS, TREND_RECENT_READS = 3, 1.5
NEW = math.log1p(DAY / MINUTE)
_EXPLAINED = list(dict.fromkeys(feature.reason for feature in F if feature.reason))
# The first row averages nothing, and so gives the real score.
_IS_AVERAGED = np.array([[False] * len(F), *([feature.reason == reason for feature in F] for reason in _EXPLAINED)])


class Explainer:
    """For the reader whose candidates the workspace still describes. `quotable` are the rows of their reads."""

    def __init__(
        self,
        catalogue: Catalogue,
        model: Model,
        weights: RankerWeights,
        ranker: Ranker,
        work: Workspace,
        count: int,
        quotable: Array,
    ) -> None:
        self._catalogue, self._model, self._weights, self._ranker = catalogue, model, weights, ranker
        self._work, self._count = work, count
        self._average = work.features[:count].mean(axis=0)
        self._reads = quotable

    def reasons(self, rows: Array, scope: Scope, is_exploring: bool) -> list[list[Reason]]:
        candidates = self._work.marks[rows] - self._work.profile[0]["generation"] - 1
        gains, boosts = self._gains(candidates, scope.now), scope.boosts
        likeness = self._catalogue.tables.vectors[rows] @ self._catalogue.tables.vectors[self._reads].T
        explained = []
        for place, (row, candidate) in enumerate(zip(rows, candidates, strict=True)):
            by_gain = sorted(((round(float(gain[place]), 4), signal) for signal, gain in gains.items()), reverse=True)
            found = (
                self._reason(signal, gain, row, candidate, likeness[place]) for gain, signal in by_gain if gain > 0
            )
            reasons = [*self._editorial(boosts[row] if len(boosts) else 0), *filter(None, found)][:MOST_REASONS]
            if (is_exploring or scope.scorer == Scorer.NETWORK) and explores(self._work.features[candidate]):
                reasons.append(Reason("explore", "Looking for its first readers", 0))
            explained.append(reasons or [Reason("new", "One of the best that are left for you", 0)])
        return explained

    def _gains(self, candidates: Array, now: float) -> dict[str, Array]:
        """By reason, what it adds to each item's score."""
        if order := self._ranker.order:
            scores = order.scores(self._catalogue.tables, self._work.rows[: self._count], now)
            return {order.reason: scores[candidates] - scores.mean()}
        if self._ranker.scorer == Scorer.MEMBERSHIP:
            return {"interest": self._work.scores[candidates]}
        return self._ablations(candidates)

    def _ablations(self, candidates: Array) -> dict[str, Array]:
        """What each item's score loses when one reason's features are those of the average candidate."""
        features = self._work.features[candidates]
        network = Network.of(self._weights.networks[self._work.profile[0]["is_given"]])
        scores = network.score(np.where(_IS_AVERAGED[:, None], self._average, features))
        return dict(zip(_EXPLAINED, scores[0] - scores[1:], strict=True))

    def _reason(self, signal: str, gain: float, row: int, candidate: int, likeness: Array) -> Reason | None:
        """None where the words would not be true, as when a signal helps by being low."""
        tables, features = self._catalogue.tables, self._work.features[candidate]
        match signal:
            case "interest" if features[F.MEMBERSHIP] > 0:
                keywords = ", ".join(self._model.keywords[tables.clusters[row]][:4])
                return Reason("interest", f"You read about {keywords}", gain)
            case "section" if features[F.RECENT_SECTION_SHARE] > 0:
                return Reason("section", f"You read {self._catalogue.articles[row].section}", gain)
            case "similar" if likeness.max(initial=0) >= LIKE_COSINE:
                earlier = self._catalogue.articles[self._reads[likeness.argmax()]]
                return Reason("similar", f"Like “{earlier.title}”", gain, earlier.article_id)
            case "read_next":
                for earlier_row in self._reads[:FOLLOWED_READS]:
                    followers = tables.read_next[earlier_row]
                    if followers["weights"][followers["rows"] == row].sum() >= FOLLOWING_READERS:
                        earlier = self._catalogue.articles[earlier_row]
                        return Reason("read_next", f"Read by others after “{earlier.title}”", gain, earlier.article_id)
            case "trending" if (
                tables.counters[row]["reads"] >= TREND_READS
                and features[F.READS_6H] >= math.log(TREND_RECENT_READS)
                and features[F.READS_1H] >= self._average[F.READS_1H]
            ):
                return Reason("trending", "Trending", gain)
            case "new" if features[F.AGE] <= min(self._average[F.AGE], NEW):
                return Reason("new", "New", gain)
        return None

    @staticmethod
    def _editorial(boost: float) -> list[Reason]:
        if boost >= PINNED:
            return [Reason("pinned", "Pinned by an editor", float(boost))]
        return [Reason("boosted", "Boosted by an editor", round(float(boost), 4))] if boost > 0 else []
