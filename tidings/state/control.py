"""The control topic holds what a rebuild of Redis must not lose. The store keeps a copy, which every process reads."""

import contextlib
from collections import defaultdict
from collections.abc import Mapping

import msgspec

from tidings.brokers.broker import Broker, Partition
from tidings.brokers.settings import Topic
from tidings.errors import TidingsError
from tidings.rules import Rule
from tidings.state import layout
from tidings.state.layout import Entry, Erasure, Position
from tidings.stores.store import Change, ConflictError, Store, get, get_all

Records = Mapping[tuple[str, str], bytes | None]


class Control:
    def __init__(self, broker: Broker, store: Store) -> None:
        self.broker, self.store = broker, store

    async def write(self, records: Records) -> None:
        """Set fields of control tables, or delete them with None: in Kafka first, and then in the store."""
        await layout.check_format(self.store, create=True)
        await self._send(records)
        await self.sync()

    async def sync(self) -> None:
        """Copy to the store what it lacks. Any process may, so a writer that dies half-way loses nothing."""
        while True:
            with contextlib.suppress(ConflictError):
                return await self._sync()

    async def forget(self, *user_ids: str) -> None:
        """Remove readers' state and last lists, and keep their events so far out of rebuilds and training."""
        topic_id, _, ends = await self.broker.offsets(Topic.INTERACTIONS)
        erasure = msgspec.json.encode(Erasure(topic_id, ends))
        await self.write({(layout.ERASED, key.hex()): erasure for key in layout.reader_keys(user_ids)})
        await self.broker.send(Topic.RECOMMENDATIONS, list(map(str.encode, user_ids)), [None] * len(user_ids))

    async def set_rule(self, rule: Rule) -> None:
        await self.write({(layout.RULES, rule.rule_id): msgspec.json.encode(rule)})

    async def delete_rules(self, *rule_ids: str) -> None:
        await self.write({(layout.RULES, rule_id): None for rule_id in rule_ids})

    async def _sync(self) -> None:
        await layout.check_format(self.store, create=True)
        stored = await get(self.store, layout.META, layout.CONTROL_POSITION)
        topic_id, (start, *others), (end, *_) = await self.broker.offsets(Topic.CONTROL)
        if others:
            raise TidingsError("the control topic has several partitions; delete it, and Tidings makes one with one")
        position = layout.unpack(stored, Position) if stored else None
        if position and (position.topic_id != topic_id or position.applied > end):
            await self._refill_topic(start, end)
        elif position and position.applied == end:
            return
        elif position:
            start = position.applied

        tables = await self._read(start, end)
        erased = [bytes.fromhex(name.decode()) for name in tables.get(layout.ERASED, ())]
        entry = Entry(erased=erased, control=[layout.META, *tables])
        tables[layout.READERS] = dict.fromkeys(erased)
        tables[layout.META] = {layout.CONTROL_POSITION: layout.pack(Position(topic_id, end, end))}
        expect = {layout.META: {layout.FORMAT_FIELD: layout.FORMAT, layout.CONTROL_POSITION: stored}}
        await self.store.commit(Change(expect, tables, entry=layout.pack(entry)))

    async def _read(self, start: int, end: int) -> dict[str, dict[bytes, bytes | None]]:
        tables: dict[str, dict[bytes, bytes | None]] = defaultdict(dict)
        async for records in self.broker.read(Partition(Topic.CONTROL, 0), start, end):
            for record in records:
                table, _, name = (record.key or b"").partition(b"/")
                if table.decode(errors="replace") in layout.CONTROL_TABLES:
                    tables[table.decode()][name] = record.value
        # An erasure that the store already has must not wipe what the reader has done since.
        if erasures := tables.get(layout.ERASED):
            known = (await self.store.read(layout.ERASED, list(erasures))).values
            tables[layout.ERASED] = {
                name: erasure for (name, erasure), had in zip(erasures.items(), known, strict=True) if erasure != had
            }
        return tables

    async def _refill_topic(self, start: int, end: int) -> None:
        """The topic was deleted or lost its end, so the store's copy is all there is."""
        newer = await self._read(start, end)
        for table in layout.CONTROL_TABLES:
            fields = await get_all(self.store, table)
            await self._send({(table, name.decode()): fields[name] for name in fields.keys() - newer[table].keys()})

    async def _send(self, records: Records) -> None:
        keys = [f"{table}/{name}".encode() for table, name in records]
        await self.broker.send(Topic.CONTROL, keys, list(records.values()))
