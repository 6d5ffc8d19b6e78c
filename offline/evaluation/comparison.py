"""Weighs trained models against each other on the same reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from offline.evaluation.intervals import Bootstrap, Estimate
from offline.evaluation.protocols.replay import replay
from offline.evaluation.timeline import Timeline
from tidings.engine.jit.kernel import Array
from tidings.engine.settings import EngineSettings
from tidings.events import Event
from tidings.models import Model


@dataclass(frozen=True)
class Comparison:
    ndcg: Array
    """nDCG@10, [models, requests]."""
    bootstrap: Bootstrap

    @property
    def requests(self) -> int:
        return int(self.ndcg.shape[1])

    def score(self, model: int) -> Estimate:
        return self.bootstrap.estimate(self.ndcg[model])

    def difference(self, model: int, other: int) -> Estimate:
        """By how much the first is better, with a paired 95% interval."""
        return self.bootstrap.estimate(self.ndcg[model] - self.ndcg[other])


def compare_models(
    events: Sequence[Event],
    cut: float,
    models: Sequence[Model],
    settings: EngineSettings,
    max_requests: int = 2000,
    seed: int = 0,
) -> Comparison:
    """Play events, in time order, through each model, and ask for a list just before reads from `cut` on.

    The caller sees to it that no model was trained past `cut`. Raises `TooLittleDataError` if there is no such read.
    """
    experiment = replay(Timeline(events), cut, max_requests, seed)
    scores = np.array([experiment.quality(model, settings) for model in models])
    return Comparison(scores, Bootstrap(experiment.user_ids, seed))
