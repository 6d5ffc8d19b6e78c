"""Making readers' lists and sending them: for what the readers did, and as pushes."""

from collections.abc import Sequence
from itertools import compress
from operator import not_
from typing import NamedTuple

from streams.worker.outbox import Outbox
from streams.worker.poison import find_poison
from tidings.engine.engine import Engine
from tidings.engine.query import Query, Ranking
from tidings.engine.readers import Readers
from tidings.state.readers import StoredReaders
from tidings.state.replica import Replica


class _Ranked(NamedTuple):
    user_ids: Sequence[str]
    rankings: list[Ranking]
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
        keys, records, *_ = await StoredReaders.read(replica, user_ids)
        is_kept = [
            bool(record) or key not in replica.erasures.by_key for key, record in zip(keys, records, strict=True)
        ]
        kept = list(compress(user_ids, is_kept))
        readers = replica.engine.readers(kept, list(compress(records, is_kept)), replica.now())
        await self.answer(readers, version, only_changed=True)
        await self._outbox.send_tombstones(list(compress(user_ids, map(not_, is_kept))), version)

    async def repair(self) -> None:
        await self._outbox.repair(self.push)


def _rank(engine: Engine, readers: Readers, now: float) -> _Ranked:
    """A reader whose record makes ranking fail is set aside, so that the others get their lists."""
    user_ids, query = readers.user_ids, Query(explain=engine.settings.explain)
    try:
        return _Ranked(user_ids, engine.rank(readers, now, query), {})
    except Exception:
        places = list(range(len(user_ids)))
        engine.rank(engine.readers([""], [None], now), now, query)  # if this fails, no reader is to blame
        if not (poison := find_poison(places, lambda some: engine.rank(readers.only(some), now, query))):
            raise
    sound = readers.only([place for place in places if id(place) not in poison])
    failures = {user_ids[place]: poison[id(place)] for place in places if id(place) in poison}
    return _Ranked(sound.user_ids, engine.rank(sound, now, query), failures)
