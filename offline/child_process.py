"""Runs a job in a child process, which can be stopped inside compiled code and returns all its memory when it ends.

The parent calls `run_child`, and the module that it names calls `serve_parent`. The job is one line of JSON on the
child's standard input, since it may hold passwords. Each message back is one line of JSON on a separate pipe, so
nothing that a library prints can corrupt it. A child may run children in the same way.
"""

import atexit
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, TypeVar

import msgspec

_Job = TypeVar("_Job")
_Message = TypeVar("_Message")


class ChildTimeoutError(Exception):
    """The child was still running at its deadline, and has been killed."""


class ChildFailedError(Exception):
    """The child ended early. The message names the likely cause."""

    def __init__(self, name: str, status: int, last_line: str) -> None:
        self.was_killed = status == -signal.SIGKILL
        if self.was_killed:
            super().__init__(f"{name} was killed, as when memory runs out")
        else:
            super().__init__(f"{name} ended with status {status}" + (f": {last_line}" if last_line else ""))


@contextmanager
def run_child(
    module: str, job: object, decode: Callable[[bytes], _Message], *, name: str, deadline: float, quiet: bool = False
) -> Iterator[Iterator[_Message]]:
    """Start `module`, and give its messages as they arrive. Leaving the block kills it and all that it started.

    After the last message, the iterator raises `ChildTimeoutError` or `ChildFailedError` unless the child succeeded.
    It may be read in another thread. `deadline` is by `time.monotonic`. The child shares our standard error; if
    `quiet`, only the last line is kept, to explain a failure.
    """
    with ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace")) if quiet else None
        reading, writing = os.pipe()
        lines = stack.enter_context(os.fdopen(reading, "rb"))
        try:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(writing)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                pass_fds=[writing],
                start_new_session=True,
            )
        finally:
            os.close(writing)
        supervisor = _Supervisor(child, deadline)
        stack.callback(supervisor.close)

        def messages() -> Iterator[_Message]:
            supervisor.send(job)
            yield from (decode(line) for line in lines if line.endswith(b"\n"))  # a kill can cut the last one short
            if status := supervisor.wait():
                raise ChildFailedError(name, status, _last_line(log))

        yield messages()


def serve_parent(job_type: type[_Job], work: Callable[[_Job], Iterable[object]]) -> None:
    """The child's side: read the job, and send each message that `work` yields."""
    job = msgspec.json.decode(sys.stdin.buffer.readline(), type=job_type)
    # Standard input closes however the parent ends. A thread could not react while compiled code holds the GIL.
    watchdog = subprocess.Popen(["/bin/sh", "-c", f"read _; kill -s KILL -- -{os.getpid()}"])
    atexit.register(watchdog.wait)
    atexit.register(watchdog.kill)  # handlers run in reverse order
    with os.fdopen(int(sys.argv[1]), "wb") as pipe:
        for message in work(job):
            pipe.write(msgspec.json.encode(message) + b"\n")
            pipe.flush()


class _Supervisor:
    """Kills the child's process group when the child ends or the deadline passes, whichever comes first."""

    def __init__(self, child: subprocess.Popen[bytes], deadline: float) -> None:
        assert child.stdin
        self._child, self._stdin, self._has_timed_out = child, child.stdin, False
        self._thread = threading.Thread(target=self._supervise, args=[deadline], daemon=True)
        self._thread.start()

    def send(self, job: object) -> None:
        with suppress(BrokenPipeError):  # the child has ended, and its status says why
            self._stdin.write(msgspec.json.encode(job) + b"\n")
            self._stdin.flush()

    def wait(self) -> int:
        self._thread.join()
        if self._has_timed_out:
            raise ChildTimeoutError
        return self._child.returncode

    def close(self) -> None:
        self._child.kill()
        self._thread.join()
        with suppress(BrokenPipeError):
            self._stdin.close()

    def _supervise(self, deadline: float) -> None:
        try:
            self._child.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            self._has_timed_out = True
        with suppress(ProcessLookupError, PermissionError):  # the group is empty, or on macOS holds only zombies
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()


def _last_line(log: IO[str] | None) -> str:
    if log is None:
        return ""
    log.seek(0)
    return log.read().rstrip().rpartition("\n")[2]
