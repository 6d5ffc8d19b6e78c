"""A server process that can be stopped, killed and started again, and that never outlives its owner."""

import os
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Self

from tidings.errors import TidingsError

HOST = "127.0.0.1"
_START_SECONDS = 120
_STOP_SECONDS = 30


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


class LocalServer(ABC):
    """Keeps its port and its data `folder` from one start to the next. `config` overrides the server's own settings."""

    name: ClassVar[str]
    _ready_line: ClassVar[bytes]

    def __init__(self, folder: Path, port: int | None = None, config: Mapping[str, object] | None = None) -> None:
        self.folder = folder.absolute()
        self.port = port or free_port()
        self.config = dict(config or {})
        self.log = self.folder / "server.log"
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        assert self._process, f"{self.name} was not started"
        return self._process.pid

    def start(self) -> None:
        """Return once the server accepts clients."""
        if self.running:
            return
        self.kill()
        self._check_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        command = self._prepare()
        with self.log.open("wb") as log:
            # In a session of its own, so that Ctrl-C lets the server's clients finish first.
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self.folder, start_new_session=True
            )
        # The guard's pipe closes however this process ends, kill -9 included.
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", f"read _; kill -KILL {self.pid}"], stdin=subprocess.PIPE, start_new_session=True
        )
        try:
            self._await_ready()
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        """Shut down in good order."""
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        """End at once, as in a crash."""
        self._end(signal.SIGKILL)

    def freeze(self) -> None:
        """Keep connections open but answer nothing, until `thaw`."""
        os.kill(self.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        os.kill(self.pid, signal.SIGCONT)

    @abstractmethod
    def _prepare(self) -> list[str]:
        """Write what the server needs into its folder, and return its command line."""

    def _check_port(self) -> None:
        try:
            socket.create_server((HOST, self.port)).close()
        except OSError:
            raise TidingsError(
                f"{self.name} cannot listen on port {self.port}; stop what uses it, or choose another port"
            ) from None

    def _await_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self._ready_line not in self.log.read_bytes():
            if not self.running or time.monotonic() > deadline:
                raise self._failure(self.log.read_text(errors="replace"))
            time.sleep(0.02)

    def _failure(self, output: str) -> TidingsError:
        lines = [line for line in output.splitlines() if line and not line[0].isspace()]  # no stack frames
        return TidingsError(f"{self.name} did not start; correct what it reports: {' | '.join(lines[-3:])[-600:]}")

    def _end(self, how: signal.Signals) -> None:
        if self._process is None:
            return
        self._process.send_signal(how)
        self._process.send_signal(signal.SIGCONT)
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        with self._guard:
            self._guard.kill()
        self._process = None
