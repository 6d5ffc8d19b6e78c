"""Finds the training settings that recommend best, within a time budget."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence

import msgspec

from offline.evaluation.results import Trial, Tuning
from offline.settings import TrainSettings
from offline.tuning.messages import Finished, Job, Refused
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
    finished = []
    for message in _run_until(deadline, Job.of(events, start, settings)):
        if isinstance(message, Refused):
            raise TidingsError(message.cause)
        finished.append(message)
        on_trial(message.metric, message.trial)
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


def _run_until(deadline: float, job: Job) -> Iterator[Finished | Refused]:
    """A trial spends its time in compiled code, which only the end of its process interrupts."""
    decode = msgspec.json.Decoder(Finished | Refused).decode
    with tempfile.TemporaryFile() as job_file, tempfile.TemporaryFile("w+", errors="replace") as log:
        job_file.write(msgspec.msgpack.encode(job))
        job_file.seek(0)
        command = [sys.executable, "-P", "-m", "offline.tuning.trials"]
        with subprocess.Popen(command, stdin=job_file, stdout=subprocess.PIPE, stderr=log) as child:
            timer = threading.Timer(deadline - time.monotonic(), child.kill)
            timer.start()
            try:
                yield from (decode(line) for line in child.stdout or () if line.endswith(b"\n"))
                child.wait()
            finally:
                timer.cancel()
                child.kill()
        if child.returncode and time.monotonic() < deadline:
            log.seek(0)
            cause = ["", *log.read().splitlines()][-1] or "if memory ran out, narrow the input with --since"
            raise TidingsError(f"the search stopped with status {child.returncode}: {cause}")
