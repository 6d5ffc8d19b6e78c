"""What we need from Kafka. The embedded mode has the same in memory."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from tidings.brokers.settings import AnyTopic, Topic

Headers = list[tuple[str, bytes]]
INPUTS = (Topic.ARTICLES, Topic.INTERACTIONS)


class Partition(NamedTuple):
    topic: AnyTopic
    number: int

    @property
    def name(self) -> str:
        return f"{self.topic.value}/{self.number}"


class Record(Protocol):
    offset: int
    timestamp: int
    """In milliseconds."""
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]]


class TopicOffsets(NamedTuple):
    """What a topic holds. `id` changes when it is deleted and created again."""

    id: str
    starts: list[int]
    ends: list[int]


class Assignment(NamedTuple):
    """A partition that is this worker's to read."""

    topic_id: str
    start: int
    end: int
    committed: int | None


class RebalanceError(Exception):
    """The partitions, or what is in them, are no longer what was claimed."""


class Subscription(Protocol):
    """One worker's share of the article and interaction partitions."""

    async def claim(self) -> dict[Partition, Assignment]: ...

    def seek(self, partition: Partition, offset: int) -> None: ...

    async def fetch(self, partitions: set[Partition], wait: float) -> Mapping[Partition, Sequence[Record]]: ...

    async def unfetched(self, partition: Partition) -> int: ...

    async def commit(self, offsets: Mapping[Partition, int]) -> None: ...

    async def close(self) -> None: ...


class Broker(Protocol):
    async def create_topics(self, *others: AnyTopic) -> None: ...

    async def send(
        self,
        topic: AnyTopic,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers] | None = None,
    ) -> None:
        """Returns once every record is confirmed."""

    async def offsets(self, topic: AnyTopic, uncommitted: bool = False) -> TopicOffsets:
        """The ends are before any open transaction, unless `uncommitted`."""

    async def worker_offsets(self, topic: AnyTopic) -> list[int]:
        """By partition, what the workers' group has committed, or 0."""

    async def offset_at(self, partition: Partition, timestamp: int) -> int | None:
        """Of the first record that has this timestamp or a later one."""

    def read(self, partition: Partition, start: int, end: int) -> AsyncIterator[Sequence[Record]]: ...

    def follow(self, starts: Mapping[Partition, int]) -> AsyncGenerator[tuple[Partition, Sequence[Record]], None]:
        """For ever, outside any group. Raises `RebalanceError` if a partition no longer has the next record."""

    def subscribe(self) -> Subscription: ...

    async def close(self) -> None: ...
