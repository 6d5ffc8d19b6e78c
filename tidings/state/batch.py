"""Lists for many readers at once, straight from the store, as for a newsletter."""

from collections.abc import AsyncIterator, Sequence

from tidings.brokers.settings import Topic
from tidings.engine.readers import Readers
from tidings.errors import UnavailableError
from tidings.state.changelog import lacks_articles
from tidings.state.control import Control
from tidings.state.holds import Lookahead
from tidings.state.identities import restore_identities
from tidings.state.offsets import has_lost_records
from tidings.state.readers import scan_readers
from tidings.state.replica import Replica

_READERS_AT_ONCE = 2000


async def whole_replica(control: Control) -> Replica:
    """One that knows every withdrawal that is in Kafka. A list that has been mailed cannot be called back."""
    if await lacks_articles(control) or await has_lost_records(control.broker, control.store, Topic.INTERACTIONS):
        raise UnavailableError("Redis is being rebuilt, and lacks articles or reads; let a worker catch up first")
    await restore_identities(control.broker, control.store)
    await Lookahead(control).catch_up()
    await (replica := Replica(control.store)).catch_up()
    replica.may_load = False
    return replica


async def readers_in_parts(replica: Replica, user_ids: Sequence[str] | None) -> AsyncIterator[Readers]:
    """These readers in order, or else each that the store has, once. The replica is current at each part."""
    if user_ids is not None:
        for start in range(0, len(user_ids), _READERS_AT_ONCE):
            yield await replica.readers(user_ids[start : start + _READERS_AT_ONCE])
        return
    seen: set[str] = set()
    async for roster in scan_readers(replica.store, _READERS_AT_ONCE):
        await replica.catch_up()
        seen.update(new := [user_id for user_id in roster.records if user_id not in seen])
        yield replica.engine.current(roster.readers(new), replica.now())
