"""How much of a changelog topic the store is known to have."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Self

from msgspec import Struct

from tidings.brokers.broker import Broker, Partition, Record, TopicOffsets
from tidings.brokers.settings import Topic
from tidings.state import layout
from tidings.state.format import same_format
from tidings.stores.store import Change, Store, get


class Bookmark(Struct):
    """The store has every state before these offsets, which are by partition."""

    topic_id: str
    offsets: dict[int, int] = {}
    is_filled: bool = False
    """Whether the topic has been given the states that the store had before it."""


@dataclass
class Changelog:
    broker: Broker
    store: Store
    topic: Topic
    extent: TopicOffsets
    bookmark: Bookmark
    packed: bytes | None

    @classmethod
    async def open(cls, broker: Broker, store: Store, topic: Topic) -> Self:
        packed, extent = await get(store, layout.CHANGELOG, topic.encode()), await broker.offsets(topic)
        bookmark = layout.unpack(packed, Bookmark) if packed else Bookmark("")
        is_valid = bookmark.topic_id == extent.id and all(
            at <= extent.ends[each] for each, at in bookmark.offsets.items()
        )
        return cls(broker, store, topic, extent, bookmark if is_valid else Bookmark(extent.id), packed)

    async def unread(self) -> AsyncGenerator[Sequence[Record], None]:
        """The bookmark moves past each part, and `commit` stores that."""
        for number, (start, end) in enumerate(zip(self.extent.starts, self.extent.ends, strict=True)):
            first = max(start, self.bookmark.offsets.get(number, 0))
            async for records in self.broker.read(Partition(self.topic, number), first, end):
                if records:
                    self.bookmark.offsets[number] = records[-1].offset + 1
                    yield records

    async def commit(self, change: Change) -> None:
        """Each step depends on the one before, so a store that is emptied half-way raises `ConflictError`."""
        name, old, self.packed = self.topic.encode(), self.packed, layout.pack(self.bookmark)
        move = Change({layout.CHANGELOG: {name: old}}, {layout.CHANGELOG: {name: self.packed}})
        await self.store.commit(same_format() | move | change)
