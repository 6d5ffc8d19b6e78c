"""Keeps the store from growing: checkpoints and trims the journal, and deletes what is past retention."""

import asyncio
import contextlib
import time
from itertools import compress, islice

from tidings.engine.readers import Readers
from tidings.engine.settings import DAY, MINUTE
from tidings.state import layout
from tidings.state.checkpoints import trim_journal
from tidings.state.control import Control
from tidings.state.layout import Entry
from tidings.state.replica import Replica
from tidings.stores.store import Change, ConflictError, get_all

TICK = 1.0
CHECKPOINT_ENTRIES = 10_000  # these two bound how long a restart takes
CHECKPOINT_BYTES = 16_000_000
CHECKPOINT_SECONDS = 10 * MINUTE
_SECONDS_AFTER_ERASURE = 5  # the journal and the checkpoint name active readers
_REST_AFTER_SWEEP = 20  # times as long as it took: in a replay, a day passes every second
_DELETED_AT_ONCE = 5000
_SECONDS_FOR_FOLLOWERS = 5  # one that is further behind the trimmed journal has to load everything again


class Maintenance:
    """One worker runs it at a time. Every write is conditional, so two do no harm."""

    def __init__(self, replica: Replica, control: Control) -> None:
        self._replica, self._control, self._store = replica, control, replica.store
        self._checkpoint_due = time.monotonic() + CHECKPOINT_SECONDS
        self._trimmed = 0
        self._swept_day = 0.0
        replica.listeners.append(self._note_erasure)

    async def keep_journal_short(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            with contextlib.suppress(ConflictError):
                await self._trim()
                await self._checkpoint()
                await self._delete_swept_articles()

    async def sweep_daily(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            if (day := self._replica.now() // DAY) > self._swept_day and self._replica.clock.event_time:
                started = time.monotonic()
                await self._delete_idle_readers()
                await self._delete_ended_rules()
                self._swept_day = day
                await asyncio.sleep((time.monotonic() - started) * _REST_AFTER_SWEEP)

    def _note_erasure(self, _: int, entry: Entry) -> None:
        if entry.erased:
            self._checkpoint_due = min(self._checkpoint_due, time.monotonic() + _SECONDS_AFTER_ERASURE)

    async def _checkpoint(self) -> None:
        replica = self._replica
        is_long = (
            replica.entries_since_checkpoint > CHECKPOINT_ENTRIES or replica.bytes_since_checkpoint > CHECKPOINT_BYTES
        )
        if is_long or time.monotonic() > self._checkpoint_due:
            self._checkpoint_due = time.monotonic() + CHECKPOINT_SECONDS
            await replica.checkpoint()

    async def _trim(self) -> None:
        followed = int((time.time() - _SECONDS_FOR_FOLLOWERS) * 1e6)
        self._trimmed = await trim_journal(self._store, followed, self._trimmed)

    async def _delete_swept_articles(self) -> None:
        replica = self._replica
        while replica.swept:
            (token,) = (await replica.read(layout.META, [layout.ARTICLES_TOKEN])).values
            ids = list(islice(replica.swept, _DELETED_AT_ONCE))
            gone: dict[bytes, bytes | None] = dict.fromkeys(map(str.encode, ids))
            tables = (layout.ARTICLES, layout.BODIES, layout.embeddings_table(replica.engine.model.id))
            change = Change({layout.META: {layout.ARTICLES_TOKEN: token}}, dict.fromkeys(tables, gone))
            await replica.commit(change, Entry(deleted=ids))

    async def _delete_idle_readers(self) -> None:
        active = set(layout.reader_keys(self._replica.active))  # some have no history, but all are owed pushes
        async for part in self._store.scan(layout.READERS):
            horizon = self._replica.now() - self._replica.settings.retention
            is_idle = Readers.join((), layout.without_tokens(part.values())).last_active() < horizon
            idle = {key: part[key][: layout.TOKEN_BYTES] for key in compress(part, is_idle) if key not in active}
            if idle:
                with contextlib.suppress(ConflictError):  # one came back; the others go tomorrow
                    await self._store.commit(Change({layout.READERS: idle}, {layout.READERS: dict.fromkeys(idle)}))

    async def _delete_ended_rules(self) -> None:
        rules = layout.unpack_rules((await get_all(self._store, layout.RULES)).values())
        if ended := [rule.rule_id for rule in rules if rule.until < time.time()]:
            await self._control.delete_rules(*ended)
