"""From a model's content half and a log to a model that ranks."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from offline.ranker.appeal import Appeal
from offline.ranker.choices import choices_in
from offline.ranker.descent import STANDARD_ERRORS, FitSchedule, estimated_ndcg, improve
from offline.ranker.examples import Examples, collect_examples
from offline.ranker.log import RememberingModel, recent_events
from offline.ranker.reads import Reads
from offline.settings import TrainSettings
from tidings.engine.jit.kernel import Array
from tidings.engine.ranking.network import Network
from tidings.engine.ranking.signals import FEATURE_NAMES, SIGNALS, F
from tidings.engine.ranking.weights import network_arrays
from tidings.engine.settings import EngineSettings
from tidings.engine.weightings import judged
from tidings.events import Event
from tidings.models import Model
from tidings.models.info import Weighting, WeightingScores

FROM_READS, FROM_IMPRESSIONS = FitSchedule(rate=0.015, recency=1), FitSchedule(rate=0.005, recency=0, ensemble_size=6)
# These decide what gets shown, and say much less about which of the shown articles gets read.
_EXPOSURE = ("trending", "new", "read_next", "fatigue")
_BY_JUDGEMENT = ("desk", "attention")  # clicks say nothing of these
# Over the whole catalogue, having been shown an article goes with its being on the front page. And the network for
# lists may have to order given candidates, whose rivals are nothing like a list's.
_ONLY_FOR_GIVEN = ("fatigue", "rivals")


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
        networks, weightings = fit_networks(examples, without, rng)
    model = replace(model, info=msgspec.structs.replace(model.info, weightings=weightings))
    return model.with_ranker(arrays | {"appeal": appeal.weights} | network_arrays(networks), FEATURE_NAMES)


def fit_networks(
    examples: Examples, without: Collection[str], rng: np.random.Generator
) -> tuple[list[Network], WeightingScores | None]:
    """One for lists from the whole catalogue, and one for given candidates: the same, unless impressions teach it."""
    from_reads, from_impressions = examples.only(~examples.were_shown), examples.only(examples.were_shown)
    # Training does not see the signals that keep their built-in weights, or it would learn to undo them.
    from_reads.features[..., _features_of([*without, *_BY_JUDGEMENT, *_ONLY_FOR_GIVEN])] = 0
    from_impressions.features[..., _features_of([*without, *_BY_JUDGEMENT])] = 0

    networks: dict[Weighting, Network] = {"built-in": _built_in(without), "trending": Network.trending()}
    weightings = None
    if fit := improve(networks["built-in"], from_reads, FROM_READS, rng):
        trials: dict[Weighting, Network] = {"learned": fit.trial, **networks}
        ndcg = {name: estimated_ndcg(each, fit.latest) for name, each in trials.items()}
        weightings = judged(ndcg, "learned" if fit.network else "built-in", STANDARD_ERRORS)
        networks["learned"] = fit.network or fit.trial
    chosen = weightings.chosen if weightings else "built-in"
    for_given = improve(_built_in([*without, *_EXPOSURE]), from_impressions, FROM_IMPRESSIONS, rng)
    fallback = networks["learned" if chosen == "learned" else "built-in"]  # trending says little about given candidates
    return [networks[chosen], (for_given and for_given.network) or fallback], weightings


def weighting_sentence(model: Model) -> str:
    """How training compared its weights."""
    if weightings := model.info.weightings:
        return weightings.sentence()
    return "there are too few reads to compare it with trending, so it ranks with the built-in weights"


def _built_in(without: Collection[str]) -> Network:
    network = Network.built_in()
    network.weights[_features_of(without)] = 0
    return network


def _features_of(signals: Collection[str]) -> Array:
    return np.isin(list(F), [feature for signal in signals for feature in SIGNALS[signal]])
