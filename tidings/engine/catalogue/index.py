"""Finds an article's row by its key, a 64-bit hash of its id. Histories hold keys, so they can precede articles."""

from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_64_intdigest

from tidings.engine.jit.kernel import Array, inline, kernel

MISSING = -1
SLOT = np.dtype([("key", "i8"), ("row", "i4")], align=True)


def keys_of(ids: Iterable[str]) -> Array:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, ids)), np.uint64).view(np.int64)


def build_index(keys: Array, capacity: int) -> Array:
    """An open-addressing table that is at most half full with `capacity` keys in it."""
    index = np.zeros(1 << (2 * capacity - 1).bit_length(), SLOT)
    index["row"] = MISSING
    add_all(index, keys, 0)
    return index


@inline
def _slot(index: Array, key: int) -> int:
    mask = len(index) - 1
    slot = key & mask
    while index[slot]["key"] != key and index[slot]["row"] != MISSING:
        slot = (slot + 1) & mask
    return slot


@inline
def find(index: Array, key: int) -> int:
    row: int = index[_slot(index, key)]["row"]
    return row


@kernel
def find_all(index: Array, keys: Array) -> Array:
    rows = np.empty(len(keys), np.int32)
    for position, key in enumerate(keys):
        rows[position] = find(index, key)
    return rows


@kernel
def add_all(index: Array, keys: Array, size: int) -> tuple[Array, int]:
    """Give each new key the next row. Returns every key's row, and the new number of rows."""
    rows = np.empty(len(keys), np.int32)
    for position, key in enumerate(keys):
        slot = index[_slot(index, key)]
        if slot["row"] == MISSING:
            slot["key"], slot["row"] = key, size
            size += 1
        rows[position] = slot["row"]
    return rows, size
