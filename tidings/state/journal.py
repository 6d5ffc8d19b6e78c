"""The journal says what each write changed. A process's catalogue is the last checkpoint plus the entries after it."""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct, field

from tidings.engine.catalogue.counters import COUNTER_DELTA
from tidings.engine.clock import Clock
from tidings.engine.fields import copy_by_name
from tidings.engine.jit.kernel import Array
from tidings.results.counts import Counts
from tidings.state import layout
from tidings.state.arrays import Schema, dtype_of, schema_of
from tidings.state.migrations import format1


class BatchStats(Struct, omit_defaults=True):
    """What one batch held, for dashboards."""

    articles: int = 0
    interactions: int = 0
    dead_letters: int = 0
    delay: float = 0
    """Seconds that its oldest record had waited."""
    lag: dict[str, int] = {}
    """Records still to read, by partition."""
    ignored: dict[str, str] = {}
    """Fields that its records were applied without, and why. Of interactions, only a few records are looked at."""


class Entry(Struct, omit_defaults=True):
    """One write. A migration cannot rewrite the journal, so a field keeps its stored name and its default."""

    clock: Clock | None = None
    article_ids: list[str] = []
    delta_bytes: bytes = field(default=b"", name="tallies")
    delta_schema: Schema = format1.COUNTER_DELTA
    user_ids: list[str] = []
    """The readers who are being sent a list for what they did."""
    standings: bytes = b""
    """For each of them, see `Activity`."""
    pushed: list[str] = []
    """The readers who may be sent one for another reason."""
    sender: bytes = b""
    """The worker that sends these lists."""
    is_rebuild: bool = False
    """Whether it applies records that the store once had, and lost."""
    deleted: list[str] = []
    """Articles past retention that have left the catalogue."""
    erased: list[bytes] = []
    control: list[str] = []
    """The control tables that changed, or META for its guarded fields."""
    traffic: BatchStats | None = None
    counts: Counts | None = None
    """What to add to the results."""

    def packed(self) -> bytes:
        return layout.pack(self)

    @property
    def deltas(self) -> Array:
        """What to add to the catalogue's counters. A field that the writer did not have is zero."""
        stored = np.frombuffer(bytearray(self.delta_bytes), dtype_of(self.delta_schema))
        if stored.dtype == COUNTER_DELTA:
            return stored
        copy_by_name(stored, current := np.zeros(len(stored), COUNTER_DELTA))
        return current

    def count(self, deltas: Array) -> None:
        self.delta_bytes, self.delta_schema = deltas.tobytes(), schema_of(deltas.dtype)


def unpack_entries(entries: Iterable[tuple[int, bytes]]) -> list[Entry]:
    return [layout.unpack(entry, Entry) if entry else Entry() for _, entry in entries]
