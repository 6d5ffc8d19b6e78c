"""What a worker or a server says while it is not ready yet."""

import contextlib
import logging
import threading
from collections.abc import Iterator

SLOW_SECONDS = 5.0  # loading kernels that are already compiled takes less
log = logging.getLogger(__name__)


@contextlib.contextmanager
def explaining_slow_kernels() -> Iterator[None]:
    timer = threading.Timer(SLOW_SECONDS, log.info, ["compiling the kernels, which the first start does once"])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()  # the server forks next
