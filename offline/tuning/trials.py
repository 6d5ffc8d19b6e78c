"""Runs trials in a process of its own, and reports each to the search as it finishes."""

import time
from collections.abc import Collection, Iterator
from typing import Any, get_args

import numpy as np
import optuna
from msgspec.structs import asdict, replace

from offline.child_process import serve_parent
from offline.content.corpus import sample
from offline.evaluation.clustering import SAMPLE, clustering_scores
from offline.evaluation.experiment import Experiment
from offline.evaluation.intervals import Bootstrap
from offline.evaluation.results import Trial
from offline.evaluation.study import PAPER_ENCODERS
from offline.settings import EncoderName, TrainSettings
from offline.training import current_articles, train
from offline.tuning.messages import SearchJob, SearchRefused, TrialFinished
from offline.tuning.space import BY_CLUSTERER, RANGES, kept_settings
from offline.tuning.validation import validation
from tidings.engine.jit.kernel import Array
from tidings.engine.settings import EngineSettings
from tidings.errors import TidingsError

_RANDOM_TRIALS = 6
_WORST = -1.0


def run_trials(job: SearchJob) -> Iterator[TrialFinished]:
    """The settings as given come first, so the best is never worse than they are."""
    if not current_articles(events := job.events()):
        raise TidingsError(
            "the articles have no text, so there is no encoder or clusterer to tune; run `tidings train`"
        )
    experiment, kept = validation(events, job.start), kept_settings(job.settings.tune_keep)
    runner = _TrialRunner(experiment, job.start.seed)
    trial = runner.run(job.start)
    start = trial.settings
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=start.seed, n_startup_trials=_RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    if not trial.failure:
        study.enqueue_trial({name: value for name, value in asdict(start).items() if value})  # 0 means automatic
    tried = {start: trial}
    yield TrialFinished(experiment.headline, len(experiment.queries), trial)
    for _ in range(job.settings.tune_trials * 2):  # a bound, since a small space keeps repeating itself
        if len(tried) == job.settings.tune_trials:
            return
        suggestion = study.ask()
        settings = _suggest(suggestion, start, kept)
        if settings not in tried:
            tried[settings] = runner.run(settings)
            yield TrialFinished(experiment.headline, len(experiment.queries), tried[settings])
        quality = tried[settings].quality
        study.tell(suggestion, _WORST if quality is None else quality)


def _suggest(suggestion: optuna.Trial, start: TrainSettings, kept: Collection[str]) -> TrainSettings:
    encoders = PAPER_ENCODERS if start.recipe == "paper" else get_args(EncoderName)
    values: dict[str, Any] = asdict(start)
    for name, choices in {"encoder": {*encoders, start.encoder} - {"auto"}, "clusterer": set(BY_CLUSTERER)}.items():
        if name not in kept:
            values[name] = suggestion.suggest_categorical(name, sorted(choices))
    for name in ("topic_count", *BY_CLUSTERER[values["clusterer"]]):
        if name not in kept:
            low, *_, high = sorted(filter(None, [*RANGES[name], values[name]]))
            if isinstance(values[name], int):
                values[name] = suggestion.suggest_int(name, int(low), int(high), log=True)
            else:
                values[name] = suggestion.suggest_float(name, low, high, log=True)
    return TrainSettings(**values)


class _TrialRunner:
    def __init__(self, experiment: Experiment, seed: int) -> None:
        self._experiment, self._bootstrap = experiment, Bootstrap(experiment.user_ids, seed)
        self._articles = sample(current_articles(experiment.training), SAMPLE, np.random.default_rng(seed))
        self._first: Array | None = None

    def run(self, settings: TrainSettings) -> Trial:
        """Its settings name the encoder and the k-means count that training chose, if they were left open."""
        started = time.monotonic()
        try:
            model = train(self._experiment.training, settings)
            quality = self._experiment.quality(model, EngineSettings())
        except TidingsError as error:
            return Trial(settings=settings, seconds=time.monotonic() - started, failure=str(error))
        if self._first is None:
            self._first = quality
        if settings.clusterer == "kmeans" and not settings.cluster_count:
            settings = replace(settings, cluster_count=model.cluster_count)
        assert model.embedder
        points, clusters = model.embedder.points(self._articles), model.embed_articles(self._articles).clusters
        return Trial(
            settings=replace(settings, encoder=model.info.encoder),
            quality=float(quality.mean()),
            lead=self._bootstrap.estimate(quality - self._first),
            scores=clustering_scores(points, clusters, model.cluster_count),
            seconds=time.monotonic() - started,
        )


def _work(job: SearchJob) -> Iterator[TrialFinished | SearchRefused]:
    try:
        yield from run_trials(job)
    except TidingsError as refusal:
        yield SearchRefused(str(refusal))


if __name__ == "__main__":
    serve_parent(SearchJob, _work)
