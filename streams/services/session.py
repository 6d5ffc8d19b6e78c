"""Runs both servers for as long as a command, or until interrupted."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NoReturn

from streams.services.kafka import KafkaServer
from streams.services.redis import RedisServer
from tidings.errors import TidingsError


class Services:
    def __init__(self, folder: Path, kafka_port: int | None, redis_port: int | None) -> None:
        self.kafka = KafkaServer(folder / "kafka", kafka_port)
        self.redis = RedisServer(folder / "redis", redis_port)

    @property
    def variables(self) -> dict[str, str]:
        return {"TIDINGS_KAFKA": self.kafka.address, "TIDINGS_REDIS": self.redis.url}

    def run(self, command: Sequence[str]) -> int:
        """Run a command that knows the servers' addresses, and return its exit status as a shell would."""
        try:
            child = subprocess.Popen(command, env=os.environ | self.variables)
        except OSError as error:
            raise TidingsError(f"cannot run {command[0]}: {error.strerror}; check the command after --") from None
        for passed_on in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(passed_on, lambda number, _: child.send_signal(number))
        signal.signal(signal.SIGINT, lambda *_: None if _in_foreground() else child.send_signal(signal.SIGINT))
        status = child.wait()
        return status if status >= 0 else 128 - status

    def watch(self) -> NoReturn:
        while True:
            for server in (self.kafka, self.redis):
                if not server.running:
                    raise TidingsError(f"{server.name} has ended; start again with --data to keep its log")
            time.sleep(0.5)


@contextmanager
def running_services(data: Path | None, kafka_port: int | None, redis_port: int | None) -> Iterator[Services]:
    """Without a `data` folder, everything that the servers hold is dropped at the end."""
    with ExitStack() as stack:
        folder = data or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tidings-")))
        services = Services(folder, kafka_port, redis_port)
        for server in (services.redis, services.kafka):
            stack.callback(server.stop if data else server.kill)
            server.start()
        yield services


def _in_foreground() -> bool:
    """If so, the terminal has sent its Ctrl-C to the command too, and a second would cut its shutdown short."""
    try:
        with Path("/dev/tty").open("rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
