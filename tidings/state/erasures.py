"""Erased readers, and which of their records to pass over. Workers and the trainer must agree on this."""

from collections.abc import Iterable, Mapping
from math import inf

from tidings.engine.identities import ids_in
from tidings.events import Interaction
from tidings.state import layout
from tidings.state.cutoffs import Cutoff
from tidings.state.readers import reader_keys
from tidings.state.tables import ControlTable
from tidings.stores.store import Store

ERASURES = ControlTable(layout.ERASED, Cutoff)


class Erasures:
    def __init__(self) -> None:
        self.by_key: dict[bytes, Cutoff] = {}
        self._latest = 0.0
        self._ends: dict[tuple[str, int], int] = {}  # by topic id and partition: no erasure covers this offset

    @classmethod
    async def read(cls, store: Store) -> "Erasures":
        erasures = cls()
        erasures._note(await ERASURES.all(store))
        return erasures

    async def refresh(self, store: Store, keys: Iterable[bytes]) -> None:
        self._note(await ERASURES.some(store, map(bytes.hex, keys)))

    def may_cover(self, topic_id: str, partition: int, offset: int, times: Iterable[float]) -> bool:
        """If not, no event that is dated or was sent at one of these times is covered, from this offset on."""
        if not self.by_key:
            return False
        return offset < self._ends.get((topic_id, partition), 0) or min(times, default=inf) <= self._latest

    def covers(self, topic_id: str, partition: int, offset: int, event: Interaction, sent: float) -> bool:
        """Whether to pass this record over, because it was sent or is dated before its reader's erasure."""
        user_ids = ids_in([event]) if event.kind == "identify" else [event.user_id]
        return bool(self.by_key) and any(
            min(event.at or sent, sent) <= erasure.at or erasure.follows(topic_id, partition, offset)
            for erasure in filter(None, map(self.by_key.get, reader_keys(user_ids)))
        )

    def _note(self, erasures: Mapping[str, Cutoff]) -> None:
        for name, erasure in erasures.items():
            self.by_key[bytes.fromhex(name)] = erasure
            self._latest = max(self._latest, erasure.at)
            for number, end in enumerate(erasure.ends):
                partition = erasure.topic_id, number
                self._ends[partition] = max(end, self._ends.get(partition, 0))
