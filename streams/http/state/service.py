"""Everything that an endpoint may use."""

import asyncio
import contextlib
import logging

from streams.http.serving.access import Caller
from streams.http.serving.metrics import RequestMetrics
from streams.http.state.addresses import Addresses
from streams.http.state.batcher import Batcher
from streams.http.state.checkup import Checkup
from streams.http.state.ignored import IgnoredLately
from streams.http.state.traffic import Traffic
from tidings.brokers.broker import RebalanceError
from tidings.brokers.settings import KafkaSettings
from tidings.engine.engine import Engine
from tidings.engine.newsdesk import HeadlineIndex
from tidings.errors import SettingsConflictError, TidingsError, UnavailableError
from tidings.state.changelog import lacks_articles
from tidings.state.changes import change_records
from tidings.state.control import Control
from tidings.state.holds import Lookahead
from tidings.state.identities import restore_identities
from tidings.state.replica import ReloadNeededError, Replica
from tidings.state.settings import SharedSettings
from tidings.state.tables import ControlRecords

FOLLOW_SECONDS, VERIFY_SECONDS = 0.1, 0.25
REBUILDING = "Redis is being rebuilt, and does not yet know which articles are hidden; this needs a running worker"
log = logging.getLogger(__name__)


class Service:
    def __init__(
        self,
        control: Control,
        shared: SharedSettings,
        metrics: RequestMetrics,
        notice: str = "",
        kafka: KafkaSettings | None = None,
    ) -> None:
        self.control, self.metrics, self.notice = control, metrics, notice
        self.replica = Replica(control.store, shared)
        self.replica.may_load = False  # what is loaded must be verified before any request sees it
        self.batcher = Batcher(self.replica, self.check_ready)
        self.traffic, self.checkup, self.headlines = Traffic(), Checkup(control, kafka), HeadlineIndex()
        self.model_lock = asyncio.Lock()
        self.just_titled: dict[str, None] = {}  # the latest articles sent with a title, which a worker may not have yet
        self.control_lock, self.audience_lock = asyncio.Lock(), asyncio.Lock()
        self._failure: str | None = None
        self._logged: str | None = None
        self._is_verified = False
        self._holding: asyncio.Task[None] | None = None
        self.ignored, self.addresses = IgnoredLately(), Addresses(self.replica)
        self.replica.listeners += [self.traffic.note, self.ignored.note]

    def check_store(self) -> None:
        """Fail at once while the store is known to be down, where a request would otherwise wait for its timeout."""
        if self._failure:
            raise UnavailableError(self._failure)

    def check_ready(self) -> None:
        """Call it again after any read: the store may have turned out to be another meanwhile."""
        self.check_store()
        if not self._is_verified:
            raise UnavailableError(REBUILDING)

    async def current_engine(self) -> Engine:
        self.check_ready()
        await self.replica.catch_up()
        self.check_ready()
        return self.replica.engine

    async def change(self, caller: Caller, text: str, records: ControlRecords | None = None) -> None:
        """Write to the control topic, and list it among the changes. It is in force here when this returns."""
        await self.control.write({**(records or {}), **await change_records(self.control.store, caller.key, text)})
        with contextlib.suppress(UnavailableError):  # it is stored, whatever becomes of this process's copy
            await self.replica.catch_up()

    async def start(self) -> None:
        if self.replica.head < 0:
            await self.replica.reload()
            with contextlib.suppress(UnavailableError, RebalanceError):  # `follow` tries again
                await self._verify()

    async def follow(self) -> None:
        """Keep up with the journal, so that no request finds much of it left to apply."""
        try:
            while True:
                await self._follow_once()
                await asyncio.sleep(FOLLOW_SECONDS if self._is_verified else VERIFY_SECONDS)
        finally:
            self._stop_holding()
            self.checkup.stop()

    async def _follow_once(self) -> None:
        try:
            try:
                await self.replica.catch_up()
            except ReloadNeededError:
                self._is_verified = False
                self._stop_holding()
                await self.replica.reload()
            if not self._is_verified:
                self._failure = None
                await self._verify()
        except SettingsConflictError:
            raise
        except RebalanceError:
            return
        except TidingsError as error:
            self._failure = str(error)
        else:
            self._failure = None
        if (state := self._failure or (None if self._is_verified else REBUILDING)) != self._logged:
            self._logged = state
            log.log(logging.WARNING if state else logging.INFO, f"not ready: {state}" if state else "ready again")

    async def _verify(self) -> None:
        """A store that was emptied or restored looks whole, so only Kafka can tell whether it is."""
        await self.control.sync()
        if not await lacks_articles(self.control):
            await restore_identities(self.control.broker, self.control.store)
            await (lookahead := Lookahead(self.control)).catch_up()
            await self.replica.catch_up()
            self._is_verified = True
            self._holding = asyncio.create_task(lookahead.run())

    def _stop_holding(self) -> None:
        if self._holding:
            self._holding.cancel()
