"""How far the steps of training have come: bars in a terminal, and lines in a log."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

from tqdm import tqdm

_SECONDS_BETWEEN_LINES = 10
_latest_label = [""]  # a step that is run many times is announced once

T = TypeVar("T")
logger = logging.getLogger(__name__)


def progress(label: str, unit: str, items: Iterable[T], total: int = 0) -> Iterator[T]:
    """The items, as they are. Give the `total` if they have no length."""
    total = len(items) if isinstance(items, Sized) else total
    if sys.stderr.isatty():
        yield from tqdm(items, label, total, leave=False, unit=f" {unit}")
        return
    due = -float("inf") if label != _latest_label[0] else monotonic() + _SECONDS_BETWEEN_LINES
    _latest_label[0] = label
    for done, item in enumerate(items):
        if (now := monotonic()) >= due:
            logger.info("%s", f"{label}: {done:,} of {total:,} {unit}")
            due = now + _SECONDS_BETWEEN_LINES
        yield item


@contextmanager
def printing_progress() -> Iterator[None]:
    """For a command that keeps no log: the lines go to standard error."""
    handler, level = logging.StreamHandler(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
