"""Making readers' lists and sending them: for what the readers did, and as pushes."""

from collections.abc import Sequence
from typing import NamedTuple

from streams.worker.outbox import Outbox, Streams
from streams.worker.poison import find_poison
from tidings.engine import placing
from tidings.engine.engine import Engine
from tidings.engine.query import Query
from tidings.engine.readers import Readers
from tidings.placements import streamed
from tidings.state.readers import StoredReaders
from tidings.state.replica import Replica


class _Ranked(NamedTuple):
    user_ids: Sequence[str]
    rankings: Streams
    failures: dict[str, str]
    """By reader, why they have no list."""


class ListMaker:
    def __init__(self, replica: Replica, outbox: Outbox) -> None:
        self._replica, self._outbox = replica, outbox

    async def answer(self, readers: Readers, version: int, only_changed: bool = False) -> dict[str, str]:
        """Rank and send, under the version of the entry that names these readers. Returns why any got no list."""
        if not readers.user_ids:
            return {}
        engine, now = self._replica.engine, self._replica.now()
        user_ids, rankings, failures = _rank(engine, readers, now)
        await self._outbox.send_lists(user_ids, rankings, engine.model.id, version, now, only_changed)
        return failures

    async def push(self, user_ids: list[str]) -> None:
        """Send those of these readers' lists that differ from their last, and a tombstone for each erased reader."""
        replica = self._replica
        version = await self._outbox.announce(user_ids)
        stored = await StoredReaders.read(replica, user_ids)
        erased = {
            user_id: None
            for user_id, key, value in zip(stored.user_ids, stored.keys, stored.values, strict=True)
            if not value and key in replica.erasures.by_key
        }
        kept = [user_id for user_id in user_ids if user_id not in erased]
        readers = replica.engine.current(stored.roster.readers(kept), replica.now())
        await self.answer(readers, version, only_changed=True)
        await self._outbox.send_tombstones(list(erased), version)

    async def repair(self) -> None:
        await self._outbox.repair(self.push)


def _rank(engine: Engine, readers: Readers, now: float) -> _Ranked:
    """A reader whose record makes ranking fail is set aside, so that the others get their lists."""
    user_ids = readers.user_ids
    try:
        return _Ranked(user_ids, _streams(engine, readers, now), {})
    except Exception:
        places = list(range(len(user_ids)))
        _streams(engine, engine.readers([""], [None], now), now)  # if this fails, no reader is to blame
        if not (poison := find_poison(places, lambda some: _streams(engine, readers.only(some), now))):
            raise
    sound = readers.only([place for place in places if id(place) not in poison])
    failures = {user_ids[place]: poison[id(place)] for place in places if id(place) in poison}
    return _Ranked(sound.user_ids, _streams(engine, sound, now), failures)


def _streams(engine: Engine, readers: Readers, now: float) -> Streams:
    queries = (Query(explain=engine.settings.explain, placement=name) for name in streamed(engine.placements))
    return {query.placement: placing.lists(engine, readers, now, query) for query in queries}
