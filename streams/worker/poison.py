"""Finds the events that make our own code raise, so that one of them cannot stop the stream."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

from tidings.errors import TidingsError

T = TypeVar("T")
log = logging.getLogger(__name__)


def find_poison(events: Sequence[T], attempt: Callable[[Sequence[T]], object]) -> dict[int, str]:
    """Causes by `id()` of the event, found by bisection. `attempt` must change nothing."""
    attempt([])  # if it fails with no events, they are not to blame
    return _bisect(events, attempt)


def _bisect(events: Sequence[T], attempt: Callable[[Sequence[T]], object]) -> dict[int, str]:
    try:
        attempt(events)
    except (TidingsError, OSError, MemoryError):
        raise  # the machine's fault, not an event's
    except Exception as error:
        if len(events) == 1:
            return {id(events[0]): blame(error)}
        middle = len(events) // 2
        if not middle:
            raise
        return _bisect(events[:middle], attempt) | _bisect(events[middle:], attempt)
    return {}


def blame(error: Exception) -> str:
    log.error("an event made Tidings fail, and is set aside", exc_info=error)
    return f"Tidings failed on this record: {error!r}"
