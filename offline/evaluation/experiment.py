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

ProtocolName = Literal["paper", "replay", "impressions"]
Lists = list[list[str]]


class TooLittleDataError(TidingsError):
    """The log cannot support a protocol."""


@dataclass(frozen=True)
class Question:
    position: int
    """It is asked just before this event of the timeline."""
    request: Request
    wanted: frozenset[str]


@dataclass(frozen=True, kw_only=True)
class Experiment:
    protocol: ProtocolName
    description: str
    training: Sequence[Event]
    timeline: Timeline
    questions: Sequence[Question]
    """In order of position."""
    metrics: Mapping[str, Metric]
    """The first is the headline."""
    slices: Mapping[str, Array] = field(default_factory=dict)
    """Masks over the questions, for which the headline is also given apart."""

    @cached_property
    def headline(self) -> str:
        return next(iter(self.metrics))

    @cached_property
    def user_ids(self) -> list[str]:
        return [question.request.user_id for question in self.questions]

    def lists_of(self, model: Model, settings: EngineSettings) -> Lists:
        """The live engine's answers, each from the events before it alone."""
        playback = Playback(Engine(model, settings))
        requests = progress("Asking", "requests", playback.requests(self._stream()), len(self.questions))
        return [[item.article_id for item in playback.answer(request).items] for request in requests]

    def hits(self, lists: Lists) -> Hits:
        return Hits.find(lists, [question.wanted for question in self.questions])

    def quality(self, model: Model, settings: EngineSettings) -> Array:
        """The headline metric for each question."""
        return self.metrics[self.headline](self.hits(self.lists_of(model, settings)))

    def _stream(self) -> Iterator[Event]:
        start = 0
        for question in self.questions:
            yield from self.timeline.events[start : question.position]
            yield question.request
            start = question.position
