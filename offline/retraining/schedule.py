"""When the next training is due. It follows from the kept decisions, so every trainer and restart agrees."""

from collections.abc import Sequence
from itertools import takewhile

from offline.retraining.settings import RetrainSettings
from tidings.brokers.settings import Topic
from tidings.engine.settings import HOUR, MINUTE
from tidings.state.articles import count_articles
from tidings.state.control import Control
from tidings.state.decisions import Decision, Sizes

GROWTH = 2
FIRST_RETRY_SECONDS = MINUTE
_FEWEST_INTERACTIONS = 1000  # fewer teach the ranker nothing, however quickly they double


async def measure_site(control: Control) -> Sizes:
    articles, interactions = [await control.broker.offsets(topic) for topic in (Topic.ARTICLES, Topic.INTERACTIONS)]
    return Sizes(sum(articles.ends), sum(interactions.ends), await count_articles(control.store))


def due_at(decisions: Sequence[Decision], sizes: Sizes, settings: RetrainSettings) -> float:
    """In Unix time; 0 is at once."""
    trainers = [decision for decision in decisions if not decision.is_operators]
    interval, due = settings.interval_hours * HOUR, 0.0
    if failures := len(list(takewhile(lambda decision: decision.outcome == "failed", reversed(trainers)))):
        due = trainers[-1].at + min(interval, FIRST_RETRY_SECONDS * 2 ** (failures - 1))
    elif trainers and trainers[-1].outcome == "demoted":
        # If the model before it was demoted too, the same traffic would only give the same again.
        earlier = [each.at for each in trainers if each.outcome == "demoted" and each.model != trainers[-1].model]
        due = earlier[-1] + interval if earlier else 0
    elif trainers and not _has_grown(trainers[-1], sizes):
        due = decisions[-1].at + interval
    return max(due, held_until(decisions, settings))


def held_until(decisions: Sequence[Decision], settings: RetrainSettings) -> float:
    """An operator who has rolled back gets time to find the cause. Activating a model ends the hold."""
    latest = next((decision for decision in reversed(decisions) if decision.is_operators), None)
    return latest.at + settings.hold_hours * HOUR if latest and latest.outcome == "rolled back" else 0.0


def _has_grown(decision: Decision, now: Sizes) -> bool:
    assert decision.training
    then = decision.training.sizes
    return (
        now.article_records >= GROWTH * then.article_records
        or now.catalogue >= GROWTH * max(then.catalogue, decision.training.articles)
        or now.interaction_records >= max(GROWTH * then.interaction_records, _FEWEST_INTERACTIONS)
    )
