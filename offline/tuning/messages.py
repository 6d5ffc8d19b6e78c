"""What passes between the search and the process that runs its trials."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from offline.evaluation.results import Trial
from offline.settings import TrainSettings
from offline.tuning.settings import TuneSettings
from tidings.events import Article, Event, Interaction, Request

MAX_INTERACTIONS = 200_000


class SearchJob(Struct):
    start: TrainSettings
    settings: TuneSettings
    articles: list[Article]
    interactions: list[Interaction]
    is_article: bytes
    """For each event, in order."""

    @classmethod
    def of(cls, events: Sequence[Event], start: TrainSettings, settings: TuneSettings) -> Self:
        """Takes the latest events and the articles that they name, so that a trial's cost is bounded."""
        positions = [position for position, event in enumerate(events) if isinstance(event, Interaction)]
        first = positions[-MAX_INTERACTIONS] if len(positions) > MAX_INTERACTIONS else 0
        kept = [event for event in events[first:] if not isinstance(event, Request)]
        named = {event.article_id for event in kept}
        kept[:0] = [event for event in events[:first] if isinstance(event, Article) and event.article_id in named]
        return cls(
            start,
            settings,
            [event for event in kept if isinstance(event, Article)],
            [event for event in kept if isinstance(event, Interaction)],
            bytes(isinstance(event, Article) for event in kept),
        )

    def events(self) -> list[Event]:
        articles, interactions = iter(self.articles), iter(self.interactions)
        return [next(articles) if is_article else next(interactions) for is_article in self.is_article]


class TrialFinished(Struct, tag=True):
    metric: str
    requests: int
    trial: Trial


class SearchRefused(Struct, tag=True):
    cause: str
