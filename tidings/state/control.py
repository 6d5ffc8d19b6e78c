"""The control topic holds what a rebuild of Redis must not lose. The store keeps a copy, which every process reads."""

import contextlib
from collections import defaultdict

import msgspec
from msgspec.structs import replace

from tidings.brokers.broker import Broker, Partition, Record
from tidings.brokers.settings import AnyTopic, KafkaSettings, PlacementTopic, Topic
from tidings.errors import TidingsError
from tidings.placements import Placement
from tidings.rules import Rule
from tidings.state import layout
from tidings.state.cutoffs import Cutoff
from tidings.state.erasures import ERASURES
from tidings.state.families import all_ids
from tidings.state.format import check_format, same_format
from tidings.state.identities import identity_keys
from tidings.state.inputs import Inputs
from tidings.state.journal import Entry
from tidings.state.offsets import AppliedOffset
from tidings.state.placements import EVER_PLACED, PLACEMENTS
from tidings.state.readers import reader_keys
from tidings.state.rules import RULES
from tidings.state.tables import ControlRecords
from tidings.stores.store import Change, ConflictError, Store, get, get_all

Tables = dict[str, dict[bytes, bytes | None]]


class Control:
    def __init__(self, broker: Broker, store: Store, kafka: KafkaSettings | None = None) -> None:
        self.broker, self.store = broker, store
        self.inputs = Inputs(broker, store, kafka or KafkaSettings())

    async def write(self, records: ControlRecords) -> None:
        """Set fields of control tables, or delete them with None: in Kafka first, and then in the store."""
        await check_format(self.store, create=True)
        await self._send(records)
        await self.sync()

    async def sync(self) -> None:
        """Copy to the store what it lacks. Any process may, so a writer that dies half-way loses nothing."""
        while True:
            with contextlib.suppress(ConflictError):
                await self._sync()
                break
        await self.inputs.refresh()

    async def forget(self, *user_ids: str) -> list[str]:
        """Remove readers' state and last lists, and keep their events so far out of rebuilds and training.

        It covers, and returns, all their ids. The lists go first too, since those ids are unknown after a failure.
        """
        await self.sync()
        # The cutoff comes first, so that `all_ids` sees every merge before it.
        cutoff = await Cutoff.now(self.broker, Topic.INTERACTIONS)
        ids = await all_ids(self.broker, self.store, self.inputs.codec, user_ids)
        if len(ids) > len(user_ids):
            await self._delete_lists(ids)
        await self.write(ERASURES.records({key.hex(): cutoff for key in reader_keys(ids)}))
        await self._delete_lists(ids)
        await self.broker.send(Topic.IDENTITIES, identity_keys(ids), [None] * len(ids))
        return ids

    async def placement_records(self, name: str, placement: Placement | None) -> ControlRecords:
        """For `write`, once its topic is there, if it needs one. None deletes it."""
        if placement and placement.stream:
            await self.broker.create_topics(PlacementTopic(name))
        was_streamed = (await EVER_PLACED.some(self.store, [name])).get(name, False)
        ever = EVER_PLACED.records({name: was_streamed or bool(placement and placement.stream)})
        return {**ever, **PLACEMENTS.records({name: placement})}

    async def list_topics(self) -> list[AnyTopic]:
        """All that may hold readers' lists."""
        if streams := [
            PlacementTopic(name) for name, streamed in (await EVER_PLACED.all(self.store)).items() if streamed
        ]:
            await self.broker.create_topics(*streams)
        return [Topic.RECOMMENDATIONS, *streams]

    async def set_rule(self, rule: Rule) -> None:
        await self.write(RULES.records({rule.rule_id: rule}))

    async def delete_rules(self, *rule_ids: str) -> None:
        await self.write(RULES.records(dict.fromkeys(rule_ids)))

    async def _delete_lists(self, user_ids: list[str]) -> None:
        for topic in await self.list_topics():
            await self.broker.send(topic, list(map(str.encode, user_ids)), [None] * len(user_ids))

    async def _sync(self) -> None:
        await check_format(self.store, create=True)
        stored = await get(self.store, layout.META, layout.CONTROL_OFFSET)
        topic_id, (start, *others), (end, *_) = await self.broker.offsets(Topic.CONTROL)
        if others:
            raise TidingsError("the control topic has several partitions; delete it, and Tidings makes one with one")
        offset = layout.unpack(stored, AppliedOffset) if stored else None
        if offset and (offset.topic_id != topic_id or offset.applied > end):
            await self._refill_topic(start, end)
            tables, _ = await read_control_topic(self.broker, start, end)
        elif offset and offset.applied == end:
            return
        else:
            tables, count = await read_control_topic(self.broker, offset.applied if offset else start, end)
            if offset and count < end - offset.applied and not start:
                tables |= await self._deletions_missed(tables, end)

        await self._drop_known_erasures(tables)
        erased = [bytes.fromhex(name.decode()) for name in tables.get(layout.ERASED, ())]
        entry = Entry(erased=erased, control=[layout.META, *tables])
        tables[layout.READERS] = tables[layout.LEDGERS] = dict.fromkeys(erased)
        tables[layout.META] = {layout.CONTROL_OFFSET: layout.pack(AppliedOffset(topic_id, end, end))}
        expect = {layout.META: {layout.CONTROL_OFFSET: stored}}
        await self.store.commit(same_format() | Change(expect, tables, entry=entry.packed()))

    async def _deletions_missed(self, changes: Tables, end: int) -> Tables:
        """Compaction has been through records that the store lacks, so tombstones may be gone. Compare it with all."""
        whole, _ = await read_control_topic(self.broker, 0, end)
        return {
            table: dict.fromkeys((await get_all(self.store, table)).keys() - whole[table].keys()) | changes[table]
            for table in layout.CONTROL_TABLES
            if table != layout.ERASED
        }

    async def _drop_known_erasures(self, tables: Tables) -> None:
        """An erasure that the store already has must not wipe what the reader has done since."""
        if erasures := tables.get(layout.ERASED):
            known = (await self.store.read(layout.ERASED, list(erasures))).values
            tables[layout.ERASED] = {
                name: erasure for (name, erasure), had in zip(erasures.items(), known, strict=True) if erasure != had
            }

    async def _refill_topic(self, start: int, end: int) -> None:
        """The topic was deleted or lost its end, so the store's copy is all there is."""
        newer, _ = await read_control_topic(self.broker, start, end)
        for table in layout.CONTROL_TABLES:
            fields = await get_all(self.store, table)
            await self._send({(table, name.decode()): fields[name] for name in fields.keys() - newer[table].keys()})

    async def _send(self, records: ControlRecords) -> None:
        keys = [f"{table}/{name}".encode() for table, name in records]
        await self.broker.send(Topic.CONTROL, keys, list(records.values()))


async def read_control_topic(broker: Broker, start: int, end: int) -> tuple[Tables, int]:
    """What these records add up to, and how many they are."""
    tables: Tables = defaultdict(dict)
    count = 0
    async for records in broker.read(Partition(Topic.CONTROL, 0), start, end):
        count += len(records)
        for record in records:
            prefix, _, name = (record.key or b"").partition(b"/")
            if (table := prefix.decode(errors="replace")) in layout.CONTROL_TABLES:
                tables[table][name] = _dated_erasure(record) if table == layout.ERASED else record.value
    return tables, count


def _dated_erasure(record: Record) -> bytes | None:
    """One from release 0.1.0 has no time but its record's."""
    if record.value and not (erasure := msgspec.json.decode(record.value, type=Cutoff)).at:
        return msgspec.json.encode(replace(erasure, at=record.timestamp / 1000))
    return record.value
