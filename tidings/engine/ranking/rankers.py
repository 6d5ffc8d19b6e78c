"""The ways to order articles. All work over one catalogue and one model's vectors, and each call may choose."""

from collections.abc import Callable
from typing import NamedTuple

from tidings.engine.query import ListPolicy, RankerName
from tidings.engine.ranking.candidates import Scorer
from tidings.engine.ranking.orders import MostRead, Newest, SortOrder
from tidings.engine.settings import EngineSettings
from tidings.models import Model

UNREAD_SHARE = 0.5


class Ranker(NamedTuple):
    scorer: Scorer
    policy: Callable[[EngineSettings], ListPolicy]  # for a call that gives none
    order: SortOrder | None = None  # gives the scores of Scorer.PRESET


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
    "trending": Ranker(Scorer.PRESET, _without_repeats, MostRead()),
    "latest": Ranker(Scorer.PRESET, _without_repeats, Newest()),
    "paper": Ranker(Scorer.MEMBERSHIP, _without_noise),
}
_BY_RECIPE = {"learned": Ranker(Scorer.NETWORK, _varied), "paper": _BY_NAME["paper"]}


def ranker_of(model: Model, name: RankerName | None) -> Ranker:
    return _BY_RECIPE[model.recipe] if name is None or name == "default" else _BY_NAME[name]
