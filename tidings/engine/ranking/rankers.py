"""The ways to order articles. All work over one catalogue and one model's vectors, and each call may choose."""

from collections.abc import Callable
from typing import NamedTuple

from tidings.engine.query import ListPolicy
from tidings.engine.ranking.scope import Scorer
from tidings.engine.settings import EngineSettings
from tidings.models import Model
from tidings.placements import RankerName

UNREAD_SHARE = 0.5
RELATED = 0.5


class Ranker(NamedTuple):
    scorer: Scorer
    policy: Callable[[EngineSettings], ListPolicy]  # for a call that gives none
    related: float  # likewise, for a list on an article's page

    @property
    def is_order(self) -> bool:
        return self.scorer >= Scorer.MOST_READ


def _varied(settings: EngineSettings) -> ListPolicy:
    return ListPolicy(
        distinct_stories=settings.distinct_stories,
        cluster_share=settings.cluster_share,
        explore_share=settings.explore_share,
        unread_share=max(UNREAD_SHARE, settings.explore_share),
    )


def _without_repeats(settings: EngineSettings) -> ListPolicy:
    return ListPolicy(distinct_stories=settings.distinct_stories)


def _without_noise(_: EngineSettings) -> ListPolicy:
    return ListPolicy(skip_noise=True)


_BY_NAME = {
    "trending": Ranker(Scorer.MOST_READ, _without_repeats, 0),
    "latest": Ranker(Scorer.NEWEST, _without_repeats, 0),
    "paper": Ranker(Scorer.MEMBERSHIP, _without_noise, RELATED),
}
_BY_RECIPE = {"learned": Ranker(Scorer.NETWORK, _varied, RELATED), "paper": _BY_NAME["paper"]}


def ranker_of(model: Model, name: RankerName | None) -> Ranker:
    return _BY_RECIPE[model.recipe] if name is None or name == "default" else _BY_NAME[name]
