"""One run of `tidings evaluate`: every model through every protocol that the log supports."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from dataclasses import replace as replace_fields
from functools import cache
from itertools import groupby, product
from typing import get_args

from msgspec.structs import replace

from offline.evaluation.experiment import Experiment, Lists, ProtocolName, TooLittleDataError
from offline.evaluation.model_names import featured, without_paths
from offline.evaluation.protocols.impressions import impressions
from offline.evaluation.protocols.paper import SPAN, paper
from offline.evaluation.protocols.replay import replay
from offline.evaluation.protocols.sessions import sessions
from offline.evaluation.protocols.splits import date, time_cut
from offline.evaluation.results import LogSize, ModelSummary, ProtocolResult, Report, Tuning
from offline.evaluation.settings import EvaluateSettings, chosen
from offline.evaluation.summaries import MAPPED_ARTICLES, ArticleSample
from offline.evaluation.tables import tabulate
from offline.evaluation.timeline import Timeline
from offline.settings import EncoderName, TrainSettings
from offline.training import current_articles, train
from offline.untitled import with_implied_articles
from tidings.engine.identities import under_accounts
from tidings.engine.settings import DAY, EngineSettings
from tidings.errors import TidingsError
from tidings.events import Event
from tidings.models import Model

CLUSTERERS = ("kmeans", "hdbscan")
PAPER_ENCODERS = ("lda", "topicvec")
FEW_REQUESTS = 100
SMALLEST_SLICE = 30


def recipes_to_compare(names: str, training: TrainSettings, has_models: bool) -> dict[str, TrainSettings]:
    """What `--compare` names; failing that, the one pair that the settings choose, or the default five."""
    recipes = {"learned": replace(training, recipe="learned")} | {
        f"{encoder}+{clusterer}": replace(training, recipe="paper", encoder=encoder, clusterer=clusterer)
        for encoder, clusterer in product(get_args(EncoderName), CLUSTERERS)
    }
    wanted = chosen(names, recipes, "--compare")
    if not wanted and not has_models:
        wanted = [f"{encoder}+{clusterer}" for encoder, clusterer in product(PAPER_ENCODERS, CLUSTERERS)]
        if training.recipe == "learned":
            wanted.insert(0, "learned")
        elif training.encoder != "auto":
            wanted = [f"{training.encoder}+{training.clusterer}"]
    return {name: recipes[name] for name in wanted}


@dataclass
class Study:
    recipes: Mapping[str, TrainSettings]
    """Trained here, on each protocol's own training data."""
    trained: Mapping[str, Model] = field(default_factory=dict)
    settings: EvaluateSettings = field(default_factory=EvaluateSettings)
    engine: EngineSettings = field(default_factory=EngineSettings)
    tuning: Tuning | None = None
    seed: int = 0
    on_step: Callable[[str], None] = lambda step: None

    def __post_init__(self) -> None:
        self._protocols = chosen(self.settings.protocols, get_args(ProtocolName), "--protocols")
        self.trained = dict(zip(without_paths(list(self.trained)), self.trained.values(), strict=True))
        self._notes: list[str] = []
        self._first_failure = ""

    def run(self, events: Sequence[Event], source: str = "") -> Report:
        timeline, self._notes = Timeline(with_implied_articles(under_accounts(events))), []
        articles, experiments = current_articles(timeline.events), self._experiments(timeline)
        if not articles and not experiments:
            raise TidingsError("the input has no articles with text, and too few reads to test on; add either")
        sample, tables = ArticleSample(articles, self.seed), []
        shown: dict[str, tuple[Model, str | None]] = {}
        for splits_by_article, alike in groupby(experiments, lambda each: each.protocol == "paper"):
            group = list(alike)  # the protocols in time order share their cut, and so their models
            models = self._train(group[0].training, f" for the {group[0].protocol} protocol")
            models |= self._trained_before(timeline) if splits_by_article else self.trained
            tables += [self._measure(experiment, models) for experiment in group if models]
            # Those in time order come last and win: the report opens with their scores.
            shown |= {name: (model, group[0].protocol) for name, model in models.items()}
        unmeasured = {} if experiments else self._train(timeline.events, "")
        shown |= {name: (model, None) for name, model in {**unmeasured, **self.trained}.items() if name not in shown}
        summaries = self._summarise(sample, shown)
        if not summaries and not tables:
            raise TidingsError(f"no model could be trained: {self._first_failure}")
        return Report(
            source=source,
            log=LogSize(
                articles=len(timeline.articles),
                reads=len(timeline.reads),
                start=float(timeline.times[0]),
                end=float(timeline.times[-1]),
            ),
            featured=featured(list(self.trained), [name for name in self.recipes if name in shown]),
            notes=self._notes,
            tables=tables,
            sampled_articles=len(sample.headlines),
            headlines=sample.headlines[:MAPPED_ARTICLES],
            labels=sample.labels[:MAPPED_ARTICLES],
            models=summaries,
            tuning=self.tuning,
        )

    def _experiments(self, timeline: Timeline) -> list[Experiment]:
        if not len(timeline.reads):
            self._notes.append("The input has no reads, so there is no ranking to measure: only topics and clusters.")
            return []
        protocols = self._protocols or ["paper", "replay", *(["impressions"] if len(timeline.impressions) else [])]
        cut, most = cache(lambda: self._cut(timeline)), self.settings.max_requests
        builders = {
            "paper": lambda: paper(timeline, self.settings, self.seed),
            "replay": lambda: replay(timeline, cut(), most, self.seed),
            "sessions": lambda: sessions(timeline, cut(), most, self.seed),
            "impressions": lambda: impressions(timeline, cut(), most, self.seed),
        }
        experiments = []
        for protocol in filter(protocols.__contains__, builders):
            try:
                experiments.append(builders[protocol]())
            except TooLittleDataError as error:
                self._notes.append(f"The {protocol} protocol was left out: {error}.")
        return experiments

    def _cut(self, timeline: Timeline) -> float:
        """Where the test period starts: after all that any model has seen."""
        cut = time_cut(timeline)
        if self.tuning and self.tuning.seen_until >= cut:
            self._notes.append("The tuning saw part of this test period, so results with its settings may flatter.")
        for name, model in self.trained.items():
            if (seen_until := _seen_until(model)) >= timeline.reads["at"].max():
                raise TidingsError(
                    f"{name} was trained on events up to {date(seen_until)}, which leaves no later read to test it "
                    "on; add newer events, or leave out --model to train on the earlier part of this log"
                )
            if seen_until >= cut:
                cut = math.nextafter(seen_until, math.inf)
                self._notes.append(f"The test period starts late, after {date(cut)}: {name} was trained up to then.")
        return cut

    def _trained_before(self, timeline: Timeline) -> dict[str, Model]:
        """The trained models that cannot have seen any part of this log."""
        earlier = {name: model for name, model in self.trained.items() if _seen_until(model) < timeline.times[0]}
        self._notes += [
            f"{name} is left out of the paper protocol: it may have been trained on the held-out articles."
            for name in self.trained
            if name not in earlier
        ]
        return earlier

    def _train(self, events: Sequence[Event], purpose: str) -> dict[str, Model]:
        models = {}
        for name, recipe in self.recipes.items():
            self.on_step(f"Training {name}{purpose}")
            try:
                models[name] = train(events, recipe, self.engine)
            except TidingsError as error:
                self._notes.append(f"{name} could not be trained{purpose}: {error}.")
                self._first_failure = self._first_failure or str(error)
        return models

    def _measure(self, experiment: Experiment, models: Mapping[str, Model]) -> ProtocolResult:
        engine = self.engine
        if experiment.protocol == "paper":
            engine = replace(engine, retention_days=max(engine.retention_days, 2 * SPAN / DAY))
        lists: dict[str, Lists] = {}
        for name, model in models.items():
            self.on_step(f"Asking {name} for {len(experiment.queries):,} lists")
            lists[name] = experiment.lists_of(model, engine)
        if (count := len(experiment.queries)) < FEW_REQUESTS:
            self._notes.append(f"The {experiment.protocol} protocol has only {count} requests: mind the intervals.")
        sizes = {name: int(mask.sum()) for name, mask in experiment.slices.items()}
        small = {name: size for name, size in sizes.items() if size < SMALLEST_SLICE}
        slices = {name: mask for name, mask in experiment.slices.items() if name not in small}
        return replace(tabulate(replace_fields(experiment, slices=slices), lists, self.seed), small_slices=small)

    def _summarise(self, sample: ArticleSample, shown: Mapping[str, tuple[Model, str | None]]) -> list[ModelSummary]:
        summaries = []
        for name, (model, protocol) in shown.items():
            if model.embedder and sample.headlines:
                self.on_step(f"Mapping the articles by {name}")
                summaries.append(replace(sample.summarise(name, model), protocol=protocol))
        return summaries


def _seen_until(model: Model) -> float:
    return model.info.trained_until or 0
