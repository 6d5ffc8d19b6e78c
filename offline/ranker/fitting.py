"""From a model's content half and a log to a model that ranks."""

from collections.abc import Collection, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from offline.ranker.examples import collect_examples
from offline.ranker.network import fit_network
from offline.ranker.reads import Reads
from offline.settings import TrainSettings
from tidings.engine.ranking.ranker import Ranker
from tidings.engine.ranking.signals import SIGNALS, F
from tidings.events import Event
from tidings.models import Model


def fit_ranker(model: Model, events: Sequence[Event], settings: TrainSettings, without: Collection[str] = ()) -> Model:
    """Fit on events in time order. The ranker is blind to the signals in `without`, which are keys of `SIGNALS`."""
    if settings.recipe == "paper":
        return model.with_ranker({"rarity": Reads.of(model, events).rarity()} if settings.rarity else {})
    rng = np.random.default_rng(settings.seed)
    is_used = ~np.isin(list(F), [feature for signal in without for feature in SIGNALS[signal]])
    with threadpool_limits(1):
        arrays = {"lifespans": Reads.of(model, events).lifespans()}
        model = model.with_ranker(arrays)
        examples = collect_examples(model, events, rng)
        return model.with_ranker(arrays | fit_network(examples, Ranker.of(model).linear, is_used, rng))
