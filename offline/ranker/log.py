"""Bounds the work that a log makes: only its end is played, and each text is embedded once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from tidings.events import Article, Event, Request
from tidings.models import Embeddings, Model

MOST_EVENTS = 2_000_000


def recent_events(events: Sequence[Event]) -> list[Event]:
    """The last events, after the earlier articles that they name."""
    start = max(0, len(events) - MOST_EVENTS)
    recent = [event for event in events[start:] if not isinstance(event, Request)]
    named = {event.article_id for event in recent}
    return [*(event for event in events[:start] if isinstance(event, Article) and event.article_id in named), *recent]


@dataclass(frozen=True, eq=False, kw_only=True)
class RememberingModel(Model):
    """Stands in for `source`, and keeps the embeddings that it gets from it."""

    source: Model
    known: dict[str, tuple[Any, ...]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, source: Model) -> Self:
        return cls(id=source.id, cluster_count=source.cluster_count, source=source)

    def embed_articles(self, articles: Sequence[Article]) -> Embeddings:
        """Given vectors cost too little to be worth keeping."""
        if self.source.reads_given_vectors:
            return self.source.embed_articles(articles)
        return super().embed_articles(articles)

    def embed(self, texts: Sequence[str]) -> Embeddings:
        if not texts:
            return Embeddings.blank(0)
        if unknown := [text for text in dict.fromkeys(texts) if text not in self.known]:
            self.known.update(zip(unknown, zip(*self.source.embed(unknown), strict=True), strict=True))
        return Embeddings(*map(np.array, zip(*map(self.known.__getitem__, texts), strict=True)))
