"""The store of the embedded mode."""

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence

from tidings.stores.store import SCANNED_FIELDS, Change, ConflictError, Page, Receipt, continuing


class MemoryStore:
    def __init__(self) -> None:
        self._tables: defaultdict[str, dict[bytes, bytes]] = defaultdict(dict)
        self._journal: list[tuple[int, int, bytes]] = []
        self._head = self._version = 0

    async def read(self, table: str, fields: Sequence[bytes], after: int | None = None) -> Page:
        values = list(map(self._tables[table].get, fields))
        if after is None:
            return Page(values, self._head, [])
        later = self._journal[bisect_left(self._journal, (after + 1,)) :]
        return Page(values, self._head, continuing(after, self._head, later))

    async def scan(self, table: str, part: int = SCANNED_FIELDS) -> AsyncIterator[dict[bytes, bytes]]:
        fields = list(self._tables[table].items())
        for start in range(0, max(1, len(fields)), part):
            yield dict(fields[start : start + part])

    async def count(self, table: str) -> int:
        return len(self._tables[table])

    async def commit(self, change: Change) -> Receipt:
        for table, expected in change.expect.items():
            for name, start in expected.items():
                value = self._tables[table].get(name)
                if (value is None) != (not start) or not (value or b"").startswith(start or b""):
                    raise ConflictError(table)
        self._version = max(self._version + 1, time.time_ns() // 1000)
        receipt = Receipt(self._version, self._head)
        for table in change.drop:
            self._tables.pop(table, None)
        for table, values in change.write.items():
            for name, value in values.items():
                if value is None:
                    self._tables[table].pop(name, None)
                else:
                    self._tables[table][name] = value
        if change.entry is not None or change.write or change.drop:
            self._journal.append((self._version, self._head, change.entry or b""))
            self._head = self._version
        del self._journal[: bisect_left(self._journal, (change.trim_before,))]
        return receipt

    async def check(self) -> None:
        """Memory is always in reach."""

    async def close(self) -> None:
        """There is nothing to release."""
