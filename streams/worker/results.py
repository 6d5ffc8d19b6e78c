"""A batch's part in the results."""

from collections.abc import Sequence

from tidings.engine.identities import Roster
from tidings.events import Interaction
from tidings.results.counting import Counting, countable
from tidings.results.counts import Counts
from tidings.state.days import is_closed
from tidings.state.ledgers import StoredLedgers
from tidings.state.replica import Replica
from tidings.stores.store import Change


async def count_results(
    replica: Replica, roster: Roster, events: Sequence[Interaction], said: Sequence[Interaction], is_rebuild: bool
) -> tuple[Counts | None, Change]:
    """The counts for the journal, and the ledgers to write with them. The roster has the merges that were `said`."""
    events = countable(events)
    accounts = roster.accounts([event.user_id for event in events])
    merged = [name for event in said if event.kind == "identify" for name in roster.ids(event.user_id)]
    if not (events or merged):
        return None, Change()
    ledgers = await StoredLedgers.read(replica.store, [*accounts, *merged])
    counting = Counting(replica.known, replica.settings.site_time_zone, ledgers.found)
    for user_id in merged:
        counting.merge(user_id, roster.account(user_id))
    counting.count(events, accounts)
    if is_rebuild:  # or every process would hold a hundred days of counts
        counting.counts.days = {day: each for day, each in counting.counts.days.items() if not is_closed(replica, day)}
    return counting.counts, ledgers.written()
