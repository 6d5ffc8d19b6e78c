"""Readers' records in the store. The engine says what is in a record."""

import contextlib
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import compress
from typing import NamedTuple, Self

from xxhash import xxh3_128_digest

from tidings.engine.readers import Readers
from tidings.state import layout
from tidings.state.format import same_format
from tidings.stores.store import Change, ConflictError, Source, Store


def reader_keys(user_ids: Iterable[str]) -> list[bytes]:
    """Digests, so that a long id costs no more than a short one and an erasure need not keep the id."""
    return list(map(xxh3_128_digest, map(str.encode, user_ids)))


class StoredReaders(NamedTuple):
    """Some readers as they were read, with None for one that has no record."""

    keys: list[bytes]
    records: list[bytes | None]
    tokens: list[bytes | None]
    head: int

    @classmethod
    async def read(cls, source: Source, user_ids: Sequence[str]) -> Self:
        keys = reader_keys(user_ids)
        values, head, _ = await source.read(layout.READERS, keys)
        return cls(keys, layout.without_tokens(values), layout.tokens_of(values), head)

    def replaced_by(self, readers: Readers) -> Change:
        """Unless another process has written one of them since."""
        token = layout.new_token()
        return Change(
            expect={layout.READERS: dict(zip(self.keys, self.tokens, strict=True))},
            write={layout.READERS: dict(zip(self.keys, [token + each for each in readers.records()], strict=True))},
            read_at={layout.READERS: self.head},
        )


async def count_readers(store: Store) -> int:
    return await store.count(layout.READERS)


async def delete_idle_readers(
    store: Store, current: Callable[[list[bytes | None]], Readers], spared: Container[bytes]
) -> None:
    """Those who have no history left once `current` has brought their records up to date."""
    async for part in store.scan(layout.READERS):
        is_idle = current(layout.without_tokens(part.values())).history_lengths() == 0
        if idle := {key: part[key][: layout.TOKEN_BYTES] for key in compress(part, is_idle) if key not in spared}:
            with contextlib.suppress(ConflictError):  # one came back; the others go next time
                await store.commit(
                    same_format() | Change({layout.READERS: idle}, {layout.READERS: dict.fromkeys(idle)})
                )
