"""Finds the training settings that recommend best, within a time budget."""

import time
from collections.abc import Callable, Sequence

import msgspec

from offline.child_process import ChildFailedError, ChildTimeoutError, run_child
from offline.evaluation.results import Trial, Tuning
from offline.settings import TrainSettings
from offline.tuning.messages import SearchJob, SearchRefused, TrialFinished
from offline.tuning.settings import TuneSettings
from offline.tuning.space import kept_settings
from tidings.errors import TidingsError
from tidings.events import Event, time_of


def tune(
    events: Sequence[Event],
    start: TrainSettings,
    settings: TuneSettings,
    on_trial: Callable[[str, Trial], None] = lambda metric, trial: None,
) -> Tuning:
    """Search from `start`, on events in time order. Any of them may serve for validation, so pass no test data."""
    deadline = time.monotonic() + settings.tune_seconds
    kept_settings(settings.tune_keep)
    finished = _run_trials_until(deadline, SearchJob.of(events, start, settings), on_trial)
    if not finished:
        raise TidingsError(f"no trial finished within {settings.tune_seconds:g} s; raise --tune-seconds")
    trials = [message.trial for message in finished]
    if all(trial.failure for trial in trials):
        raise TidingsError(f"every trial failed, the first because {trials[0].failure}")
    return Tuning(
        metric=finished[0].metric,
        requests=finished[0].requests,
        seen_until=next(filter(None, map(time_of, reversed(events))), 0),
        best=best_trial(trials).settings,
        trials=trials,
    )


def best_trial(trials: Sequence[Trial]) -> Trial:
    """The first stays unless another is clearly ahead of it: among many near ties, the highest is mostly luck."""
    first, *others = (trial for trial in trials if not trial.failure)
    ahead = (trial for trial in others if trial.lead and trial.lead.low > 0)
    return max(ahead, key=lambda trial: trial.quality or 0, default=first)


def _run_trials_until(deadline: float, job: SearchJob, on_trial: Callable[[str, Trial], None]) -> list[TrialFinished]:
    """A trial spends its time in compiled code, which only the end of its process interrupts."""
    decode = msgspec.json.Decoder(TrialFinished | SearchRefused).decode
    finished = []
    try:
        with run_child(
            "offline.tuning.trials", job, decode, name="the search", deadline=deadline, quiet=True
        ) as messages:
            for message in messages:
                if isinstance(message, SearchRefused):
                    raise TidingsError(message.cause)
                finished.append(message)
                on_trial(message.metric, message.trial)
    except ChildTimeoutError:
        pass  # the budget is spent, and the trials that finished count
    except ChildFailedError as error:
        raise TidingsError(f"{error}; narrow the input with --since" if error.was_killed else str(error)) from None
    return finished
