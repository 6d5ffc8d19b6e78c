"""What every protocol produces, and how a model is put through it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from offline.content.progress import progress
from offline.evaluation.metrics import Hits, Metric
from offline.evaluation.timeline import Timeline
from tidings.engine.engine import Engine
from tidings.engine.jit.kernel import Array
from tidings.engine.playback import Playback
from tidings.engine.settings import EngineSettings
from tidings.errors import TidingsError
from tidings.events import Event, Request
from tidings.models import Model
from tidings.models.info import Weighting

ProtocolName = Literal["paper", "replay", "sessions", "impressions"]
Lists = list[list[str]]


class TooLittleDataError(TidingsError):
    """The log cannot support a protocol."""


@dataclass(frozen=True)
class EvaluationQuery:
    """A request for a list, with the articles that count as hits in it."""

    position: int
    """The request is made just before this event of the timeline."""
    request: Request
    relevant: frozenset[str]


@dataclass(frozen=True, kw_only=True)
class Experiment:
    protocol: ProtocolName
    description: str
    training: Sequence[Event]
    timeline: Timeline
    queries: Sequence[EvaluationQuery]
    """In order of position."""
    metrics: Mapping[str, Metric]
    """The first is the headline metric, by which models are compared."""
    slices: Mapping[str, Array] = field(default_factory=dict)
    """Masks over the queries, for which the headline is also given apart."""

    @cached_property
    def headline(self) -> str:
        return next(iter(self.metrics))

    @cached_property
    def user_ids(self) -> list[str]:
        return [query.request.user_id for query in self.queries]

    def lists_of(self, model: Model, settings: EngineSettings) -> Lists:
        return self._lists_by_weighting(model, settings, ["learned"])["learned"]

    def quality_by_weighting(
        self, model: Model, settings: EngineSettings, weightings: Sequence[Weighting]
    ) -> dict[Weighting, Array]:
        by_weighting = self._lists_by_weighting(model, settings, weightings).items()
        return {name: self.metrics[self.headline](self.hits(lists)) for name, lists in by_weighting}

    def hits(self, lists: Lists) -> Hits:
        return Hits.find(lists, [query.relevant for query in self.queries])

    def quality(self, model: Model, settings: EngineSettings) -> Array:
        """The headline metric for each query."""
        return self.metrics[self.headline](self.hits(self.lists_of(model, settings)))

    def _lists_by_weighting(
        self, model: Model, settings: EngineSettings, weightings: Sequence[Weighting]
    ) -> dict[Weighting, Lists]:
        """The live engine's answers, each from the events before it alone."""
        playback, lists = Playback(Engine(model, settings)), {name: Lists() for name in weightings}
        for request in progress("Asking", "requests", playback.requests(self._stream()), len(self.queries)):
            for name, answers in lists.items():
                answers.append([item.article_id for item in playback.answer(request, name).items])
        return lists

    def _stream(self) -> Iterator[Event]:
        start = 0
        for query in self.queries:
            yield from self.timeline.events[start : query.position]
            yield query.request
            start = query.position
