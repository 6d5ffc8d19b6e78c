"""Whether a namespace lives in the present. The control topic holds that, so that a rebuild comes to the same."""

import time
from typing import NamedTuple, Self

from tidings.brokers.broker import Broker
from tidings.brokers.settings import Topic
from tidings.state import layout
from tidings.state.control import Control, read_control_topic
from tidings.state.tables import ControlTable
from tidings.stores.store import Store

HELD_BACK = (
    "live events arrive, but moving the clock to the present would drop most stored reads, so the namespace stays in "
    "its own time; run `tidings clock --present` to move it anyway"
)
_CLOCK = ControlTable(layout.CLOCK, float)


class Era(NamedTuple):
    """Wall times, or 0 for what has not happened."""

    present_since: float = 0
    held_since: float = 0
    """When a live event first failed to move the clock."""

    @classmethod
    async def read(cls, store: Store) -> Self:
        return cls(**await _CLOCK.some(store, cls._fields))


async def is_in_present(broker: Broker) -> bool:
    """From Kafka alone."""
    _, (start, *_), (end, *_) = await broker.offsets(Topic.CONTROL)
    tables, _ = await read_control_topic(broker, start, end)
    return bool(tables[layout.CLOCK].get(b"present_since"))


async def move_to_present(control: Control) -> None:
    await control.write(_CLOCK.records({"present_since": time.time()}))


async def hold_back(control: Control) -> None:
    await control.write(_CLOCK.records({"held_since": time.time()}))
