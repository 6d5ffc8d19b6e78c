"""One process's copy of the shared catalogue, kept current from the store's journal."""

import asyncio
import time
from collections.abc import Callable, Container, Sequence
from itertools import islice, takewhile
from operator import itemgetter

from tidings.brokers.broker import RebalanceError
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
from tidings.state.articles import unpack_article
from tidings.state.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from tidings.state.embeddings import unpack_embeddings
from tidings.state.erasures import Erasures
from tidings.state.format import check_format, same_format
from tidings.state.journal import Entry, unpack_entries
from tidings.state.models import serving_model_id
from tidings.state.readers import StoredReaders, reader_keys
from tidings.state.rules import list_rules
from tidings.state.settings import SharedSettings
from tidings.stores.store import Change, Page, Store, get_all

MOST_ACTIVE_READERS = 50_000
_LOAD_ATTEMPTS = 5
_DELETED_AT_ONCE = 5000

Listener = Callable[[int, Entry], None]


class ReloadNeededError(RebalanceError):
    """The store's journal does not go on from where a replica is."""


class Replica:
    """`engine` is replaced when the store has to be loaded again, so take it afresh after every `await`."""

    def __init__(self, store: Store, settings: SharedSettings | None = None) -> None:
        self.store, self.shared_settings = store, settings or SharedSettings()
        self.engine = Engine(Model.untrained(), self.shared_settings.current)
        self.head = -1  # the version of the last entry applied; no store has this one, so the first read loads
        self.may_load = True  # otherwise a journal that does not continue raises ReloadNeededError
        self.rebuild_seen_at = 0.0  # monotonic time of the last entry from a rebuild
        self.clock = Clock()
        self.rules: list[Rule] = []
        self.erasures = Erasures()
        self.active: dict[str, int] = {}  # the version of each recent reader's latest interaction, oldest first
        self.swept: set[str] = set()  # articles that the catalogue has dropped and the store still has
        self._standby = Standby(store)
        self.listeners: list[Listener] = [self._standby.note]
        self.guard = same_format()  # a batch commits only if the model and the control tables are as we know them
        self.entries_since_checkpoint = self.bytes_since_checkpoint = 0
        self._lock = asyncio.Lock()

    @property
    def settings(self) -> EngineSettings:
        return self.engine.settings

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
        stored = await StoredReaders.read(self, user_ids)
        return self.engine.readers(user_ids, stored.records, self.now())

    async def commit(self, change: Change, entry: Entry) -> int:
        """Write a change with its entry, and catch up to it. Returns its version."""
        change.entry = entry.packed()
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
            state = Checkpoint(self.head, self.clock, dict(self.active), self.engine.catalogue.counted())
        await save_checkpoint(self.store, state, self.guard)
        self.entries_since_checkpoint = self.bytes_since_checkpoint = 0

    async def delete_swept_articles(self) -> None:
        """From the store. Raises `ConflictError` if an article changes meanwhile, since it may be one of them."""
        while self.swept:
            (token,) = (await self.read(layout.META, [layout.ARTICLES_TOKEN])).values
            ids = list(islice(self.swept, _DELETED_AT_ONCE))
            gone: dict[bytes, bytes | None] = dict.fromkeys(map(str.encode, ids))
            tables = (layout.ARTICLES, layout.BODIES, layout.EMBEDDINGS + self.engine.model.id)
            change = Change({layout.META: {layout.ARTICLES_TOKEN: token}}, dict.fromkeys(tables, gone))
            await self.commit(change, Entry(deleted=ids))

    def trim_active(self) -> None:
        """A reader is active for as long as the list from their latest interaction is valid."""
        oldest = (time.time() - SHELF_LIFE) * 1e6
        expired = sum(1 for _ in takewhile(oldest.__ge__, self.active.values()))
        for user_id in list(islice(self.active, max(expired, len(self.active) - MOST_ACTIVE_READERS))):
            del self.active[user_id]

    async def _load(self) -> None:
        """Start again from the checkpoint. The tables may be newer than it; the entries after it name what changed."""
        self.head = -1
        self._standby.discard()
        await check_format(self.store)
        for _ in range(_LOAD_ATTEMPTS):
            state = await load_checkpoint(self.store)
            if (entries := (await self.store.read(layout.META, (), state.version)).entries) is not None:
                break
        else:
            raise UnavailableError("the journal in Redis does not continue its checkpoint; delete our keys to rebuild")
        model, settings = await self._serving_model(), await self.shared_settings.refresh(self.store)
        stored = await get_all(self.store, layout.ARTICLES)
        embeddings = await get_all(self.store, layout.EMBEDDINGS + model.id)
        self.engine, self.clock, self.swept = Engine(model, settings), state.clock, set()
        self.engine.catalogue.restore(state.tables)
        self._put(list(stored.values()), [embeddings.get(article_id) for article_id in stored], self.now())
        self.erasures = await Erasures.read(self.store)
        self._deactivate(self.erasures.by_key)
        active = state.active | self.active  # the store may have lost readers who are still owed pushes
        self.active = dict(sorted(active.items(), key=itemgetter(1)))
        await self._read_control([Entry(control=[layout.SETTINGS, layout.RULES, layout.META])], state.version)
        self.entries_since_checkpoint = self.bytes_since_checkpoint = 0
        self.head = state.version
        await self._follow(entries, articles_known=True)

    async def _follow(self, packed: Sequence[tuple[int, bytes]], articles_known: bool = False) -> None:
        packed = [(version, entry) for version, entry in packed if version > self.head >= 0]
        entries = unpack_entries(packed)
        if any(entry.control for entry in entries):
            await self._read_control(entries, packed[-1][0])
        names = list({article_id.encode() for entry in entries for article_id in entry.article_ids})
        stored, embeddings = [], []
        if names and not articles_known:
            stored = (await self.store.read(layout.ARTICLES, names)).values
            embeddings = (await self.store.read(layout.EMBEDDINGS + self.engine.model.id, names)).values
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
            if entry.delta_bytes:
                self.engine.catalogue.count(entry.deltas, now)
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
        keys = zip(self.active.items(), reader_keys(self.active), strict=True)
        self.active = dict(reader for reader, key in keys if key not in erased)

    def _put(self, stored: Sequence[bytes | None], embeddings: Sequence[bytes | None], now: float) -> None:
        articles = [unpack_article(value).article for value in stored if value]
        if articles:
            present = (embedding for value, embedding in zip(stored, embeddings, strict=True) if value)
            self.engine.catalogue.put(articles, unpack_embeddings(present), now)
            self.swept.difference_update(article.article_id for article in articles)

    async def _read_control(self, entries: Sequence[Entry], last_version: int) -> None:
        """Take in what these entries changed, and any that came since: the guard must not be ahead of what we know."""
        page = await self.store.read(layout.META, layout.GUARDED, last_version)
        entries = [*entries, *unpack_entries(page.entries or [])]
        tables = {table for entry in entries for table in entry.control}
        if layout.SETTINGS in tables:
            self.engine.configure(await self.shared_settings.refresh(self.store))
        if layout.RULES in tables:
            self.rules = await list_rules(self.store)
            self.engine.editorial.replace(self.rules)
        if erased := [key for entry in entries for key in entry.erased]:
            await self.erasures.refresh(self.store, erased)
        if layout.META in tables:
            await self._standby.switch(self.engine, entries)
        self.guard = Change({layout.META: dict(zip(layout.GUARDED, page.values, strict=True))}) | same_format()

    async def _serving_model(self) -> Model:
        if (model_id := await serving_model_id(self.store)) is None:
            return Model.untrained()
        return self.engine.model if model_id == self.engine.model.id else await load_model(self.store, model_id)

    def _drop_ended_rules(self) -> None:
        if self.rules and min(rule.until for rule in self.rules) <= (wall := time.time()):
            self.rules = [rule for rule in self.rules if rule.until > wall]
            self.engine.editorial.replace(self.rules)
