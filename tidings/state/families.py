"""All the ids of some readers, for an erasure or an export, which must miss none."""

from collections.abc import Sequence

from tidings.brokers.broker import Broker, Partition
from tidings.brokers.settings import Topic
from tidings.codecs.codec import Codec
from tidings.engine.identities import ids_in
from tidings.events import Interaction
from tidings.state.erasures import Erasures
from tidings.state.identities import restore_identities
from tidings.state.offsets import read_offsets
from tidings.state.readers import StoredReaders
from tidings.stores.store import Store


async def all_ids(broker: Broker, store: Store, codec: Codec, user_ids: Sequence[str]) -> list[str]:
    """Merges count even if the store has lost them, or no worker has reached them yet."""
    waiting = await _waiting_merges(broker, store, codec)
    await restore_identities(broker, store)
    roster = (await StoredReaders.read(store, [*user_ids, *ids_in(waiting)])).roster
    for event in waiting:
        roster.apply(event)
    return list(dict.fromkeys(name for user_id in user_ids for name in roster.ids(user_id)))


async def _waiting_merges(broker: Broker, store: Store, codec: Codec) -> list[Interaction]:
    stored, (topic_id, starts, ends) = await read_offsets(store), await broker.offsets(Topic.INTERACTIONS)
    found = []
    for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
        known = stored.get(partition := Partition(Topic.INTERACTIONS, number))
        applied = known.offset.applied if known and known.offset.topic_id == topic_id else 0
        async for fetched in broker.read(partition, max(start, applied), end):
            records = [record for record in fetched if codec.may_be_merge(record)]
            events, times, _ = await codec.decode(Topic.INTERACTIONS, records)
            found += [
                (number, record.offset, event, sent)
                for record, event, sent in zip(records, events, times, strict=True)
                if isinstance(event, Interaction) and event.kind == "identify"
            ]
    erasures = await Erasures.read(store) if found else Erasures()
    merges = [each[2] for each in found if not erasures.covers(topic_id, *each)]
    return sorted(merges, key=lambda event: event.at or 0)
