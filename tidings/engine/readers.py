"""Readers' records, and what interactions do to them.

A record is a HEADER, the reader's ENTRY rows from oldest to newest, then one MEMBER row per cluster that they read in.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tidings.engine.catalogue.counters import LOOK_BACK, VISIT_GAP
from tidings.engine.catalogue.index import MISSING, find
from tidings.engine.jit.kernel import Array, Record, kernel
from tidings.engine.kinds import IMPRESSION, READ
from tidings.engine.settings import HOUR

# `floor` is the time of the newest entry dropped to stay under the cap; `model` says whose clusters the members are.
HEADER = np.dtype([("floor", "<u4"), ("model", "<u4"), ("entries", "<u2")])
ENTRY = np.dtype([("article", "<i8"), ("at", "<u4"), ("kinds", "u1")])
MEMBER = np.dtype([("cluster", "<u2"), ("count", "<u2")])
HEADER_BYTES, ENTRY_BYTES, MEMBER_BYTES = HEADER.itemsize, ENTRY.itemsize, MEMBER.itemsize
NEW_READER = bytes(HEADER_BYTES)

HUMAN_READS_PER_HOUR = 30


@dataclass(frozen=True)
class Readers:
    """The records of a batch of readers, end to end."""

    user_ids: Sequence[str]
    data: Array
    starts: Array
    model_id: str = ""  # whose clusters the memberships are known to be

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
        return Readers.join([self.user_ids[position] for position in positions], records, self.model_id)

    def first(self, count: int) -> "Readers":
        return Readers(self.user_ids[:count], self.data, self.starts[: count + 1], self.model_id)

    def entries(self, position: int) -> Array:
        return entries_of(self._record(position))

    def reads(self, position: int) -> Array:
        entries = self.entries(position)
        reads: Array = entries[entries["kinds"] & READ != 0]
        return reads

    def membership(self, position: int) -> dict[int, float]:
        """ln(count + 1) by cluster, where count is the number of distinct articles read in it."""
        return {cluster: math.log1p(count) for cluster, count in sorted(members_of(self._record(position)).tolist())}

    def last_active(self) -> Array:
        """When each reader last read or disliked something; 0 for one with no history."""
        return _last_active(self.data, self.starts)

    def _record(self, position: int) -> Array:
        return self.data[self.starts[position] : self.starts[position + 1]]


@kernel
def header_of(record: Array) -> Record:
    return record[:HEADER_BYTES].view(HEADER)[0]


@kernel
def entries_of(record: Array) -> Array:
    return record[HEADER_BYTES : HEADER_BYTES + header_of(record)["entries"] * ENTRY_BYTES].view(ENTRY)


@kernel
def members_of(record: Array) -> Array:
    return record[HEADER_BYTES + header_of(record)["entries"] * ENTRY_BYTES :].view(MEMBER)


@kernel
def _last_active(data: Array, starts: Array) -> Array:
    times = np.zeros(len(starts) - 1)
    for reader in range(len(times)):
        entries = entries_of(data[starts[reader] : starts[reader + 1]])
        times[reader] = entries[-1]["at"] if len(entries) else 0
    return times


@kernel
def date_after_articles(deltas: Array, index: Array, listings: Array, now: float) -> None:
    """Nothing is read before it exists. Left alone, one wrong date would age the article for everyone."""
    for delta in deltas:
        row = find(index, delta["article"])
        if row != MISSING:
            delta["at"] = max(delta["at"], min(listings[row]["published"], now))


@kernel
def update_records(
    data: Array,
    starts: Array,
    deltas: Array,
    by_reader: Array,
    delta_starts: Array,
    horizon: float,
    max_entries: int,
    index: Array,
    clusters: Array,
    cluster_counts: Array,
    model: int,
) -> tuple[Array, Array]:
    """Enter each delta in its reader's history and complete it; then trim each history and recount its membership."""
    most_entries = len(data) // ENTRY_BYTES + len(deltas)
    out = np.empty(len(starts) * HEADER_BYTES + most_entries * (ENTRY_BYTES + MEMBER_BYTES), np.uint8)
    out_starts = np.zeros(len(starts), np.int64)
    history = np.empty(most_entries + 1, ENTRY)
    members = np.empty(len(cluster_counts), MEMBER)
    for reader in range(len(starts) - 1):
        old = data[starts[reader] : starts[reader + 1]]
        floor, count = header_of(old)["floor"], len(entries_of(old))
        _copy(old[HEADER_BYTES:], history.view(np.uint8), count * ENTRY_BYTES)
        for position in by_reader[delta_starts[reader] : delta_starts[reader + 1]]:
            if not deltas[position]["after"] & IMPRESSION:
                count = _enter(history, count, deltas[position])

        first = 0
        while first < count and (history[first]["at"] < horizon or count - first > max_entries):
            if history[first]["at"] >= horizon:
                floor = max(floor, history[first]["at"])
            first += 1
        kept = history[first:count]
        member_count = _recount(kept, index, clusters, cluster_counts, members)

        new = out[out_starts[reader] :]
        header = header_of(new)
        header["floor"], header["model"], header["entries"] = floor, model, len(kept)
        members_at = HEADER_BYTES + len(kept) * ENTRY_BYTES
        _copy(kept.view(np.uint8), new[HEADER_BYTES:], len(kept) * ENTRY_BYTES)
        _copy(members.view(np.uint8), new[members_at:], member_count * MEMBER_BYTES)
        out_starts[reader + 1] = out_starts[reader] + members_at + member_count * MEMBER_BYTES
    return out[: out_starts[-1]], out_starts


@kernel
def _copy(source: Array, target: Array, count: int) -> None:
    for position in range(count):  # several times quicker than Numba's slice assignment
        target[position] = source[position]


@kernel
def _enter(history: Array, count: int, delta: Record) -> int:
    """Keep one entry per article, at the time of the reader's latest interaction with it."""
    at = np.uint32(delta["at"])
    place = count - 1
    while place >= 0 and history[place]["article"] != delta["article"]:
        place -= 1
    if place < 0:
        place, count = count, count + 1
    else:
        delta["before"], at = history[place]["kinds"], max(at, history[place]["at"])
        delta["after"] |= delta["before"]
    while place + 1 < count and history[place + 1]["at"] <= at:
        history[place] = history[place + 1]
        place += 1
    while place > 0 and history[place - 1]["at"] > at:
        history[place] = history[place - 1]
        place -= 1
    history[place]["article"], history[place]["at"], history[place]["kinds"] = delta["article"], at, delta["after"]

    for distance in range(min(LOOK_BACK, place)):
        earlier = history[place - 1 - distance]
        delta["previous"][distance] = earlier["article"] if earlier["kinds"] & READ else 0
    delta["opens_visit"] = place == 0 or at > history[place - 1]["at"] + VISIT_GAP
    delta["trust"] = 1.0
    if place >= HUMAN_READS_PER_HOUR:
        # Whoever reads faster than a person can says less and less about what is popular.
        took = np.float64(at) - history[place - HUMAN_READS_PER_HOUR]["at"]
        delta["trust"] = min(1.0, (took + 1) / HOUR)
    return count


@kernel
def _recount(entries: Array, index: Array, clusters: Array, cluster_counts: Array, members: Array) -> int:
    """Counting afresh is what makes late articles, edited articles and a new model come out right."""
    member_count = 0
    for entry in entries:
        row = find(index, entry["article"])
        if row != MISSING and entry["kinds"] & READ and clusters[row] >= 0:
            if cluster_counts[clusters[row]] == 0:
                members[member_count]["cluster"] = clusters[row]
                member_count += 1
            cluster_counts[clusters[row]] += 1
    for member in members[:member_count]:
        member["count"], cluster_counts[member["cluster"]] = cluster_counts[member["cluster"]], 0
    return member_count
