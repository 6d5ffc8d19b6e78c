"""What the journal adds up to, stored so that it can be trimmed.

A checkpoint is written in parts, beside the last one, because Redis serves nobody while it takes in a large value.
"""

import asyncio

import pyzstd
from msgspec import Struct

from tidings.engine.clock import Clock
from tidings.live import layout
from tidings.stores.store import Change, Fields, Store, get, get_all

_VERSION, _PARTS_TABLE, _WRITER = b"version", b"table", b"writer"
_PARTS_TABLES = (f"{layout.CHECKPOINT}:a", f"{layout.CHECKPOINT}:b")
_PART_BYTES = 256 * 1024


class Checkpoint(Struct):
    version: int
    clock: Clock
    active: dict[str, int]
    counters: bytes


async def save_checkpoint(store: Store, state: Checkpoint, guard: Fields) -> None:
    """Raises `ConflictError` if another process begins to save one meanwhile."""
    packed = await asyncio.to_thread(lambda: pyzstd.compress(layout.pack(state), 1))
    (version, table), _, entries = await store.read(layout.CHECKPOINT, [_VERSION, _PARTS_TABLE], state.version)
    if entries is None or state.version <= _number(version):
        return
    new, old = reversed(_PARTS_TABLES) if table == _PARTS_TABLES[0].encode() else _PARTS_TABLES
    ours: Fields = {layout.CHECKPOINT: {_WRITER: layout.new_token()}}
    await store.commit(Change({**guard, layout.CHECKPOINT: {_VERSION: version}}, ours, drop=[new]))
    for start in range(0, len(packed), _PART_BYTES):
        await store.commit(Change(ours, {new: {b"%012d" % start: packed[start : start + _PART_BYTES]}}))
    fields = {_VERSION: layout.pack(state.version), _PARTS_TABLE: new.encode()}
    await store.commit(Change(ours, {layout.CHECKPOINT: fields}, drop=[old]))


async def load_checkpoint(store: Store) -> Checkpoint:
    while True:
        version, table = (await store.read(layout.CHECKPOINT, [_VERSION, _PARTS_TABLE])).values
        if table is None:
            return Checkpoint(0, Clock(), {}, b"")
        parts = await get_all(store, table.decode())
        if version == await get(store, layout.CHECKPOINT, _VERSION):
            return layout.unpack(pyzstd.decompress(b"".join(map(parts.__getitem__, sorted(parts)))), Checkpoint)


async def trim_journal(store: Store, most: int, done: int) -> int:
    """Drop the entries that the checkpoint covers, up to the version `most`. Returns how far it is trimmed now."""
    version = await get(store, layout.CHECKPOINT, _VERSION)
    if version is None or (before := min(_number(version) + 1, most)) == done:
        return done
    await store.commit(Change({layout.CHECKPOINT: {_VERSION: version}}, trim_before=before))
    return before


def _number(version: bytes | None) -> int:
    return layout.unpack(version, int) if version else 0
