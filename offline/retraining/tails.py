"""Finds a topic's latest events by their own times, which an import can put anywhere in it.

An event is never later than its record. So reading backwards can stop at the first records that were sent before the
window begins, and the work depends on the window and not on what Kafka retains.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeVar

from tidings.brokers.broker import Partition, Record, TopicOffsets
from tidings.brokers.settings import Topic
from tidings.state.control import Control

T = TypeVar("T")
Parser = Callable[[int, Record, Any, float], tuple[float, T] | None]
"""From a partition's number, a record, what it decodes to and when it was sent, to a time and an event, or None."""

_STEPS = 8  # for each partition, if they share a full window evenly
_LEAST_STEP, _LONGEST_STEP = 100, 50_000


@dataclass
class _Unread:
    number: int
    start: int
    end: int
    sent: float = math.inf
    """The latest time at which one of the records last read was sent."""


async def read_tail(
    control: Control, topic: Topic, extent: TopicOffsets, parse: Parser[T], most: int, since: Callable[[], float]
) -> list[tuple[float, T]]:
    """The latest `most` events from `since` on, oldest first. `since` may rise as `parse` meets later events."""
    unread = [_Unread(number, *span) for number, span in enumerate(zip(extent.starts, extent.ends, strict=True))]
    step = min(max(most // (_STEPS * len(unread)), _LEAST_STEP), _LONGEST_STEP)
    found: list[tuple[float, int, int, T]] = []
    floor, trim_at = -math.inf, most
    while unread := [each for each in unread if each.start < each.end and each.sent >= max(floor, since())]:
        part = max(unread, key=lambda each: each.sent)
        first, part.sent = max(part.start, part.end - step), -math.inf
        async for records in control.broker.read(Partition(topic, part.number), first, part.end):
            events, times, _ = await control.inputs.decode(topic, records)
            for record, event, sent in zip(records, events, times, strict=True):
                part.sent = max(part.sent, sent)
                if (parsed := parse(part.number, record, event, sent)) and parsed[0] >= floor:
                    found.append((parsed[0], part.number, record.offset, parsed[1]))
        part.end, part.sent = first, math.inf if part.sent == -math.inf else part.sent
        if len(found) >= trim_at:
            found = sorted(found, key=_ORDER)[-most:]
            floor, trim_at = found[0][0], most + most // 4
    start = since()
    return [(at, event) for at, _, _, event in sorted(found, key=_ORDER)[-most:] if at >= start]


_ORDER = itemgetter(0, 1, 2)
