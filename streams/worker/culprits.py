"""Finds the events that make our own code raise, so that one of them cannot stop the stream."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

from tidings.errors import TidingsError

T = TypeVar("T")
log = logging.getLogger(__name__)


def find_culprits(events: Sequence[T], attempt: Callable[[Sequence[T]], object]) -> dict[int, str]:
    """Causes by `id()` of the event, found by bisection. `attempt` must change nothing."""
    try:
        attempt(events)
    except (TidingsError, OSError, MemoryError):
        raise  # the machine's fault, not an event's
    except Exception as error:
        if len(events) == 1:
            log.exception("an event made Tidings fail, and goes to the dead letters")
            return {id(events[0]): f"Tidings failed on this record: {error!r}"}
        middle = len(events) // 2
        if not middle:
            raise
        return find_culprits(events[:middle], attempt) | find_culprits(events[middle:], attempt)
    return {}
