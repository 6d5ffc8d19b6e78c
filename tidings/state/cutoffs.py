"""A moment in a topic: as its offsets, and as a time for a copy of the topic that has other offsets."""

import time
from typing import Self

from msgspec import Struct

from tidings.brokers.broker import Broker
from tidings.brokers.settings import Topic


class Cutoff(Struct, frozen=True):
    topic_id: str
    ends: list[int]
    at: float = 0

    @classmethod
    async def now(cls, broker: Broker, topic: Topic) -> Self:
        topic_id, _, ends = await broker.offsets(topic, uncommitted=True)
        return cls(topic_id, ends, time.time())

    def follows(self, topic_id: str, partition: int, offset: int) -> bool:
        """Whether this record was in this very topic by then."""
        return topic_id == self.topic_id and partition < len(self.ends) and offset < self.ends[partition]
