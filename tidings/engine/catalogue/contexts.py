"""What is read in each context, such as a region or a device.

Labels are hashed, and the counts of all pairs of a label and an article share one table of fixed size. They decay, so a
cell that two pairs share is mostly the livelier one's.
"""

import functools
import math
from collections.abc import Mapping

import numpy as np
from xxhash import xxh32_intdigest

from tidings.engine.catalogue.counters import RATES, SIX_HOURLY, add_logs, follow
from tidings.engine.catalogue.factors import mixed
from tidings.engine.jit.kernel import Array, Record, inline, step
from tidings.engine.settings import HOUR
from tidings.events import MAX_CONTEXT_LABELS

CELLS = 1 << 19
CELL = np.dtype([("log_count", "<f8")])
AUDIENCES = 2048  # labels share these lists of their most read articles
AUDIENCE_RATE = math.log(2) / HOUR
ANY = 0  # as a label or as an article's key: the sum over all


def hashed_labels(context: Mapping[str, str]) -> tuple[int, ...]:
    """MAX_CONTEXT_LABELS numbers, of which the last are zeros."""
    return _hashed(tuple(context.items()))


@functools.lru_cache(10_000)
def _hashed(labels: tuple[tuple[str, str], ...]) -> tuple[int, ...]:
    hashes = sorted({1 + xxh32_intdigest(f"{name}\0{value}".encode()) % 0xFFFF for name, value in labels})
    return (*hashes, *[0] * MAX_CONTEXT_LABELS)[:MAX_CONTEXT_LABELS]


@inline
def cell_of(label: int, key: int) -> int:
    return mixed(key, label) % CELLS


@step
def count_in_context(cells: Array, audiences: Array, delta: Record, row: int, at: float) -> None:
    """A reader's first read of an article."""
    log_count = RATES[SIX_HOURLY] * at + math.log(delta["trust"])
    for label in delta["context"]:
        if label:
            _add(cells[cell_of(label, delta["article"])], log_count)
            _add(cells[cell_of(label, ANY)], log_count)
            follow(audiences[label % AUDIENCES], row, delta["trust"], at, AUDIENCE_RATE)
    if delta["context"][0]:
        _add(cells[cell_of(ANY, delta["article"])], log_count)
        _add(cells[cell_of(ANY, ANY)], log_count)


@inline
def _add(cell: Record, log_count: float) -> None:
    cell["log_count"] = add_logs(cell["log_count"], log_count)
