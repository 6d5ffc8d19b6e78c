"""What an agent receives: a run of records from each of some partitions of one topic."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from tidings.errors import BadEventError
from tidings.events import Article, Interaction
from tidings.live import layout
from tidings.live.broker import Partition, Record
from tidings.live.layout import Position, Traffic
from tidings.stores.store import Fields

E = TypeVar("E", Article, Interaction)


@dataclass
class Cursor:
    """How far one partition has come. Records before `sent` have had their lists, whatever the store says."""

    partition: Partition
    topic_id: str
    applied: int
    sent: int
    stored: bytes | None  # the position as the store has it


@dataclass
class Run(Generic[E]):
    """Records below `applied` are ranked and sent again, but not counted; those below `sent`, the reverse."""

    cursor: Cursor
    records: list[Record]
    events: list[E | BadEventError]
    lag: int

    def __iter__(self) -> Iterator[tuple[Record, E | BadEventError]]:
        return zip(self.records, self.events, strict=True)

    def position(self) -> Position:
        cursor = self.cursor
        return Position(cursor.topic_id, max(cursor.applied, self.records[-1].offset + 1), cursor.sent)

    def finish(self) -> None:
        position = self.position()
        self.cursor.applied, self.cursor.stored = position.applied, layout.pack(position)
        self.cursor.sent = max(self.cursor.sent, self.records[-1].offset + 1)


@dataclass
class Batch(Generic[E]):
    runs: list[Run[E]]
    done: asyncio.Future[None] = field(default_factory=lambda: asyncio.get_running_loop().create_future())

    def expected_positions(self) -> Fields:
        return {layout.POSITIONS: {_name(run): run.cursor.stored for run in self.runs}}

    def new_positions(self) -> Fields:
        return {layout.POSITIONS: {_name(run): layout.pack(run.position()) for run in self.runs}}

    def rejected(self) -> list[tuple[Partition, Record, BadEventError]]:
        return [
            (run.cursor.partition, record, event)
            for run in self.runs
            if BadEventError in map(type, run.events)
            for record, event in run
            if isinstance(event, BadEventError) and record.offset >= run.cursor.sent
        ]

    def reject(self, causes: dict[int, str]) -> None:
        """Turn events, given by their `id()`, into dead letters."""
        for run in self.runs:
            run.events = [BadEventError(causes[id(event)]) if id(event) in causes else event for event in run.events]

    def traffic(self, wall: float) -> Traffic:
        return Traffic(
            dead_letters=len(self.rejected()),
            delay=max(0.0, wall - min(run.records[0].timestamp for run in self.runs) / 1000),
            lag={layout.partition_name(run.cursor.partition): run.lag for run in self.runs},
        )


def _name(run: Run[E]) -> bytes:
    return layout.partition_name(run.cursor.partition).encode()
