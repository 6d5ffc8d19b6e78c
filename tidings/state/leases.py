"""Leases let one process at a time do a job. They run on the store's clock, and lapse if their holder dies."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from tidings.errors import UnavailableError
from tidings.state import layout
from tidings.stores.store import Change, ConflictError, Store, get

LEASE_SECONDS = 10.0
_RENEWALS = 4
_RETRY_SECONDS = 0.1


class LeaseError(UnavailableError):
    """Another process has the lease."""


class Lease:
    def __init__(self, store: Store, job: str, token: bytes | None = None, seconds: float = LEASE_SECONDS) -> None:
        self.token = token or layout.new_token()
        self._store, self._job, self._seconds = store, job, seconds

    async def take(self) -> None:
        """Or renew. Raises `LeaseError` if it is another's."""
        name = self._job.encode()
        while True:
            held = await get(self._store, layout.LEASES, name)
            now = (await self._store.commit(Change())).version
            if held and not held.startswith(self.token) and int(held[layout.TOKEN_BYTES :]) > now:
                raise LeaseError(f"another process is {self._job}; try again when it has finished")
            ours = self.token + b"%d" % (now + self._seconds * 1e6)
            with contextlib.suppress(ConflictError):
                await self._store.commit(Change({layout.LEASES: {name: held}}, {layout.LEASES: {name: ours}}))
                return

    @contextlib.asynccontextmanager
    async def held(self, wait: bool = True) -> AsyncIterator[None]:
        """Waits as long as a dead holder's lease can last. If it passes to another, the block ends in `LeaseError`."""
        await self._take_within(1.2 * self._seconds if wait else 0)
        try:
            async with asyncio.timeout(None) as lost:
                renewing = asyncio.create_task(self._renew(lost))
                try:
                    yield
                finally:
                    renewing.cancel()
                    await asyncio.wait([renewing])
        except TimeoutError:
            if not lost.expired():
                raise
            raise LeaseError(f"another process took over {self._job}; see what it did before trying again") from None
        finally:
            name = self._job.encode()
            with contextlib.suppress(ConflictError, UnavailableError):  # then it lapses
                await self._store.commit(Change({layout.LEASES: {name: self.token}}, {layout.LEASES: {name: None}}))

    async def _take_within(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with contextlib.suppress(LeaseError):
                return await self.take()
            await asyncio.sleep(_RETRY_SECONDS)
        return await self.take()

    async def _renew(self, lost: asyncio.Timeout) -> None:
        while True:
            await asyncio.sleep(self._seconds / _RENEWALS)
            try:
                await self.take()
            except LeaseError:
                return lost.reschedule(0)
            except UnavailableError:
                continue  # an outage alone need not cost the work so far
