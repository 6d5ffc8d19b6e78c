"""What every store does."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from tidings.errors import UnavailableError

Fields = Mapping[str, Mapping[bytes, bytes | None]]
SCANNED_FIELDS = 2000


class StoreUnavailableError(UnavailableError):
    """The fault is the store's, and not the broker's."""


class ConflictError(Exception):
    """A change was refused, and nothing of it written, because this table was not as expected."""

    def __init__(self, table: str) -> None:
        super().__init__(f"another process changed {table}")
        self.table = table


@dataclass
class Change:
    """Written whole or not at all."""

    expect: Fields = field(default_factory=dict)
    """By table: what each field's value must start with, or None if it must be absent. Checked in this order."""
    write: Fields = field(default_factory=dict)
    """By table: each field's new value, or None to delete it."""
    drop: Sequence[str] = ()
    entry: bytes | None = None
    """For the journal. A change that writes adds an entry even without this, so that the head always moves."""
    trim_before: int = 0
    read_at: Mapping[str, int] = field(default_factory=dict)
    """By table: the head when its expected values were read. If the head has not moved, they need no checking."""

    def __or__(self, other: "Change") -> "Change":
        """Both as one write."""
        return Change(
            _joined(self.expect, other.expect),
            _joined(self.write, other.write),
            [*self.drop, *other.drop],
            self.entry if other.entry is None else other.entry,
            max(self.trim_before, other.trim_before),
            {**self.read_at, **other.read_at},
        )


def _joined(first: Fields, second: Fields) -> Fields:
    return {**first, **second, **{table: {**first[table], **second[table]} for table in first.keys() & second.keys()}}


class Receipt(NamedTuple):
    version: int
    """The store's time in microseconds, or one more than the last version if that is higher."""
    previous_head: int


class Page(NamedTuple):
    """Some fields, between a head that is no newer than they are and entries that are no older."""

    values: list[bytes | None]
    head: int
    """The version of the journal's last entry; 0 in an empty store."""
    entries: list[tuple[int, bytes]] | None
    """Those after the given version. None if they do not continue from it: trimmed, rolled back or emptied."""


class Source(Protocol):
    """A store, or a replica that catches up as it reads."""

    async def read(self, table: str, fields: Sequence[bytes]) -> Page: ...


class Store(Protocol):
    async def read(self, table: str, fields: Sequence[bytes], after: int | None = None) -> Page: ...

    def scan(self, table: str, part: int = SCANNED_FIELDS) -> AsyncIterator[dict[bytes, bytes]]:
        """A table in parts of about so many fields. Fields written meanwhile may be missed, and any may come twice."""

    async def count(self, table: str) -> int: ...

    async def commit(self, change: Change) -> Receipt: ...

    async def check(self) -> None:
        """Raise if the store cannot be reached, or is set up in a way that loses data."""

    async def close(self) -> None: ...


async def get(store: Store, table: str, name: bytes) -> bytes | None:
    return (await store.read(table, [name])).values[0]


async def get_all(store: Store, table: str) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    async for part in store.scan(table):
        found |= part
    return found


def continuing(after: int, head: int, entries: Sequence[tuple[int, int, bytes]]) -> list[tuple[int, bytes]] | None:
    """Entries are (version, the version before, bytes); the chain shows whether a reader has missed any."""
    if (entries[0][1] if entries else head) != after:
        return None
    return [(version, entry) for version, _, entry in entries]
