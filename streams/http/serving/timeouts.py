"""Timeouts for connections on which the server is waiting for the client, so that they cannot keep others out."""

import asyncio
import resource

REQUEST_SECONDS = 5
MIN_BYTES_PER_SECOND = 10_000
KEEP_ALIVE_SECONDS = 75  # longer than a proxy's usual minute, so that the proxy is the one to close
_CONNECTIONS_SHARE_OF_FILES = 0.75  # the rest is for Redis, Kafka and models


class ClientTimeouts:
    """Time is counted in ticks of the event loop, so a client is not blamed for seconds in which the server stalled."""

    def __init__(self) -> None:
        open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        self.max_connections = int(open_files * _CONNECTIONS_SHARE_OF_FILES)
        self._seconds_left: dict[asyncio.Transport, float] = {}  # the longest silent first

    def start(self, connection: asyncio.Transport, seconds: float) -> None:
        self._seconds_left.pop(connection, None)
        self._seconds_left[connection] = seconds

    def stop(self, connection: asyncio.Transport) -> None:
        self._seconds_left.pop(connection, None)

    def extend(self, connection: asyncio.Transport, received_bytes: int) -> None:
        """A large body may take long while it keeps coming, but a burst buys no time for a later silence."""
        if (left := self._seconds_left.get(connection)) is not None:
            self.start(connection, min(left + received_bytes / MIN_BYTES_PER_SECOND, REQUEST_SECONDS))

    def evict_oldest(self) -> None:
        self._abort(next(iter(self._seconds_left)))

    def tick(self) -> None:
        self._seconds_left = {connection: left - 1 for connection, left in self._seconds_left.items()}
        for connection in [connection for connection, left in self._seconds_left.items() if left < 0]:
            self._abort(connection)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(1)
            self.tick()

    def _abort(self, connection: asyncio.Transport) -> None:
        self.stop(connection)
        connection.abort()  # `close` would wait for the client to read what is buffered
