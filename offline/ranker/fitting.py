"""From a model's content half and a log to a model that ranks."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from offline.ranker.appeal import Appeal
from offline.ranker.choices import choices_in
from offline.ranker.descent import improve
from offline.ranker.examples import collect_examples
from offline.ranker.log import RememberingModel, recent_events
from offline.ranker.reads import Reads
from offline.settings import TrainSettings
from tidings.engine.ranking.network import Network
from tidings.engine.ranking.ranker import network_arrays
from tidings.engine.ranking.signals import SIGNALS, F
from tidings.events import Event
from tidings.models import Model


def fit_ranker(model: Model, events: Sequence[Event], settings: TrainSettings, without: Collection[str] = ()) -> Model:
    """Fit on events in time order. The ranker is blind to the signals in `without`, which are keys of `SIGNALS`."""
    rng, events, remembering = np.random.default_rng(settings.seed), recent_events(events), RememberingModel.of(model)
    if settings.recipe == "paper":
        return model.with_ranker({"rarity": Reads.of(remembering, events).rarity()} if settings.rarity else {})

    is_hidden = np.isin(list(F), [feature for signal in without for feature in SIGNALS[signal]])
    built_in = Network.built_in()
    built_in.weights[is_hidden] = 0
    with threadpool_limits(1):  # threads sum in no fixed order
        reads = Reads.of(remembering, events)
        arrays, appeal = {"lifespans": reads.lifespans()}, Appeal.of(reads)
        playing = replace(remembering, ranker=arrays)
        examples = collect_examples(playing, events, choices_in(events, rng), appeal, rng)
        examples.features[..., is_hidden] = 0
        from_reads, from_impressions = examples.only(~examples.were_shown), examples.only(examples.were_shown)
        for_lists = improve(built_in, from_reads, rng) or built_in
        for_given = improve(built_in, from_impressions, rng) or for_lists
    return model.with_ranker(arrays | {"appeal": appeal.weights} | network_arrays([for_lists, for_given]))
