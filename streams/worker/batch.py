"""What an agent receives: a run of records from each of some partitions of one topic."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Generic, TypeVar

from tidings.brokers.broker import Partition, Record
from tidings.brokers.settings import Topic
from tidings.codecs.ignored import MOST_IGNORED, ignored_fields
from tidings.errors import BadEventError
from tidings.events import Article, Interaction
from tidings.state.journal import BatchStats
from tidings.state.offsets import AppliedOffset, Fingerprint, StoredOffset, advance
from tidings.stores.store import Change

E = TypeVar("E", Article, Interaction)


@dataclass
class Cursor:
    """How far one partition has come. Records before `sent` have had their lists, whatever the store says."""

    partition: Partition
    topic_id: str
    applied: int
    sent: int
    stored: StoredOffset | None
    refused: dict[int, str] = field(default_factory=dict)  # see AppliedOffset, for this and the next
    last: Fingerprint | None = None


@dataclass
class Run(Generic[E]):
    """Records below `applied` are ranked and sent again, but not counted; those below `sent`, the reverse."""

    cursor: Cursor
    records: list[Record]
    events: list[E | BadEventError | None]  # None for one that is passed over
    sent: list[float]  # when each record was
    lag: int
    written: StoredOffset | None = None

    def __iter__(self) -> Iterator[tuple[Record, E | BadEventError | None]]:
        return zip(self.records, self.events, strict=True)

    def next_offset(self) -> StoredOffset:
        cursor = self.cursor
        applied, last = cursor.applied, cursor.last
        if self.records[-1].offset >= applied:
            applied, last = self.records[-1].offset + 1, Fingerprint.of(self.records[-1])
        self.written = StoredOffset.of(AppliedOffset(cursor.topic_id, applied, cursor.sent, cursor.refused, last))
        return self.written

    def causes(self) -> Iterator[tuple[Record, str]]:
        """Its dead letters that are yet to be sent."""
        refused = self.cursor.refused
        if refused or BadEventError in map(type, self.events):
            for record, event in self:
                cause = str(event) if isinstance(event, BadEventError) else refused.get(record.offset)
                if cause and record.offset >= self.cursor.sent:
                    yield record, cause

    def finish(self) -> None:
        cursor, end = self.cursor, self.records[-1].offset + 1
        cursor.applied, cursor.sent, cursor.stored = max(cursor.applied, end), max(cursor.sent, end), self.written
        cursor.last = self.written.offset.last if self.written else None
        cursor.refused = {offset: cause for offset, cause in cursor.refused.items() if offset >= end}


@dataclass
class Batch(Generic[E]):
    runs: list[Run[E]]
    done: asyncio.Future[None] = field(default_factory=lambda: asyncio.get_running_loop().create_future())
    next_may_write: asyncio.Event = field(default_factory=asyncio.Event)
    follows: "Batch[Any] | None" = None  # an earlier batch that is still under way

    def __len__(self) -> int:
        return sum(len(run.records) for run in self.runs)

    def advance_offsets(self) -> Change:
        """Past these records, if the store's offsets are still where this worker left them."""
        return advance({run.cursor.partition: (run.cursor.stored, run.next_offset()) for run in self.runs})

    @property
    def is_rebuild(self) -> bool:
        return any(run.cursor.applied < run.cursor.sent for run in self.runs)

    def rejected(self) -> list[tuple[Partition, Record, str]]:
        return [(run.cursor.partition, record, cause) for run in self.runs for record, cause in run.causes()]

    def reject(self, causes: dict[int, str], still_apply: bool = False) -> None:
        """Make dead letters of events, given by their `id()`."""
        for run in self.runs if causes else ():
            for place, (record, event) in enumerate(run):
                if cause := causes.get(id(event)):
                    run.cursor.refused[record.offset] = cause
                    run.events[place] = event if still_apply else BadEventError(cause)

    def _ignored(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for run in self.runs:
            is_articles = run.cursor.partition.topic is Topic.ARTICLES
            for record in run.records if is_articles else run.records[-1:]:
                if record.topic.endswith(run.cursor.partition.topic.value):  # a mapping passes fields over on purpose
                    found |= ignored_fields(record.value or b"", Article if is_articles else Interaction)
        return dict(islice(found.items(), MOST_IGNORED))

    def stats(self, wall: float) -> BatchStats:
        return BatchStats(
            dead_letters=len(self.rejected()),
            delay=wall - min(run.sent[0] for run in self.runs),
            ignored=self._ignored(),
            lag={run.cursor.partition.name: run.lag for run in self.runs},
        )
