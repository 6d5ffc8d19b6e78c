"""From a log of events to a model."""

from collections.abc import Iterable, Sequence

from offline.content import fit_content
from offline.ranker import fit_ranker
from offline.settings import TrainSettings
from tidings.events import Article, Event, Interaction
from tidings.models import Model


def train(events: Sequence[Event], settings: TrainSettings) -> Model:
    """Fit a model on events in time order."""
    interactions = [event for event in events if isinstance(event, Interaction)]
    model = fit_content(current_articles(events), interactions, settings)
    return fit_ranker(model, events, settings)


def current_articles(events: Iterable[Event]) -> list[Article]:
    """Each article as its updates leave it, without those that are withdrawn or have no text."""
    articles: dict[str, Article] = {}
    for event in events:
        if isinstance(event, Article):
            earlier = articles.get(event.article_id)
            articles[event.article_id] = earlier.updated(event) if earlier else event
    return [article for article in articles.values() if article.text and not article.withdrawn]
