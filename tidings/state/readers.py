"""Readers in the store: a token, who they are, and the engine's record.

Who they are is a byte for the length of their id, and the id. For a long id, or one that has an `Identity`, that byte
is 255, and four bytes of length and the identity follow. A reader from release 0.1.0 may have an empty id.
"""

import contextlib
from collections.abc import AsyncIterator, Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from xxhash import xxh3_128_digest

from tidings.engine.identities import Identity, Roster
from tidings.engine.readers import Readers
from tidings.state import layout
from tidings.state.format import same_format
from tidings.stores.store import SCANNED_FIELDS, Change, ConflictError, Source, Store

_LENGTH, _ID = layout.TOKEN_BYTES, layout.TOKEN_BYTES + 1
_IDENTITY, _IDENTITY_START = 255, _ID + 4
_LENGTHS = [bytes([length]) for length in range(256)]


def reader_keys(user_ids: Iterable[str]) -> list[bytes]:
    """Digests, so that a long id costs no more than a short one and an erasure need not keep the id."""
    return list(map(xxh3_128_digest, map(str.encode, user_ids)))


@dataclass
class StoredReaders:
    """Some readers as they were read. Change `roster`, and then commit `written()`."""

    roster: Roster = field(default_factory=Roster)
    user_ids: list[str] = field(default_factory=list)
    keys: list[bytes] = field(default_factory=list)
    values: list[bytes | None] = field(default_factory=list)
    head: int = 0

    @classmethod
    async def read(cls, source: Source, user_ids: Iterable[str], with_other_ids: bool = False) -> Self:
        """With the accounts that they were merged into and, if asked, every id that was merged into those."""
        stored, wanted = cls(), list(dict.fromkeys(user_ids))
        while True:
            keys = reader_keys(wanted)
            values, head, _ = await source.read(layout.READERS, keys)
            stored.head = stored.head if stored.user_ids else head
            stored.user_ids += wanted
            stored.keys += keys
            stored.values += values
            found = _add(stored.roster, wanted, values)
            linked = (name for each in found for name in (each.account, *(each.merged if with_other_ids else ())))
            if not (wanted := [name for name in dict.fromkeys(linked) if name and name not in stored.roster.records]):
                return stored

    def written(self, only_changed: bool = False, token: bytes = b"") -> Change:
        """Unless another process has written one of them since."""
        token, records, identities = token or layout.new_token(), self.roster.records, self.roster.identities
        values: dict[bytes, bytes | None] = {
            key: b"".join((token, _who(user_id, identities.get(user_id)), records[user_id] or b""))
            for user_id, key in zip(self.user_ids, self.keys, strict=True)
            if records[user_id] or user_id in identities
        }
        if len(values) < len(self.keys):
            values |= {key: None for key, old in zip(self.keys, self.values, strict=True) if old and key not in values}
        for key, old in zip(self.keys, self.values, strict=True) if only_changed else ():
            if old and (values.get(key) or b"")[_LENGTH:] == old[_LENGTH:]:
                del values[key]
        return Change(
            expect={layout.READERS: dict(zip(self.keys, layout.tokens_of(self.values), strict=True))},
            write={layout.READERS: values} if values else {},
            read_at={layout.READERS: self.head},
        )


async def scan_readers(store: Store, part: int = SCANNED_FIELDS) -> AsyncIterator[Roster]:
    """Every reader under their account's id. One may come twice, and those whose ids are not known are left out."""
    async for fields in store.scan(layout.READERS, part):
        values, roster = list(fields.values()), Roster()
        _add(roster, list(map(_id_in, values)), values)
        for user_id in ["", *(each.user_id for each in roster.identities.values() if each.account)]:
            roster.records.pop(user_id, None)
        yield roster


async def count_readers(store: Store) -> int:
    return await store.count(layout.READERS)


async def delete_idle_readers(
    store: Store, current: Callable[[list[bytes | None]], Readers], spared: Container[bytes]
) -> None:
    """Those who have no history left once `current` has brought their records up to date. An identity stays."""
    async for part in store.scan(layout.READERS):
        records, token = [value[_record_start(value) :] or None for value in part.values()], layout.new_token()
        idle = {
            key: token + value[_LENGTH : -len(record)] if _identity_in(value) else None
            for (key, value), record, length in zip(
                part.items(), records, current(records).history_lengths(), strict=True
            )
            if record and not length and key not in spared
        }
        if idle:
            with contextlib.suppress(ConflictError):  # one came back; the others go next time
                tokens = {key: part[key][:_LENGTH] for key in idle}
                await store.commit(same_format() | Change({layout.READERS: tokens}, {layout.READERS: idle}))


def _add(roster: Roster, user_ids: Sequence[str], values: Sequence[bytes | None]) -> list[Identity]:
    """Returns the identities among them."""
    roster.records.update(zip(user_ids, [value and value[_ID + value[_LENGTH] :] for value in values], strict=True))
    found = []
    for user_id, value in zip(user_ids, values, strict=True):
        if value and value[_LENGTH] == _IDENTITY:
            roster.records[user_id] = value[_record_start(value) :] or None
            if identity := _identity_in(value):
                found.append(roster.identities.setdefault(user_id, identity))
    return found


def _who(user_id: str, identity: Identity | None) -> bytes:
    if identity is None and len(encoded := user_id.encode()) < _IDENTITY:
        return _LENGTHS[len(encoded)] + encoded
    packed = layout.pack(identity or Identity(user_id))
    return _LENGTHS[_IDENTITY] + len(packed).to_bytes(_IDENTITY_START - _ID) + packed


def _record_start(value: bytes) -> int:
    if value[_LENGTH] == _IDENTITY:
        return _IDENTITY_START + int.from_bytes(value[_ID:_IDENTITY_START])
    return _ID + value[_LENGTH]


def _id_in(value: bytes) -> str:
    return _unpacked(value).user_id if value[_LENGTH] == _IDENTITY else value[_ID : _ID + value[_LENGTH]].decode()


def _identity_in(value: bytes) -> Identity | None:
    """None for one that is there only because its id is long."""
    identity = _unpacked(value) if value[_LENGTH] == _IDENTITY else None
    return identity if identity and (identity.account or identity.merged or identity.choices) else None


def _unpacked(value: bytes) -> Identity:
    return layout.unpack(value[_IDENTITY_START : _record_start(value)], Identity)
