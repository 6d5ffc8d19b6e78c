"""Real child processes. This file is also the module that they run, and a job names one of the functions below."""

import asyncio
import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import msgspec
import pytest

from offline.child_process import ChildFailedError, ChildTimeoutError, run_child, serve_parent

FOREVER = 600


def start(work, argument=None, seconds=FOREVER, quiet=False, module=Path(__file__).stem):
    deadline = time.monotonic() + seconds
    return run_child(module, [work.__name__, argument], msgspec.json.decode, name="it", deadline=deadline, quiet=quiet)


def echo_noisily(argument):
    for message in argument:
        print("a library's banner", end="", flush=True)
        os.write(1, b'"from compiled code"\n')
        yield message


def crash(argument):
    yield "before"
    raise ValueError("no good")


def die_in_mid_message(argument):
    yield "whole"
    os.write(int(sys.argv[1]), b'"cut sh')
    os.kill(os.getpid(), signal.SIGKILL)


def hang(argument):
    """With a forked helper, which inherits the pipes, and holding the GIL as compiled code can."""
    if helper := os.fork():
        yield [os.getpid(), helper]
    ctypes.PyDLL(None).sleep(FOREVER)
    os._exit(0)


def nest(argument):
    """As a retraining attempt runs a search."""
    with start(hang) as messages:
        yield [os.getpid(), *next(messages)]
        list(messages)


def assert_all_end(pids):
    for _ in range(600):
        states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(map(str, pids))], capture_output=True).stdout
        if all(state.startswith(b"Z") for state in states.split()):
            return
        time.sleep(0.05)
    pytest.fail(f"some of {pids} are still running")


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    here = Path(__file__).resolve()
    monkeypatch.setenv("PYTHONPATH", f"{here.parent}{os.pathsep}{here.parents[2]}")


def test_messages_of_any_size_arrive_whatever_libraries_print(capfd):
    sent = ["two\nlines", "é" * 1_000_000, {"a": 1}]
    with start(echo_noisily, sent) as messages:
        assert list(messages) == sent
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("quiet", [False, True])
def test_a_crash_is_explained_in_the_log_or_else_in_the_error(quiet, capfd):
    with start(crash, quiet=quiet) as messages:
        assert next(messages) == "before"
        with pytest.raises(ChildFailedError) as failure:
            next(messages)
    assert str(failure.value) == "it ended with status 1" + quiet * ": ValueError: no good"
    assert ("Traceback" in capfd.readouterr().err) != quiet


def test_a_child_that_ends_before_reading_a_large_job_says_why():
    with (
        pytest.raises(ChildFailedError, match="No module named missing"),
        start(crash, "x" * 1_000_000, quiet=True, module="missing") as messages,
    ):
        list(messages)


def test_a_killed_child_keeps_its_whole_messages_and_points_to_memory():
    with start(die_in_mid_message) as messages:
        assert next(messages) == "whole"
        with pytest.raises(ChildFailedError, match="it was killed, as when memory runs out"):
            next(messages)


def test_the_deadline_stops_a_child():
    with pytest.raises(ChildTimeoutError), start(hang, seconds=0.5) as messages:
        list(messages)


@pytest.mark.parametrize("work", [hang, nest])
def test_leaving_the_block_ends_every_descendant(work):
    with start(work) as messages:
        pids = next(messages)
    assert_all_end(pids)


@pytest.mark.parametrize("work", [hang, nest])
def test_a_killed_process_takes_its_descendants_with_it(work):
    with start(work) as messages:
        pids = next(messages)
        os.kill(pids[0], signal.SIGKILL)
        assert_all_end(pids)
        with pytest.raises(ChildFailedError):
            next(messages)


def test_a_cancelled_task_ends_the_child_that_a_thread_is_reading():
    pids = []

    async def read():
        with start(hang) as messages:
            pids.extend(next(messages))
            await asyncio.to_thread(list, messages)

    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(read(), 0.5))
    assert_all_end(pids)


if __name__ == "__main__":
    serve_parent(list, lambda job: globals()[job[0]](job[1]))
