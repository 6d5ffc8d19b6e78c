"""From a model's content half and a log to a model that ranks."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from offline.ranker.appeal import Appeal
from offline.ranker.choices import choices_in
from offline.ranker.descent import FitSchedule, improve
from offline.ranker.examples import Examples, collect_examples
from offline.ranker.log import RememberingModel, recent_events
from offline.ranker.reads import Reads
from offline.settings import TrainSettings
from tidings.engine.jit.kernel import Array
from tidings.engine.ranking.network import Network
from tidings.engine.ranking.signals import FEATURE_NAMES, SIGNALS, F
from tidings.engine.ranking.weights import network_arrays
from tidings.engine.settings import EngineSettings
from tidings.events import Event
from tidings.models import Model

FROM_READS, FROM_IMPRESSIONS = FitSchedule(rate=0.015, recency=1), FitSchedule(rate=0.005, recency=0, ensemble_size=6)
# These decide what gets shown, and say much less about which of the shown articles gets read.
_EXPOSURE = ("trending", "new", "read_next", "fatigue")
# Clicks say nothing of these. Over the whole catalogue they say nothing of fatigue either, since having been shown an
# article goes with its being on the front page.
_BY_JUDGEMENT = ("desk", "attention")


def fit_ranker(
    model: Model,
    events: Sequence[Event],
    settings: TrainSettings,
    engine_settings: EngineSettings | None = None,
    *,
    without: Collection[str] = (),
) -> Model:
    """Fit on events in time order. The ranker is blind to the signals in `without`, which are keys of `SIGNALS`."""
    rng, events, remembering = np.random.default_rng(settings.seed), recent_events(events), RememberingModel.of(model)
    reads = Reads.of(remembering, events)
    arrays = {"rarity": reads.rarity()} if settings.rarity else {}  # every model can serve the paper's ranker
    if settings.recipe == "paper":
        return model.with_ranker(arrays)

    with threadpool_limits(1):  # threads sum in no fixed order
        arrays["lifespans"], appeal = reads.lifespans(), Appeal.of(reads)
        playing, choices = replace(remembering, ranker=arrays), choices_in(events, rng)
        examples = collect_examples(playing, events, choices, appeal, engine_settings or EngineSettings(), rng)
        networks = fit_networks(examples, without, rng)
    return model.with_ranker(arrays | {"appeal": appeal.weights} | network_arrays(networks), FEATURE_NAMES)


def fit_networks(examples: Examples, without: Collection[str], rng: np.random.Generator) -> list[Network]:
    """One for lists from the whole catalogue, and one for given candidates: the same, unless impressions teach it."""
    from_reads, from_impressions = examples.only(~examples.were_shown), examples.only(examples.were_shown)
    for_lists = _fitted(from_reads, FROM_READS, without, (*_BY_JUDGEMENT, "fatigue"), (), rng) or _built_in(without)
    return [for_lists, _fitted(from_impressions, FROM_IMPRESSIONS, without, _BY_JUDGEMENT, _EXPOSURE, rng) or for_lists]


def _fitted(
    examples: Examples,
    schedule: FitSchedule,
    without: Collection[str],
    fixed: Collection[str],
    from_zero: Collection[str],
    rng: np.random.Generator,
) -> Network | None:
    """`fixed` signals keep their built-in weights. Training does not see them, or it would learn to undo them."""
    examples.features[..., _features_of([*without, *fixed])] = 0
    if "fatigue" in fixed:
        examples.features[..., F.MEAN_TIMES_SHOWN] = 0
    return improve(_built_in([*without, *from_zero]), examples, schedule, rng)


def _built_in(without: Collection[str]) -> Network:
    network = Network.built_in()
    network.weights[_features_of(without)] = 0
    return network


def _features_of(signals: Collection[str]) -> Array:
    return np.isin(list(F), [feature for signal in signals for feature in SIGNALS[signal]])
