"""Erased readers, and which of their records to pass over. Workers and the trainer must agree on this."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from tidings.events import Interaction
from tidings.state import layout
from tidings.state.readers import reader_keys
from tidings.state.tables import ControlTable
from tidings.stores.store import Store


class Erasure(Struct):
    """The reader's records before these offsets, one for each interaction partition, are to be passed over."""

    topic_id: str
    ends: list[int]

    def covers(self, topic_id: str, partition: int, offset: int) -> bool:
        return topic_id == self.topic_id and partition < len(self.ends) and offset < self.ends[partition]


ERASURES = ControlTable(layout.ERASED, Erasure)


class Erasures:
    def __init__(self) -> None:
        self.by_key: dict[bytes, Erasure] = {}
        self._ends: dict[tuple[str, int], int] = {}  # by topic id and partition: no erasure covers this offset

    @classmethod
    async def read(cls, store: Store) -> "Erasures":
        erasures = cls()
        erasures._note(await ERASURES.all(store))
        return erasures

    async def refresh(self, store: Store, keys: Iterable[bytes]) -> None:
        self._note(await ERASURES.some(store, map(bytes.hex, keys)))

    def may_cover(self, topic_id: str, partition: int, offset: int) -> bool:
        """If not, no record from this offset on is covered."""
        return offset < self._ends.get((topic_id, partition), 0)

    def covers(self, topic_id: str, partition: int, offset: int, event: Interaction) -> bool:
        """Whether to pass this record over."""
        if not self.may_cover(topic_id, partition, offset):
            return False
        erasure = self.by_key.get(reader_keys([event.user_id])[0])
        return erasure is not None and erasure.covers(topic_id, partition, offset)

    def _note(self, erasures: Mapping[str, Erasure]) -> None:
        for name, erasure in erasures.items():
            self.by_key[bytes.fromhex(name)] = erasure
            for number, end in enumerate(erasure.ends):
                partition = erasure.topic_id, number
                self._ends[partition] = max(end, self._ends.get(partition, 0))
