"""An attempt at retraining, as the trainer sees it: a process whose end gives all of its memory back."""

import asyncio
import time

import msgspec
from msgspec import Struct

from offline.child_process import ChildFailedError, ChildTimeoutError, run_child
from offline.retraining.settings import RetrainSettings
from offline.settings import TrainSettings
from offline.tuning.settings import TuneSettings
from tidings.brokers.settings import KafkaSettings
from tidings.engine.settings import HOUR, EngineSettings
from tidings.state.decisions import Decision
from tidings.status import LogSettings
from tidings.stores.settings import RedisSettings


class Job(Struct, frozen=True, kw_only=True):
    kafka: KafkaSettings
    redis: RedisSettings
    retraining: RetrainSettings
    training: TrainSettings
    tuning: TuneSettings
    engine: EngineSettings
    logs: LogSettings


class Decided(Struct, tag=True):
    """The decision has been kept and carried out."""

    decision: Decision


class TooFewArticles(Struct, tag=True):
    found: int


class Failed(Struct, tag=True):
    cause: str


class Interrupted(Struct, tag=True):
    """By an outage, which says nothing against training again at once."""

    cause: str


Result = Decided | TooFewArticles | Failed | Interrupted


async def run_attempt(job: Job) -> Result:
    """Cancelling this kills the attempt, and with it any search that the attempt began."""
    limit = job.retraining.timeout_hours * HOUR + job.retraining.tune * job.tuning.tune_seconds
    decode, deadline = msgspec.json.Decoder(Result).decode, time.monotonic() + limit
    try:
        with run_child("offline.retraining.attempt", job, decode, name="training", deadline=deadline) as messages:
            results: list[Result] = await asyncio.to_thread(list, messages)
    except ChildTimeoutError:
        return Failed(f"training took over {limit:,.0f} s; raise --timeout-hours, or narrow the --window options")
    except ChildFailedError as error:
        remedy = "give it more, or narrow the --window options" if error.was_killed else "see the trainer's log"
        return Failed(f"{error}; {remedy}")
    return results[-1]
