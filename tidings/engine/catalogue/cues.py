"""What is read after each *cue*: a label of the reader's context, such as a region, or their last one or two reads.

Cues are hashed, and the counts of all pairs of a cue and an article share one table of fixed size. They decay, so a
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

CELLS = 1 << 20
CELL = np.dtype([("log_count", "<f8")])
AUDIENCES = 2048  # labels share these lists of their most read articles
AUDIENCE_RATE = math.log(2) / HOUR
ANY = 0  # as a cue or as an article's key: the sum over all


def hashed_labels(context: Mapping[str, str]) -> tuple[int, ...]:
    """MAX_CONTEXT_LABELS numbers, of which the last are zeros."""
    return _hashed(tuple(context.items()))


@functools.lru_cache(10_000)
def _hashed(labels: tuple[tuple[str, str], ...]) -> tuple[int, ...]:
    hashes = sorted({1 + xxh32_intdigest(f"{name}\0{value}".encode()) % 0xFFFF for name, value in labels})
    return (*hashes, *[0] * MAX_CONTEXT_LABELS)[:MAX_CONTEXT_LABELS]


@inline
def cell_of(cue: int, key: int) -> int:
    return mixed(key, cue) % CELLS


@inline
def cue_of_reads(last: int, before: int) -> int:
    """From their keys. `before` is ANY for the last read alone."""
    return mixed(last, before)


@step
def count_cues(cells: Array, audiences: Array, delta: Record, row: int, at: float) -> None:
    """For a reader's first read of an article."""
    log_count, key = RATES[SIX_HOURLY] * at + math.log(delta["trust"]), delta["article"]
    for label in delta["context"]:
        if label:
            _count(cells, label, key, log_count)
            follow(audiences[label % AUDIENCES], row, delta["trust"], at, AUDIENCE_RATE)
    if delta["context"][0]:
        _count(cells, ANY, key, log_count)
    last, before = delta["previous"][0], delta["previous"][1]
    if last and not delta["opens_visit"]:
        _count(cells, cue_of_reads(last, ANY), key, log_count)
        if before:
            _count(cells, cue_of_reads(last, before), key, log_count)


@inline
def _count(cells: Array, cue: int, key: int, log_count: float) -> None:
    for cell in (cell_of(cue, key), cell_of(cue, ANY)):
        cells[cell]["log_count"] = add_logs(cells[cell]["log_count"], log_count)
