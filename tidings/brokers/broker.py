"""What we need from Kafka. The embedded mode has the same in memory."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass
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
    topic: str
    """Its name in Kafka, which tells a source's records from our own."""
    partition: int
    """Its number in that topic."""
    offset: int
    timestamp: int
    """In milliseconds."""
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]]


@dataclass(slots=True)
class PlainRecord:
    """One that did not come from Kafka."""

    value: bytes | None
    key: bytes | None = None
    topic: str = ""
    partition: int = 0
    offset: int = 0
    timestamp: int = 0
    headers: Sequence[tuple[str, bytes]] = ()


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
    is_source: bool = False


class RebalanceError(Exception):
    """The partitions, or what is in them, are no longer what was claimed."""


class Subscription(Protocol):
    """One worker's share of the article and interaction partitions."""

    async def claim(self) -> dict[Partition, Assignment]: ...

    def seek(self, partition: Partition, offset: int) -> None: ...

    async def fetch(self, partitions: set[Partition], wait: float) -> Mapping[Partition, Sequence[Record]]: ...

    async def unfetched(self, partition: Partition) -> int: ...

    def position(self, partition: Partition) -> int | None:
        """Of the next fetch, if known. Transactions' markers and aborted records take it past the last one fetched."""

    async def commit(self, offsets: Mapping[Partition, int]) -> None: ...

    async def close(self) -> None: ...


class Broker(Protocol):
    sources: Mapping[AnyTopic, str]
    """By input, someone else's topic, whose partitions are numbered after our own. It is only ever read."""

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

    def read(self, partition: Partition, start: int, end: int) -> AsyncGenerator[Sequence[Record], None]: ...

    def follow(self, starts: Mapping[Partition, int]) -> AsyncGenerator[tuple[Partition, Sequence[Record]], None]:
        """For ever, outside any group. Raises `RebalanceError` if a partition no longer has the next record."""

    def subscribe(self) -> Subscription: ...

    async def close(self) -> None: ...
