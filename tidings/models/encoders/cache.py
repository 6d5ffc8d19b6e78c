"""Sentence vectors kept on disk, so that no text goes through the network twice."""

import logging
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import platformdirs

CAPACITY = 500_000
"""Vectors kept, oldest dropped first: about 450 MB at 384 dimensions."""

logger = logging.getLogger(__name__)


def default_path() -> Path:
    return platformdirs.user_cache_path("tidings") / "sentences.sqlite"


class VectorCache:
    """Bytes by key, shared by threads and processes. A cache that cannot be used costs time, never a result."""

    def __init__(self, path: Path, capacity: int = CAPACITY) -> None:
        self._path, self._capacity = path, capacity
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._warned = False

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        with self._tolerantly():
            places = ",".join("?" * len(keys))
            found.update(self._connection().execute(f"SELECT key, vector FROM vectors WHERE key IN ({places})", keys))
        return found

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        with self._tolerantly(), self._connection() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())
            database.execute(
                "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", (self._capacity,)
            )

    def _connection(self) -> sqlite3.Connection:
        if self._database is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            database = sqlite3.connect(self._path, timeout=2, check_same_thread=False)
            database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)"
            )
            self._database = database
        return self._database

    @contextmanager
    def _tolerantly(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                if not self._warned:
                    logger.warning(
                        "cannot use the cache %s (%s); going on without it. It is safe to delete", self._path, error
                    )
                self._warned = True
