"""Merges and preferences, kept in a compacted topic so that they outlast the interaction topic's retention.

An identity is logged after the store has it. It is restored by applying the events that add up to it, which change
nothing if the store has them already.
"""

import contextlib
from collections.abc import Iterable, Sequence

import msgspec

from tidings.brokers.broker import Broker, Record
from tidings.brokers.settings import Topic
from tidings.engine.identities import Identity, Roster, ids_in
from tidings.events import Interaction
from tidings.state import layout
from tidings.state.bookmarks import Changelog
from tidings.state.erasures import ERASURES
from tidings.state.format import same_format
from tidings.state.readers import StoredReaders, reader_keys, scan_readers
from tidings.stores.store import Change, ConflictError, Store, get

_decode = msgspec.json.Decoder(Identity).decode


async def log_identities(broker: Broker, store: Store, user_ids: Iterable[str]) -> None:
    """Of these readers' accounts. Compaction keeps the last record, so one that changes meanwhile is sent again."""
    sent: dict[str, bytes | None] = {}
    names = list(user_ids)
    while names:
        roster = (await StoredReaders.read(store, names)).roster
        states = {name: _state(roster, name) for name in (*sent, *roster.accounts(names)) if name in roster.records}
        unsent = {name: state for name, state in states.items() if state != sent.get(name)}
        if unsent:
            await broker.send(Topic.IDENTITIES, identity_keys(unsent), list(unsent.values()))
        sent, names = sent | unsent, list(unsent)


def identity_keys(user_ids: Iterable[str]) -> list[bytes]:
    return [key.hex().encode() for key in reader_keys(user_ids)]


def try_identities(events: Sequence[Interaction]) -> None:
    """Raises if what they say cannot be applied, stored or ranked with."""
    roster = Roster()
    for event in events:
        roster.apply(event)
        layout.pack(event)
        roster.readers([event.user_id])


async def apply_identities(store: Store, events: Sequence[Interaction]) -> Roster:
    """Ahead of a worker, for events that Kafka has. Returns the readers as they then are."""
    while True:
        with contextlib.suppress(ConflictError):
            roster, change = await _applied(store, events, were_accepted=False)
            await store.commit(same_format() | change)
            return roster


async def restore_identities(broker: Broker, store: Store, may_fill: bool = False) -> None:
    """Give the store what only the topic has. With `may_fill`, also give a new topic what only the store has.

    The store must have the control topic's erasures.
    """
    while True:
        with contextlib.suppress(ConflictError):
            return await _restore(await Changelog.open(broker, store, Topic.IDENTITIES), may_fill)


async def _restore(changelog: Changelog, may_fill: bool) -> None:
    async for records in changelog.unread():
        await changelog.commit((await _applied(changelog.store, _events_in(records), were_accepted=True))[1])
    if may_fill and not changelog.bookmark.is_filled:
        await changelog.commit(Change())
        async for roster in scan_readers(changelog.store):
            await log_identities(changelog.broker, changelog.store, roster.identities.keys() & roster.records)
        changelog.bookmark.is_filled = True
        await changelog.commit(Change())


async def _applied(store: Store, events: Sequence[Interaction], were_accepted: bool) -> tuple[Roster, Change]:
    """Without those that an erasure has followed. They come from no record, so only their times can tell."""
    control_offset, user_ids = await get(store, layout.META, layout.CONTROL_OFFSET), ids_in(events)
    names = dict(zip(map(bytes.hex, reader_keys(user_ids)), user_ids, strict=True))
    erased_at = {names[name]: erasure.at for name, erasure in (await ERASURES.some(store, names)).items()}
    stored = await StoredReaders.read(store, user_ids, with_other_ids=True)
    for event in events:
        if all(erased_at.get(name, 0) < (event.at or 0) for name in ids_in([event])):
            stored.roster.apply(event, were_accepted)
    change = stored.written(only_changed=True)
    no_erasure_since = Change({layout.META: {layout.CONTROL_OFFSET: control_offset}})
    return stored.roster, (no_erasure_since | change) if change.write else Change()


def _state(roster: Roster, user_id: str) -> bytes | None:
    """Of the account that this id has now, so that it is never logged as less than it was."""
    identity = roster.identities.get(roster.account(user_id))
    return msgspec.json.encode(identity) if identity else None


def _events_in(records: Sequence[Record]) -> list[Interaction]:
    events: list[Interaction] = []
    for value in {record.key: record.value for record in records}.values():
        with contextlib.suppress(msgspec.DecodeError):  # a tombstone, or not ours
            events += _decode(value or b"").events()
    return events
