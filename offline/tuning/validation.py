"""The experiment on which trials are judged, made from the events that tuning is given."""

from collections.abc import Sequence
from contextlib import suppress

from offline.evaluation.experiment import Experiment, TooLittleDataError
from offline.evaluation.protocols.impressions import impressions
from offline.evaluation.protocols.paper import paper
from offline.evaluation.protocols.replay import replay
from offline.evaluation.protocols.splits import VALIDATION_HALF, time_cut
from offline.evaluation.settings import EvaluateSettings
from offline.evaluation.timeline import Timeline
from offline.settings import TrainSettings
from tidings.events import Event

MAX_REQUESTS = 4000
_ENOUGH_REQUESTS = 100
_LIST_SHAPES = ((10, 67), (3, 20))  # 30 of 230 in proportion, for the fewer reads that validation has


def validation(events: Sequence[Event], settings: TrainSettings) -> Experiment:
    """The protocol that the recipe is meant for; a replay where the log is too thin for that."""
    timeline, seed = Timeline(events), settings.seed
    for own, others in _LIST_SHAPES if settings.recipe == "paper" else ():
        shape = EvaluateSettings(own_articles=own, other_articles=others, max_requests=MAX_REQUESTS)
        with suppress(TooLittleDataError):
            if len((experiment := paper(timeline, shape, seed, VALIDATION_HALF)).queries) >= _ENOUGH_REQUESTS:
                return experiment
    with suppress(TooLittleDataError):
        if (
            len((experiment := impressions(timeline, time_cut(timeline), MAX_REQUESTS, seed)).queries)
            >= _ENOUGH_REQUESTS
        ):
            return experiment
    try:
        return replay(timeline, time_cut(timeline), MAX_REQUESTS, seed)
    except TooLittleDataError:
        raise TooLittleDataError("there are too few reads to judge settings by; add interactions, with times") from None
