"""An attempt at retraining, as the trainer sees it: a process whose end gives all of its memory back."""

import asyncio
import contextlib
import os
import signal
import sys
from asyncio.subprocess import PIPE

import msgspec
from msgspec import Struct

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
    """The job goes by a pipe, as it holds passwords. The child ends when the pipe closes, so it cannot outlive us."""
    command = (sys.executable, "-P", "-m", "offline.retraining.attempt")
    child = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, start_new_session=True)
    assert child.stdin
    assert child.stdout
    limit = job.retraining.timeout_hours * HOUR + job.retraining.tune * job.tuning.tune_seconds
    try:
        async with asyncio.timeout(limit):
            child.stdin.write(msgspec.json.encode(job) + b"\n")
            output = await child.stdout.read()
            status = await child.wait()
    except TimeoutError:
        return Failed(f"training took over {limit:,.0f} s; raise --timeout-hours, or narrow the --window options")
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)  # its own group, which holds any search that it began
        await child.wait()
    if status == -signal.SIGKILL:
        return Failed("training was killed, as when memory runs out; give it more, or narrow the --window options")
    if status:
        return Failed(f"training ended with status {status}; see the trainer's log")
    result: Result = msgspec.json.decode(output.splitlines()[-1], type=Result)
    return result
