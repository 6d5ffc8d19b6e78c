"""Keeps the store from growing: checkpoints and trims the journal, and deletes what is past retention."""

import asyncio
import contextlib
import time
from itertools import islice

from tidings.engine.settings import DAY, MINUTE
from tidings.state.articles import StoredArticles
from tidings.state.changelog import log_articles, sync_articles
from tidings.state.checkpoints import trim_journal
from tidings.state.control import Control
from tidings.state.days import DayKeeper
from tidings.state.embeddings import StoredEmbeddings
from tidings.state.identities import restore_identities
from tidings.state.journal import Entry
from tidings.state.ledgers import sweep_ledgers
from tidings.state.merging import retired
from tidings.state.readers import delete_idle_readers, reader_keys
from tidings.state.replica import Replica
from tidings.state.rules import list_rules
from tidings.stores.store import ConflictError

TICK = 1.0
CHANGELOG_SECONDS = 10.0
_RETIRED_AT_ONCE = 2000
CHECKPOINT_ENTRIES = 10_000  # these two bound how long a restart takes
CHECKPOINT_BYTES = 16_000_000
CHECKPOINT_SECONDS = 10 * MINUTE
_SECONDS_AFTER_ERASURE = 5  # the journal and the checkpoint name active readers
_REST_AFTER_SWEEP = 20  # times as long as it took: in a replay, a day passes every second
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
                await self._retire_swept_articles()

    async def follow_changelog(self) -> None:
        """So that a process that starts has little of it to compare, and a topic that was deleted is filled again."""
        while True:
            await asyncio.sleep(CHANGELOG_SECONDS)
            await sync_articles(self._control)
            await restore_identities(self._control.broker, self._store, may_fill=True)

    async def keep_days(self) -> None:
        keeper = DayKeeper(self._replica, self._control)
        while True:
            await asyncio.sleep(TICK)
            started = time.monotonic()
            await keeper.step()
            await asyncio.sleep((time.monotonic() - started) * _REST_AFTER_SWEEP)

    async def sweep_daily(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            if (day := self._replica.now() // DAY) > self._swept_day and self._replica.clock.event_time:
                started = time.monotonic()
                await self._delete_idle_readers()
                await sweep_ledgers(self._store, self._replica.now(), self._replica.known.running)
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

    async def _retire_swept_articles(self) -> None:
        replica = self._replica
        while swept := list(islice(replica.swept, _RETIRED_AT_ONCE)):
            stored = await StoredArticles.read(replica, swept)  # one that has just been edited is no longer swept
            stubs = {name: retired(each) for name, each in stored.found.items() if name in replica.swept}
            change = stored.replaced_by(stubs) | StoredEmbeddings(self._store, replica.engine.model.id).deleted(stubs)
            await replica.commit(change, Entry(deleted=swept))
            await log_articles(self._control, stubs)

    async def _delete_idle_readers(self) -> None:
        replica = self._replica
        active = set(reader_keys(replica.active))  # some have no history, but all are owed pushes
        await delete_idle_readers(
            self._store,
            lambda records: replica.engine.readers([""] * len(records), records, replica.now()),
            spared=active,
        )

    async def _delete_ended_rules(self) -> None:
        if ended := [rule.rule_id for rule in await list_rules(self._store) if rule.until < time.time()]:
            await self._control.delete_rules(*ended)
