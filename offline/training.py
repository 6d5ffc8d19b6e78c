"""From a log of events to a model."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from offline.content import fit_content
from offline.ranker import fit_ranker
from offline.settings import TrainSettings
from offline.untitled import with_implied_articles
from tidings.engine.identities import under_accounts
from tidings.engine.settings import EngineSettings
from tidings.events import NOT_READS, Article, Event, Interaction
from tidings.models import Model
from tidings.updates import whole_articles


def train(events: Sequence[Event], settings: TrainSettings, engine_settings: EngineSettings | None = None) -> Model:
    """Fit a model on events in time order. Give the engine settings that it will serve under, if not the defaults."""
    events = with_implied_articles(under_accounts(events))
    interactions = [event for event in events if isinstance(event, Interaction)]
    model = fit_content(current_articles(events), _without_labels(interactions), settings)
    return fit_ranker(model, events, settings, engine_settings)


def _without_labels(interactions: list[Interaction]) -> list[Interaction]:
    """Hide the outcomes of impressions, up to half of all reads: vectors fitted on them would fool the ranker."""
    shown = {event.request_id for event in interactions if event.kind == "impression"} - {None}
    reads = [position for position, event in enumerate(interactions) if event.kind not in NOT_READS]
    hidden = interactions.copy()
    for position in reads[len(reads) // 2 :]:
        if interactions[position].request_id in shown:
            hidden[position] = replace(interactions[position], kind="impression")
    return hidden


def current_articles(events: Iterable[Event]) -> list[Article]:
    """Each article as its updates leave it, without those that are withdrawn or have nothing to embed."""
    return [each for each in whole_articles(events).values() if (each.text or each.embedding) and not each.withdrawn]
