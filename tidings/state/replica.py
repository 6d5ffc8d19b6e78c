"""One process's copy of the shared catalogue, kept current from the store's journal."""

import asyncio
import time
from collections.abc import Callable, Container, Mapping, Sequence
from itertools import islice, takewhile
from operator import itemgetter

import numpy as np

from tidings.brokers.broker import RebalanceError
from tidings.engine.catalogue.counters import COUNTER, COUNTER_DELTA, READ_NEXT
from tidings.engine.clock import Clock
from tidings.engine.engine import Engine
from tidings.engine.ranking.runner import SHELF_LIFE
from tidings.engine.readers import Readers
from tidings.engine.settings import EngineSettings
from tidings.errors import UnavailableError
from tidings.models import Model
from tidings.registry.models import load_model
from tidings.registry.standby import Standby
from tidings.rules import Rule
from tidings.state import layout
from tidings.state.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from tidings.state.layout import Entry, Erasure, unpack
from tidings.stores.store import Change, Page, Store, get, get_all

MOST_ACTIVE_READERS = 50_000
_LOAD_ATTEMPTS = 5

Listener = Callable[[int, Entry], None]


class ReloadNeededError(RebalanceError):
    """The store's journal does not go on from where a replica is."""


class Replica:
    """`engine` is replaced when the store has to be loaded again, so take it afresh after every `await`."""

    def __init__(self, store: Store, settings: EngineSettings) -> None:
        self.store, self.settings = store, settings
        self.engine = Engine(Model.untrained(), settings)
        self.head = -1  # the version of the last entry applied; no store has this one, so the first read loads
        self.loads = 0
        self.may_load = True  # otherwise a journal that does not continue raises ReloadNeededError
        self.rebuild_seen_at = 0.0  # monotonic time of the last entry from a rebuild
        self.clock = Clock()
        self.rules: list[Rule] = []
        self.erased: dict[bytes, Erasure] = {}
        self.erased_until: dict[tuple[str, int], int] = {}  # by topic id and partition: no erasure covers this offset
        self.active: dict[str, int] = {}  # the version of each recent reader's latest interaction, oldest first
        self.swept: set[str] = set()  # articles that the catalogue has dropped and the store still has
        self._standby = Standby(store)
        self.listeners: list[Listener] = [self._standby.note]
        self.guard: dict[bytes, bytes | None] = {}  # fields of META that must be unchanged for a batch to commit
        self.entries_since_checkpoint = self.bytes_since_checkpoint = 0
        self._lock = asyncio.Lock()

    def now(self) -> float:
        return self.clock.now(time.time())

    async def read(self, table: str, fields: Sequence[bytes]) -> Page:
        """Read fields and catch up, in one round trip while nothing but counters has changed."""
        while True:
            after = self.head
            page = await self.store.read(table, fields, after)
            if page.entries != []:
                async with self._lock:
                    if page.entries is not None:
                        await self._follow(page.entries)
                    elif self.head == after and not self.may_load:
                        raise ReloadNeededError("Redis was emptied or rolled back, or we fell behind its journal")
                    elif self.head == after:
                        await self._load()
            if page.entries is not None:
                self._drop_ended_rules()
                return page

    async def catch_up(self) -> None:
        await self.read(layout.META, ())

    async def readers(self, user_ids: Sequence[str]) -> Readers:
        page = await self.read(layout.READERS, layout.reader_keys(user_ids))
        return self.engine.readers(user_ids, layout.without_tokens(page.values), self.now())

    async def commit(self, change: Change, entry: Entry) -> int:
        """Write a change with its entry, and catch up to it. Returns its version."""
        change.entry = layout.pack(entry)
        receipt = await self.store.commit(change)
        async with self._lock:
            if receipt.previous_head == self.head:
                await self._follow([(receipt.version, change.entry)])
        if self.head < receipt.version:
            await self.catch_up()
        return receipt.version

    async def checkpoint(self) -> None:
        """Store what the journal adds up to, so that it can be trimmed."""
        async with self._lock:
            self.trim_active()
            state = Checkpoint(
                self.head,
                self.clock,
                dict(self.active),
                b"".join(map(np.ndarray.tobytes, self.engine.catalogue.counted().values())),
            )
        await save_checkpoint(self.store, state, {layout.META: self.guard})
        self.entries_since_checkpoint = self.bytes_since_checkpoint = 0

    def trim_active(self) -> None:
        """A reader is active for as long as the list from their latest interaction is valid."""
        oldest = (time.time() - SHELF_LIFE) * 1e6
        expired = sum(1 for _ in takewhile(oldest.__ge__, self.active.values()))
        for user_id in list(islice(self.active, max(expired, len(self.active) - MOST_ACTIVE_READERS))):
            del self.active[user_id]

    async def _load(self) -> None:
        """Start again from the checkpoint. The tables may be newer than it; the entries after it name what changed."""
        self.head, self.loads = -1, self.loads + 1
        self._standby.discard()
        await layout.check_format(self.store)
        for _ in range(_LOAD_ATTEMPTS):
            state = await load_checkpoint(self.store)
            if (entries := (await self.store.read(layout.META, (), state.version)).entries) is not None:
                break
        else:
            raise UnavailableError("the journal in Redis does not continue its checkpoint; delete our keys to rebuild")
        model = await self._serving_model()
        stored = await get_all(self.store, layout.ARTICLES)
        embeddings = await get_all(self.store, layout.embeddings_table(model.id))
        self.engine, self.clock, self.swept = Engine(model, self.settings), state.clock, set()
        size = len(state.counters) // (COUNTER.itemsize + READ_NEXT.itemsize)
        counters = np.frombuffer(state.counters, COUNTER, size)
        read_next = np.frombuffer(state.counters, READ_NEXT, size, counters.nbytes)
        self.engine.catalogue.restore({"counters": counters, "read_next": read_next})
        self._put(list(stored.values()), [embeddings.get(article_id) for article_id in stored], self.now())
        self.erased, self.erased_until = {}, {}
        self._note_erasures(await get_all(self.store, layout.ERASED))
        self._deactivate(self.erased)
        active = state.active | self.active  # the store may have lost readers who are still owed pushes
        self.active = dict(sorted(active.items(), key=itemgetter(1)))
        await self._read_control([Entry(control=[layout.RULES, layout.META])], state.version)
        self.entries_since_checkpoint = self.bytes_since_checkpoint = 0
        self.head = state.version
        await self._follow(entries, articles_known=True)

    async def _follow(self, packed: Sequence[tuple[int, bytes]], articles_known: bool = False) -> None:
        packed = [(version, entry) for version, entry in packed if version > self.head >= 0]
        entries = _unpacked(packed)
        if any(entry.control for entry in entries):
            await self._read_control(entries, packed[-1][0])
        names = list({article_id.encode() for entry in entries for article_id in entry.article_ids})
        stored, embeddings = [], []
        if names and not articles_known:
            stored = (await self.store.read(layout.ARTICLES, names)).values
            embeddings = (await self.store.read(layout.embeddings_table(self.engine.model.id), names)).values
        # Nothing awaits from here on, so an entry is applied whole or not at all, and once.
        for entry in entries:
            self.clock = self.clock.later(entry.clock or self.clock)
        self._put(stored, embeddings, self.now())
        for (version, raw), entry in zip(packed, entries, strict=True):
            self._apply(version, entry)
            self.head = version
            self.entries_since_checkpoint += 1
            self.bytes_since_checkpoint += len(raw)

    def _apply(self, version: int, entry: Entry) -> None:
        if entry.is_rebuild:
            self.rebuild_seen_at = time.monotonic()
        self.swept.difference_update(entry.deleted)
        if entry.clock:
            now = entry.clock.now(version / 1e6)
            if entry.deltas:
                self.engine.catalogue.count(np.frombuffer(bytearray(entry.deltas), COUNTER_DELTA), now)
            if entry.clock.event_time:  # or `now` is the wall's, and a replay may be about to begin
                self.swept.update(self.engine.catalogue.sweep(now))
        for user_id in entry.user_ids:
            self.active.pop(user_id, None)
            self.active[user_id] = version
        if len(self.active) > 2 * MOST_ACTIVE_READERS:
            self.trim_active()
        if entry.erased:
            self._deactivate(set(entry.erased))
        for listener in self.listeners:
            listener(version, entry)

    def _deactivate(self, erased: Container[bytes]) -> None:
        keys = zip(self.active.items(), layout.reader_keys(self.active), strict=True)
        self.active = dict(reader for reader, key in keys if key not in erased)

    def _note_erasures(self, fields: Mapping[bytes, bytes | None]) -> None:
        for key, erasure in layout.unpack_erasures(fields).items():
            self.erased[key] = erasure
            for number, end in enumerate(erasure.ends):
                partition = erasure.topic_id, number
                self.erased_until[partition] = max(end, self.erased_until.get(partition, 0))

    def _put(self, stored: Sequence[bytes | None], embeddings: Sequence[bytes | None], now: float) -> None:
        articles = [layout.stored_article(value).article for value in stored if value]
        if articles:
            present = (embedding for value, embedding in zip(stored, embeddings, strict=True) if value)
            self.engine.catalogue.put(articles, layout.unpack_embeddings(present), now)
            self.swept.difference_update(article.article_id for article in articles)

    async def _read_control(self, entries: Sequence[Entry], last_version: int) -> None:
        """Take in what these entries changed, and any that came since: the guard must not be ahead of what we know."""
        page = await self.store.read(layout.META, layout.GUARDED, last_version)
        entries = [*entries, *_unpacked(page.entries or [])]
        tables = {table for entry in entries for table in entry.control}
        if layout.RULES in tables:
            stored = await get_all(self.store, layout.RULES)
            self.rules = layout.unpack_rules(stored.values())
            self.engine.editorial.replace(self.rules)
        if names := [key.hex().encode() for entry in entries for key in entry.erased]:
            erasures = (await self.store.read(layout.ERASED, names)).values
            self._note_erasures(dict(zip(names, erasures, strict=True)))
        if layout.META in tables:
            await self._standby.switch(self.engine, entries)
        self.guard = dict(zip(layout.GUARDED, page.values, strict=True))

    async def _serving_model(self) -> Model:
        model_id = await get(self.store, layout.META, layout.SERVING)
        if model_id is None:
            return Model.untrained()
        is_loaded = model_id.decode() == self.engine.model.id
        return self.engine.model if is_loaded else await load_model(self.store, model_id.decode())

    def _drop_ended_rules(self) -> None:
        if self.rules and min(rule.until for rule in self.rules) <= (wall := time.time()):
            self.rules = [rule for rule in self.rules if rule.until > wall]
            self.engine.editorial.replace(self.rules)


def _unpacked(entries: Sequence[tuple[int, bytes]]) -> list[Entry]:
    return [unpack(entry, Entry) if entry else Entry() for _, entry in entries]
