"""Everything that an endpoint may use."""

import asyncio
import logging

from streams.http.serving.metrics import RequestMetrics
from streams.http.state.batcher import Batcher
from streams.http.state.traffic import Traffic
from tidings.engine.engine import Engine
from tidings.errors import TidingsError, UnavailableError
from tidings.state.control import Control
from tidings.state.replica import Replica
from tidings.state.settings import SettingsConflictError, SharedSettings

FOLLOW_SECONDS = 0.1
log = logging.getLogger(__name__)


class Service:
    def __init__(self, control: Control, shared: SharedSettings, metrics: RequestMetrics, notice: str = "") -> None:
        self.control, self.metrics, self.notice = control, metrics, notice
        self.replica = Replica(control.store, shared)
        self.batcher = Batcher(self.replica)
        self.traffic = Traffic()
        self.just_titled: dict[str, None] = {}  # the latest articles sent with a title, which a worker may not have yet
        self.control_lock = asyncio.Lock()
        self._failure: str | None = None
        self.replica.listeners.append(self.traffic.note)

    def check_store(self) -> None:
        """Fail at once while the store is known to be down, where a request would otherwise wait for its timeout."""
        if self._failure:
            raise UnavailableError(self._failure)

    async def current_engine(self) -> Engine:
        self.check_store()
        await self.replica.catch_up()
        return self.replica.engine

    async def follow(self) -> None:
        """Keep up with the journal, so that no request finds much of it left to apply."""
        while True:
            try:
                await self.replica.catch_up()
            except SettingsConflictError:
                raise
            except TidingsError as error:
                if not self._failure:
                    log.warning("not ready: %s", error)
                self._failure = str(error)
            else:
                if self._failure:
                    log.info("ready again")
                self._failure = None
            await asyncio.sleep(FOLLOW_SECONDS)
