"""The doctor's findings, for the console's banner. They are made in the background, and only while someone asks."""

import asyncio
import time

from tidings.brokers.settings import KafkaSettings
from tidings.doctor.findings import Finding
from tidings.doctor.vitals import check_kafka_side, check_redis_side
from tidings.state.control import Control

FRESH_SECONDS = 4
_STALE_SECONDS, _FIRST_WAIT_SECONDS = 60, 2
_PATIENCE_SECONDS = 5  # a frozen broker takes far longer to time out
_SILENT = Finding("FAIL", "kafka", f"it has not answered for over {_PATIENCE_SECONDS} s; see the brokers' logs")


class Checkup:
    def __init__(self, control: Control, kafka: KafkaSettings | None) -> None:
        self.checked_at: float | None = None
        self._control, self._kafka = control, kafka
        self._findings: list[Finding] = []
        self._checking: asyncio.Task[None] | None = None

    async def findings(self) -> list[Finding]:
        """The latest. It waits only if there are none that are recent, and then briefly."""
        age = time.time() - (self.checked_at or 0)
        if age > FRESH_SECONDS and (self._checking is None or self._checking.done()):
            self._checking = asyncio.create_task(self._check())
        if age > _STALE_SECONDS and self._checking:
            self._findings, self.checked_at = [], None
            await asyncio.wait([self._checking], timeout=_FIRST_WAIT_SECONDS)
        return self._findings

    def stop(self) -> None:
        if self._checking:
            self._checking.cancel()

    async def _check(self) -> None:
        of_redis = await check_redis_side(self._control, expects_trainer=self._kafka is not None)
        overdue = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._note, [_SILENT, *of_redis])
        try:
            self._note([*await check_kafka_side(self._control, self._kafka), *of_redis])
        finally:
            overdue.cancel()

    def _note(self, findings: list[Finding]) -> None:
        self._findings, self.checked_at = findings, time.time()
