"""A stable sort of more entries than memory holds."""

import heapq
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import itemgetter
from typing import IO

import msgspec

from tidings.events import Article, Event, Interaction, Request
from tidings.files.entries import Entry

MEMORY_BYTES = 400_000_000
_ENTRY_BYTES = 400  # an entry, its event and their short strings
_CHUNK_BYTES = 200_000  # merging holds one chunk of each run
_TYPES = (Article, Interaction, Request)

# Events carry no type of their own, so a chunk lists each entry's time, precedence and type, then the events by type.
_Chunk = tuple[list[tuple[float, int, int]], list[Article], list[Interaction], list[Request]]
_decode_chunk = msgspec.msgpack.Decoder(_Chunk).decode


class SortedEntries:
    """Holds entries in memory while they fit, then as sorted runs in a temporary file, merged on each iteration.

    With a `limit`, entries that cannot be among the first so many may be dropped.
    """

    def __init__(self, limit: int | None = None) -> None:
        self._limit = limit
        self._entries: list[Entry] = []
        self._in_order = True
        self._bytes = 0
        self._runs: list[list[tuple[int, int]]] = []  # the offset and size of each chunk

    def add(self, entries: list[Entry]) -> None:
        self._entries += entries
        self._in_order = False
        others = [entry for entry in entries if type(entry[2]) is not Interaction]  # saves a call for most entries
        self._bytes += _ENTRY_BYTES * (len(entries) - len(others)) + sum(map(_size, others))
        if self._bytes > MEMORY_BYTES:
            self._runs.append([self._write(chunk) for chunk in _chunks(self._sorted())])
            self._entries, self._bytes = [], 0

    def __iter__(self) -> Iterator[Entry]:
        if not self._runs:
            return iter(self._sorted())
        return heapq.merge(*map(self._read, self._runs), self._sorted(), key=itemgetter(0, 1))

    def _sorted(self) -> list[Entry]:
        if not self._in_order:
            # Two stable passes over plain keys are quicker than one over pairs.
            self._entries = sorted(sorted(self._entries, key=itemgetter(1)), key=itemgetter(0))[: self._limit]
            self._in_order = True
        return self._entries

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="tidings-")  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def _write(self, chunk: list[Entry]) -> tuple[int, int]:
        keys = [(time, precedence, _TYPES.index(type(event))) for time, precedence, event in chunk]
        by_type = ([event for _, _, event in chunk if type(event) is event_type] for event_type in _TYPES)
        return self._file.seek(0, os.SEEK_END), self._file.write(msgspec.msgpack.encode((keys, *by_type)))

    def _read(self, run: list[tuple[int, int]]) -> Iterator[Entry]:
        for offset, size in run:
            self._file.seek(offset)
            keys, articles, interactions, requests = _decode_chunk(self._file.read(size))
            events: list[Iterator[Event]] = [iter(articles), iter(interactions), iter(requests)]
            yield from [(time, precedence, next(events[index])) for time, precedence, index in keys]


def _size(entry: Entry) -> int:
    event = entry[2]
    if isinstance(event, Interaction):
        return _ENTRY_BYTES
    if isinstance(event, Article):
        return 2 * _ENTRY_BYTES + len(event.body or "")
    return _ENTRY_BYTES + 64 * len(event.candidates or ())


def _chunks(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    chunk: list[Entry] = []
    size = 0
    for entry in entries:
        chunk.append(entry)
        size += _size(entry)
        if size > _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    yield chunk
