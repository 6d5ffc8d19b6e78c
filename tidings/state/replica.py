"""One process's copy of the shared catalogue, kept current from the store's journal."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from tidings.brokers.broker import RebalanceError
from tidings.engine.clock import Clock
from tidings.engine.engine import Engine
from tidings.engine.readers import Readers
from tidings.engine.settings import EngineSettings
from tidings.errors import UnavailableError
from tidings.models import Model
from tidings.registry.models import load_model
from tidings.registry.standby import Standby
from tidings.results.counting import Known
from tidings.results.counts import Counts
from tidings.rules import Rule
from tidings.state import layout
from tidings.state.active import ActiveReaders
from tidings.state.articles import unpack_article
from tidings.state.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from tidings.state.clock import Era
from tidings.state.decisions import DEMOTIONS
from tidings.state.embeddings import unpack_embeddings
from tidings.state.erasures import Erasures
from tidings.state.format import check_format, same_format
from tidings.state.journal import Entry, unpack_entries
from tidings.state.models import serving_model_id
from tidings.state.placements import EVER_PLACED, EXPERIMENTS, PLACEMENTS
from tidings.state.readers import StoredReaders
from tidings.state.rules import list_rules
from tidings.state.settings import SharedSettings
from tidings.stores.store import Change, Page, Store, get_all

SECONDS_AFTER_REBUILD = 60
_LOAD_ATTEMPTS = 5

Listener = Callable[[int, Entry], None]


class ReloadNeededError(RebalanceError, UnavailableError):
    """The store's journal does not go on from where a replica is."""


class Replica:
    """`engine` is replaced when the store has to be loaded again, so take it afresh after every `await`."""

    def __init__(self, store: Store, settings: SharedSettings | None = None) -> None:
        self.store, self.shared_settings = store, settings or SharedSettings()
        self.engine = Engine(Model.untrained(), self.shared_settings.current)
        self.head = -1  # the version of the last entry applied; no store has this one, so the first read loads
        self.may_load = True  # otherwise a journal that does not continue raises ReloadNeededError
        self.rebuild_seen_at = 0.0  # monotonic time of the last entry from a rebuild
        self._rebuilt_at = 0  # its version
        self.clock, self.era = Clock(), Era()
        self.rules: list[Rule] = []  # with those that are yet to start
        self._rules_change_at = math.inf
        self.counts, self.known = Counts(), Known()
        self.stored_days: set[str] = set()
        self.erasures = Erasures()
        self.active = ActiveReaders()
        self.unembedded: dict[str, float] = {}  # articles that the model has yet to embed, with their dates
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
                if time.time() >= self._rules_change_at:
                    self._enforce_rules()
                return page

    async def catch_up(self) -> None:
        await self.read(layout.META, ())

    async def readers(self, user_ids: Sequence[str]) -> Readers:
        stored = await StoredReaders.read(self, user_ids)
        return self.engine.current(stored.roster.readers(user_ids), self.now())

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
            self.active.trim()
            self.counts.groups = {
                run: groups for run, groups in self.counts.groups.items() if run in self.known.running
            }
            tables = self.engine.catalogue.counted()
            state = Checkpoint(self.head, self.clock, dict(self.active), tables, layout.pack(self.counts))
        await save_checkpoint(self.store, state, self.guard)
        self.entries_since_checkpoint = self.bytes_since_checkpoint = 0

    async def reload(self) -> None:
        async with self._lock:
            await self._load()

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
        self.unembedded, self.counts = {}, layout.unpack(state.counts, Counts) if state.counts else Counts()
        self._put(list(stored.values()), [embeddings.get(article_id) for article_id in stored], self.now())
        self.erasures = await Erasures.read(self.store)
        active = state.active | self.active  # the store may have lost readers who are still owed pushes
        self.active = ActiveReaders(sorted(active.items(), key=lambda reader: reader[1].version))
        self.active.forget(self.erasures.by_key)
        await self._read_control([Entry(control=[*layout.CONTROL_TABLES, layout.META])], state.version)
        self.entries_since_checkpoint = self.bytes_since_checkpoint = 0
        self.head = state.version
        await self._follow(entries, articles_known=True)

    async def _follow(self, packed: Sequence[tuple[int, bytes]], articles_known: bool = False) -> None:
        packed = [(version, entry) for version, entry in packed if version > self.head >= 0]
        entries = unpack_entries(packed)
        if any(entry.control for entry in entries):
            await self._read_control(entries, packed[-1][0])
        names = list({name for entry in entries for name in (*entry.article_ids, *entry.deleted)})
        stored, embeddings = [], []
        if names and not articles_known:
            fields = list(map(str.encode, names))
            stored = (await self.store.read(layout.ARTICLES, fields)).values
            embeddings = (await self.store.read(layout.EMBEDDINGS + self.engine.model.id, fields)).values
        # Nothing awaits from here on, so an entry is applied whole or not at all, and once.
        for entry in entries:
            self.clock = self.clock.later(entry.clock or self.clock)
        self._put(stored, embeddings, self.now())
        if None in stored:
            self.engine.catalogue.remove(gone := {name for name, value in zip(names, stored, strict=True) if not value})
            self.swept -= gone
        for (version, raw), entry in zip(packed, entries, strict=True):
            self._apply(version, entry)
            self.head = version
            self.entries_since_checkpoint += 1
            self.bytes_since_checkpoint += len(raw)

    def _apply(self, version: int, entry: Entry) -> None:
        if entry.is_rebuild:
            self.rebuild_seen_at, self._rebuilt_at = time.monotonic(), version
        if entry.clock:
            now = entry.clock.now(version / 1e6)
            if entry.delta_bytes:
                self.engine.catalogue.count(entry.deltas, now)
            # Without an event time, a replay may be about to begin. In a rebuild, articles still lack their reads.
            if entry.clock.event_time and version > self._rebuilt_at + SECONDS_AFTER_REBUILD * 1e6:
                self.swept.update(self.engine.catalogue.sweep(now))
        if entry.counts:
            self.counts.add(entry.counts, version)
        self.active.note(entry.user_ids, entry.standings, version)
        if entry.erased:
            self.active.forget(set(entry.erased))
        for listener in self.listeners:
            listener(version, entry)

    def _put(self, values: Sequence[bytes | None], embeddings: Sequence[bytes | None], now: float) -> None:
        found = [(unpack_article(value), row) for value, row in zip(values, embeddings, strict=True) if value]
        if not found:
            return
        articles = [replace(each.article, withdrawn=True) if each.holds else each.article for each, _ in found]
        is_undated = [each.is_undated for each, _ in found]
        self.engine.catalogue.put(articles, unpack_embeddings(row for _, row in found), now, is_undated)
        for each, row in found:
            self.swept.discard(name := each.article.article_id)
            if self.engine.model.cluster_count and not (row and row.startswith(each.text)):
                self.unembedded[name] = each.article.published_at or 0
            else:
                self.unembedded.pop(name, None)

    async def _read_control(self, entries: Sequence[Entry], last_version: int) -> None:
        """Take in what these entries changed, and any that came since: the guard must not be ahead of what we know."""
        page = await self.store.read(layout.META, layout.GUARDED, last_version)
        entries = [*entries, *unpack_entries(page.entries or [])]
        tables = {table for entry in entries for table in entry.control}
        if layout.SETTINGS in tables:
            self.engine.configure(await self.shared_settings.refresh(self.store))
        if layout.CLOCK in tables:
            self.era = await Era.read(self.store)
            self.clock = self.clock.later(Clock(self.era.present_since, self.era.present_since))
        if layout.DEMOTIONS in tables:
            self.engine.demotions = await DEMOTIONS.all(self.store)
        if layout.RULES in tables:
            self.rules = await list_rules(self.store)
            self._enforce_rules()
        if layout.PLACEMENTS in tables:
            self.engine.placements = await PLACEMENTS.all(self.store)
        if not tables.isdisjoint((layout.MODELS, layout.EVER_PLACED, layout.EXPERIMENTS)):
            experiments = (await EXPERIMENTS.all(self.store)).values()
            models = {Model.untrained().id, *map(bytes.decode, await get_all(self.store, layout.MODELS))}
            by_run, running = (
                {each.run: each for each in experiments},
                {each.run for each in experiments if not each.stopped_at},
            )
            self.known = Known(models, await EVER_PLACED.all(self.store), by_run, running)
            self.engine.experiments = {each.placement: each for each in experiments if not each.stopped_at}
        if layout.DAYS in tables:
            self.stored_days = set(map(bytes.decode, await get_all(self.store, layout.DAYS)))
        if erased := [key for entry in entries for key in entry.erased]:
            await self.erasures.refresh(self.store, erased)
        if layout.META in tables:
            await self._standby.switch(self.engine, entries)
        self.guard = Change({layout.META: dict(zip(layout.GUARDED, page.values, strict=True))}) | same_format()

    async def _serving_model(self) -> Model:
        if (model_id := await serving_model_id(self.store)) is None:
            return Model.untrained()
        return self.engine.model if model_id == self.engine.model.id else await load_model(self.store, model_id)

    def _enforce_rules(self) -> None:
        wall = time.time()
        self.rules = sorted(
            (rule for rule in self.rules if rule.until > wall), key=lambda rule: (rule.created_at, rule.rule_id)
        )
        self.engine.editorial.replace(rule for rule in self.rules if rule.is_in_force(wall))
        times = (at for rule in self.rules for at in (rule.starts_at or 0, rule.until))
        self._rules_change_at = min((at for at in times if at > wall), default=math.inf)
