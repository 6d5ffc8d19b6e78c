"""Readers' records.

A record is a HEADER and then five parts: the ENTRY rows of their history, oldest first; the SHOWN rows of their latest
impressions, oldest first; the LABEL rows of their latest context; a Bloom filter of the reads that the cap has dropped;
and a MEMBER row for each cluster that they read in.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from tidings.engine.jit.kernel import Array, Record, inline, kernel
from tidings.engine.kinds import READ
from tidings.engine.preferences import Preferences

# `floor` is the time of the newest entry that the cap has dropped. The others are the lengths of the first four parts.
HEADER = np.dtype([("floor", "<u4"), ("entries", "<u2"), ("shown", "u1"), ("labels", "u1"), ("dropped", "<u2")])
ENTRY = np.dtype([("article", "<i8"), ("at", "<u4"), ("kinds", "<u2")])
SHOWN = np.dtype([("article", "<i8"), ("at", "<u4"), ("times", "u1")])
LABEL = np.dtype([("hash", "<u2")])
MEMBER = np.dtype([("cluster", "<u2"), ("count", "<u2")])
HEADER_BYTES, ENTRY_BYTES, SHOWN_BYTES, MEMBER_BYTES = (part.itemsize for part in (HEADER, ENTRY, SHOWN, MEMBER))
LABEL_BYTES = LABEL.itemsize
MOST_SHOWN = 128  # the articles whose impressions a record remembers
NEW_READER = bytes(HEADER_BYTES)
_FILTER_SHIFTS = (0, 20, 40)


@dataclass(frozen=True)
class Readers:
    """The records of a batch of readers, end to end."""

    user_ids: Sequence[str]
    data: Array
    starts: Array
    model_id: str = ""  # whose clusters the memberships are known to be
    preferences: Mapping[str, Preferences] = field(default_factory=dict)  # by id, of those who have any
    accounts: Mapping[str, str] = field(default_factory=dict)  # by id, of those who have an identity

    @classmethod
    def join(cls, user_ids: Sequence[str], records: Sequence[bytes | None], model_id: str = "") -> "Readers":
        present = [record or NEW_READER for record in records]
        starts = np.fromiter([0, *map(len, present)], np.int64).cumsum()
        return cls(user_ids, np.frombuffer(bytearray().join(present), np.uint8), starts, model_id)

    def records(self) -> list[bytes]:
        data = self.data.tobytes()
        return [data[start:end] for start, end in pairwise(self.starts.tolist())]

    def only(self, positions: Sequence[int]) -> "Readers":
        records = [self._record(position).tobytes() for position in positions]
        some = Readers.join([self.user_ids[position] for position in positions], records, self.model_id)
        return replace(some, preferences=self.preferences, accounts=self.accounts)

    def entries(self, position: int) -> Array:
        return entries_of(self._record(position))

    def shown(self, position: int) -> Array:
        return shown_of(self._record(position))

    def reads(self, position: int) -> Array:
        entries = self.entries(position)
        reads: Array = entries[entries["kinds"] & READ != 0]
        return reads

    def membership(self, position: int) -> dict[int, float]:
        """ln(count + 1) by cluster, where count is the number of distinct articles read in it."""
        return {cluster: math.log1p(count) for cluster, count in sorted(members_of(self._record(position)).tolist())}

    def history_lengths(self) -> Array:
        return _history_lengths(self.data, self.starts)

    def _record(self, position: int) -> Array:
        return self.data[self.starts[position] : self.starts[position + 1]]


def merged_record(first: bytes | None, second: bytes | None) -> bytes | None:
    """One reader's, from those under two of their ids. Its membership is yet to be counted."""
    if not (first and second):
        return first or second
    records = sorted((np.frombuffer(bytearray(each), np.uint8) for each in (first, second)), key=_last_seen)
    entries = _latest_of_each(np.concatenate(list(map(entries_of, records))), "kinds", np.bitwise_or)[-0xFFFF:]
    shown = _latest_of_each(np.concatenate(list(map(shown_of, records))), "times", np.maximum)[-MOST_SHOWN:]
    labels = max(map(labels_of, reversed(records)), key=lambda labels: len(labels) > 0)
    shorter, dropped = sorted(map(dropped_of, records), key=len)
    if len(shorter):  # filters of two sizes cannot be joined, and then any old article may have been read
        dropped = dropped | (shorter if len(shorter) == len(dropped) else 0xFF)
    floor = max(header_of(record)["floor"] for record in records)
    header = np.array((floor, len(entries), len(shown), len(labels), len(dropped)), HEADER)
    return b"".join(part.tobytes() for part in (header, entries, shown, labels, dropped))


def _last_seen(record: Array) -> int:
    return int(entries_of(record)["at"].max(initial=0))


def _latest_of_each(rows: Array, name: str, combine: np.ufunc) -> Array:
    """One row for each article, oldest first, in which the field `name` combines those of all its rows."""
    newest_first = rows[np.argsort(rows["at"], kind="stable")[::-1]]
    _, firsts, articles = np.unique(newest_first["article"], return_index=True, return_inverse=True)
    combine.at(newest_first[name], firsts[articles], newest_first[name].copy())
    latest: Array = newest_first[np.sort(firsts)[::-1]]
    return latest


@kernel
def header_of(record: Array) -> Record:
    return record[:HEADER_BYTES].view(HEADER)[0]


@kernel
def entries_of(record: Array) -> Array:
    return record[HEADER_BYTES : HEADER_BYTES + header_of(record)["entries"] * ENTRY_BYTES].view(ENTRY)


@kernel
def shown_of(record: Array) -> Array:
    start = HEADER_BYTES + header_of(record)["entries"] * ENTRY_BYTES
    return record[start : start + header_of(record)["shown"] * SHOWN_BYTES].view(SHOWN)


@kernel
def labels_of(record: Array) -> Array:
    start = _labels_start(header_of(record))
    return record[start : start + header_of(record)["labels"] * LABEL_BYTES].view(LABEL)


@kernel
def dropped_of(record: Array) -> Array:
    start = _labels_start(header_of(record)) + header_of(record)["labels"] * LABEL_BYTES
    return record[start : start + header_of(record)["dropped"]]


@kernel
def members_of(record: Array) -> Array:
    header = header_of(record)
    return record[_labels_start(header) + header["labels"] * LABEL_BYTES + header["dropped"] :].view(MEMBER)


@inline
def _labels_start(header: Record) -> int:
    return int(HEADER_BYTES + header["entries"] * ENTRY_BYTES + header["shown"] * SHOWN_BYTES)


@inline
def note_dropped(dropped: Array, key: int) -> None:
    for shift in _FILTER_SHIFTS:
        bit = (key >> shift & 0xFFFFF) % (8 * len(dropped))
        dropped[bit >> 3] |= 1 << (bit & 7)


@inline
def may_be_dropped(dropped: Array, key: int) -> bool:
    for shift in _FILTER_SHIFTS:
        bit = (key >> shift & 0xFFFFF) % (8 * len(dropped))
        if not dropped[bit >> 3] & 1 << (bit & 7):
            return False
    return True


@kernel
def _history_lengths(data: Array, starts: Array) -> Array:
    return np.array([header_of(data[start:])["entries"] for start in starts[:-1]], np.int64)
