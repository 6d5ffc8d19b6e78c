"""Says why each item is in a list, by taking one signal at a time out of its real score."""

import math

import numpy as np

from tidings.engine.catalogue.terms import terms_of
from tidings.engine.jit.kernel import Array
from tidings.engine.preferences import Preferences
from tidings.engine.ranking.crowd import FOLLOWED_READS
from tidings.engine.ranking.network import Network
from tidings.engine.ranking.orders import order_scores
from tidings.engine.ranking.pins import PINNED
from tidings.engine.ranking.pipeline import FOLLOWED
from tidings.engine.ranking.related import closenesses, related_gain
from tidings.engine.ranking.scope import Scope, Scorer
from tidings.engine.ranking.selection import explores
from tidings.engine.ranking.signals import F
from tidings.engine.ranking.weights import RankerWeights
from tidings.engine.ranking.workspace import Workspace
from tidings.engine.scoping import Scoper
from tidings.engine.settings import DAY, MINUTE
from tidings.events import Reason
from tidings.selectors import ATTRIBUTE, OneOf, Truth, conditions_in

MOST_REASONS = 3
# What it takes for a reader to agree with a reason's words.
LIKE_COSINE, RELATED_SPREADS = 0.4, 2.0
FOLLOWING_READERS = 1.2  # weighted, and so more than any one reader gives
TREND_READS, TREND_RECENT_READS = 3, 1.5
NEW = math.log1p(DAY / MINUTE)
_EXPLAINED = list(dict.fromkeys(feature.reason for feature in F if feature.reason))
# The first row averages nothing, and so gives the real score.
_IS_AVERAGED = np.array([[False] * len(F), *([feature.reason == reason for feature in F] for reason in _EXPLAINED)])


class Explainer:
    """For the reader whose candidates the workspace still describes."""

    def __init__(
        self,
        scoper: Scoper,
        weights: RankerWeights,
        scope: Scope,
        work: Workspace,
        count: int,
        preferences: Preferences | None,
    ) -> None:
        self._catalogue, self._model, self._selections = scoper.catalogue, scoper.model, scoper.selections
        self._weights, self._scope, self._work, self._count = weights, scope, work, count
        self._followed = preferences.followed if preferences else ()
        self._average = work.features[:count].mean(axis=0)
        latest = work.profile[0]["latest"][: work.profile[0]["latest_count"]]
        self._reads = latest[~scoper.hidden(latest, scope.now)]  # those that may be quoted

    def reasons(self, rows: Array, is_exploring: bool) -> list[list[Reason]]:
        scope, candidates = self._scope, self._work.marks[rows] - self._work.profile[0]["generation"] - 1
        gains = {signal: (1 - scope.anchor.related) * gain for signal, gain in self._gains(candidates).items()}
        likeness = self._catalogue.tables.vectors[rows] @ self._catalogue.tables.vectors[self._reads].T
        explained = []
        for place, (row, candidate) in enumerate(zip(rows, candidates, strict=True)):
            by_gain = sorted(((round(float(gain[place]), 4), signal) for signal, gain in gains.items()), reverse=True)
            found = (
                self._reason(signal, gain, row, candidate, likeness[place]) for gain, signal in by_gain if gain > 0
            )
            stated = [*self._editorial(row, candidate), *self._follow(row), *self._related(row)]
            reasons = [*stated, *filter(None, found)][:MOST_REASONS]
            if (is_exploring or scope.scorer == Scorer.NETWORK) and explores(self._work.features[candidate]):
                reasons.append(Reason("explore", "Looking for its first readers", 0))
            explained.append(reasons or [Reason("new", "One of the best that are left for you", 0)])
        return explained

    def _gains(self, candidates: Array) -> dict[str, Array]:
        """By reason, what it adds to each item's score."""
        scorer = self._scope.scorer
        if scorer >= Scorer.MOST_READ:
            scores = order_scores(scorer, self._catalogue.tables, self._work.rows[: self._count], self._scope.now)
            return {"new" if scorer == Scorer.NEWEST else "trending": scores[candidates] - scores.mean()}
        if scorer == Scorer.MEMBERSHIP:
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
            case "interest" if self._has_read_in(self._work.cluster_interest, tables.clusters, row):
                keywords = ", ".join(self._model.keywords[tables.clusters[row]][:4])
                return Reason("interest", f"You read about {keywords}", gain)
            case "section" if features[F.RECENT_SECTION_SHARE] > 0 and self._has_read_in(
                self._work.section_interest, tables.listings["section"], row
            ):
                return Reason("section", f"You read {self._catalogue.articles[row].section}", gain)
            case "similar" if (
                likeness.max(initial=0) >= LIKE_COSINE and self._reads[likeness.argmax()] != self._scope.anchor.row
            ):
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
            case "new" if (
                features[F.AGE] <= min(self._average[F.AGE], NEW)
                and tables.listings[row]["fresh"] <= tables.listings[row]["dated"]
            ):
                return Reason("new", "New", gain)
        return None

    def _has_read_in(self, interests: Array, groups: Array, row: int) -> bool:
        """In the article's cluster or section. The page's own article does not make a habit."""
        anchor = self._scope.anchor
        return bool(interests[groups[row]]["count"] > (anchor.related > 0 and groups[anchor.row] == groups[row]))

    def _follow(self, row: int) -> list[Reason]:
        for selector in self._followed:
            if self._selections.of(selector).has(np.array([row]))[0]:
                names = [
                    term if isinstance(term, str) and each.field != "article_id" else _plain_name(each.field)
                    for each in conditions_in(selector, with_negated=False)
                    if isinstance(each, OneOf)
                    for term in terms_of(self._catalogue.articles[row], each.field)
                    if term in each.terms and term not in (None, Truth.FALSE)
                ]
                return [Reason("follow", f"You follow {', '.join(names[:3]) or 'stories like this'}", FOLLOWED)]
        return []

    def _related(self, row: int) -> list[Reason]:
        anchor = self._scope.anchor
        if not anchor.related:
            return []
        (spreads,) = closenesses(self._catalogue.tables, anchor, np.array([row], np.int32))
        article, weight = self._catalogue.articles[anchor.row], round(float(related_gain(anchor.related, spreads)), 4)
        return (
            [Reason("related", f"Related to “{article.title}”", weight, article.article_id)]
            if spreads >= RELATED_SPREADS
            else []
        )

    def _editorial(self, row: int, candidate: int) -> list[Reason]:
        boost = self._scope.boosts[row] if len(self._scope.boosts) else 0
        if boost >= PINNED:
            return [Reason("pinned", "Pinned by an editor", float(self._work.scores[candidate]))]
        return [Reason("boosted", "Boosted by an editor", round(float(boost), 4))] if boost > 0 else []


def _plain_name(field: str) -> str:
    return "this story" if field == "article_id" else field.removeprefix(ATTRIBUTE)
