"""What the journal adds up to, stored so that it can be trimmed.

A checkpoint is written in parts, beside the last one, because Redis serves nobody while it takes in a large value.
"""

import asyncio
from itertools import chain

import pyzstd
from msgspec import Struct
from msgspec.structs import replace

from tidings.engine.clock import Clock
from tidings.state import layout
from tidings.stores.store import Change, Fields, Store, get, get_all

_VERSION, _PARTS_TABLE, _WRITER = b"version", b"table", b"writer"
_PARTS_TABLES = (f"{layout.CHECKPOINT}:a", f"{layout.CHECKPOINT}:b")
_PART_BYTES = 1 << 20


class Checkpoint(Struct):
    version: int
    clock: Clock
    active: dict[str, int]
    counters: bytes


async def save_checkpoint(store: Store, state: Checkpoint, guard: Fields) -> None:
    """Raises `ConflictError` if another process begins to save one meanwhile."""
    (version, table), _, entries = await store.read(layout.CHECKPOINT, [_VERSION, _PARTS_TABLE], state.version)
    if entries is None or state.version <= _number(version):
        return
    new, old = reversed(_PARTS_TABLES) if table == _PARTS_TABLES[0].encode() else _PARTS_TABLES
    ours: Fields = {layout.CHECKPOINT: {_WRITER: layout.new_token()}}
    await store.commit(Change({**guard, layout.CHECKPOINT: {_VERSION: version}}, ours, drop=[new]))
    counters = (state.counters[at : at + _PART_BYTES] for at in range(0, len(state.counters), _PART_BYTES))
    for number, part in enumerate(chain([layout.pack(replace(state, counters=b""))], counters)):
        compressed = await asyncio.to_thread(pyzstd.compress, part, 1)
        await store.commit(Change(ours, {new: {b"%06d" % number: compressed}}))
    fields = {_VERSION: layout.pack(state.version), _PARTS_TABLE: new.encode()}
    await store.commit(Change(ours, {layout.CHECKPOINT: fields}, drop=[old]))


async def load_checkpoint(store: Store) -> Checkpoint:
    while True:
        version, table = (await store.read(layout.CHECKPOINT, [_VERSION, _PARTS_TABLE])).values
        if table is None:
            return Checkpoint(0, Clock(), {}, b"")
        parts = await get_all(store, table.decode())
        if version == await get(store, layout.CHECKPOINT, _VERSION):
            state, *counters = (pyzstd.decompress(parts[number]) for number in sorted(parts))
            return replace(layout.unpack(state, Checkpoint), counters=b"".join(counters))


async def trim_journal(store: Store, most: int, done: int) -> int:
    """Drop the entries that the checkpoint covers, up to the version `most`. Returns how far it is trimmed now."""
    version = await get(store, layout.CHECKPOINT, _VERSION)
    if version is None or (before := min(_number(version) + 1, most)) == done:
        return done
    await store.commit(Change({layout.CHECKPOINT: {_VERSION: version}}, trim_before=before))
    return before


def _number(version: bytes | None) -> int:
    return layout.unpack(version, int) if version else 0
