"""What the journal adds up to, stored so that it can be trimmed.

A checkpoint is written in parts, beside the last one, because Redis serves nobody while it takes in a large value.
The first part is a header that describes the arrays in the others.
"""

import asyncio
from collections.abc import Iterable
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
import pyzstd
from msgspec import Struct

from tidings.engine.clock import Clock
from tidings.engine.jit.kernel import Array
from tidings.state import layout
from tidings.state.active import REGULAR, Activity
from tidings.state.arrays import Schema, dtype_of, schema_of
from tidings.stores.store import Change, Store, get, get_all

_VERSION, _PARTS_TABLE, _WRITER = b"version", b"table", b"writer"
_PARTS_TABLES = (f"{layout.CHECKPOINT}:a", f"{layout.CHECKPOINT}:b")
_PART_BYTES = 1 << 20


class Checkpoint(NamedTuple):
    version: int
    clock: Clock
    active: dict[str, Activity]
    tables: dict[str, Array]
    counts: bytes = b""  # packed Counts


class TableShape(Struct):
    schema: Schema
    rows: int


class CheckpointHeader(Struct):
    version: int = 0
    clock: Clock = Clock()
    active: dict[str, int] = {}
    standings: bytes = b""
    tables: dict[str, TableShape] = {}
    counts: bytes = b""


async def save_checkpoint(store: Store, state: Checkpoint, guard: Change) -> None:
    """Raises `ConflictError` if another process begins to save one meanwhile."""
    (version,), _, entries = await store.read(layout.CHECKPOINT, [_VERSION], state.version)
    if entries is None or state.version <= _number(version):
        return
    shapes = {name: TableShape(schema_of(table.dtype), len(table)) for name, table in state.tables.items()}
    versions = {user_id: each.version for user_id, each in state.active.items()}
    standings = bytes(each.standing for each in state.active.values())
    header = CheckpointHeader(state.version, state.clock, versions, standings, shapes, state.counts)
    data = [table.view(np.uint8).data for table in state.tables.values()]
    await write_parts(store, header, data, guard | Change({layout.CHECKPOINT: {_VERSION: version}}))


async def load_checkpoint(store: Store) -> Checkpoint:
    header, data = await read_parts(store)
    tables, start = {}, 0
    for name, shape in header.tables.items():
        tables[name] = np.frombuffer(data, dtype_of(shape.schema), shape.rows, start)
        start += tables[name].nbytes
    activities = map(Activity, chain(header.standings, repeat(REGULAR)), header.active.values())
    return Checkpoint(
        header.version, header.clock, dict(zip(header.active, activities, strict=True)), tables, header.counts
    )


async def write_parts(
    store: Store, header: CheckpointHeader, data: Iterable[bytes | memoryview], guard: Change
) -> None:
    table = await get(store, layout.CHECKPOINT, _PARTS_TABLE)
    new, old = reversed(_PARTS_TABLES) if table == _PARTS_TABLES[0].encode() else _PARTS_TABLES
    ours = {layout.CHECKPOINT: {_WRITER: layout.new_token()}}
    await store.commit(guard | Change({layout.CHECKPOINT: {_PARTS_TABLE: table}}, ours, drop=[new]))
    parts = (each[at : at + _PART_BYTES] for each in data for at in range(0, len(each), _PART_BYTES))
    for number, part in enumerate(chain([layout.pack(header)], parts)):
        compressed = await asyncio.to_thread(pyzstd.compress, part, 1)
        await store.commit(Change(ours, {new: {b"%06d" % number: compressed}}))
    fields = {_VERSION: layout.pack(header.version), _PARTS_TABLE: new.encode()}
    await store.commit(Change(ours, {layout.CHECKPOINT: fields}, drop=[old]))


async def read_parts(store: Store) -> tuple[CheckpointHeader, bytes]:
    while True:
        pointer = (await store.read(layout.CHECKPOINT, [_VERSION, _PARTS_TABLE])).values
        if (table := pointer[1]) is None:
            return CheckpointHeader(), b""
        parts = await get_all(store, table.decode())
        if pointer == (await store.read(layout.CHECKPOINT, [_VERSION, _PARTS_TABLE])).values:
            header, *data = (pyzstd.decompress(parts[number]) for number in sorted(parts))
            return layout.unpack(header, CheckpointHeader), b"".join(data)


async def trim_journal(store: Store, most: int, done: int) -> int:
    """Drop the entries that the checkpoint covers, up to the version `most`. Returns how far it is trimmed now."""
    version = await get(store, layout.CHECKPOINT, _VERSION)
    if version is None or (before := min(_number(version) + 1, most)) == done:
        return done
    await store.commit(Change({layout.CHECKPOINT: {_VERSION: version}}, trim_before=before))
    return before


def _number(version: bytes | None) -> int:
    return layout.unpack(version, int) if version else 0
