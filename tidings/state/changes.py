"""What editors and operators have changed over HTTP, when, and with which key. It names no reader."""

import time
from typing import Annotated

from msgspec import Meta, Struct

from tidings.state import layout
from tidings.state.tables import ControlRecords, ControlTable
from tidings.stores.store import Store

KEPT_CHANGES = 500
_LONGEST_TEXT = 300


class LoggedChange(Struct):
    at: float
    key: Annotated[str, Meta(description="The role of the key that made it, or `none` on a server without keys.")]
    text: str


_CHANGES = ControlTable(layout.CHANGES, LoggedChange)


async def list_changes(store: Store) -> list[LoggedChange]:
    """Newest first."""
    return sorted((await _CHANGES.all(store)).values(), key=lambda change: -change.at)


async def change_records(store: Store, key: str, text: str) -> ControlRecords:
    """To write together with the change itself."""
    oldest = sorted(await _CHANGES.all(store))[: 1 - KEPT_CHANGES]
    change = LoggedChange(time.time(), key, text[:_LONGEST_TEXT])
    return _CHANGES.records({**dict.fromkeys(oldest), str(time.time_ns()): change})
