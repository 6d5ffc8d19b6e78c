"""Every use of uvicorn's private and undocumented parts. Check each before raising its bound in pyproject.toml.

Uvicorn's own protocol waits for ever for a request, keeps a head of any size, and drops the body of a request that
offers HTTP/2. `python -m benchmarks.protocols` compares the cost of the two.
"""

import asyncio
import contextlib
import sys
from collections.abc import Iterator
from typing import Any, cast

import httptools
import msgspec
import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from streams.http.serving.endpoints import PROBLEM_JSON
from streams.http.serving.problems import ProblemError
from streams.http.serving.timeouts import KEEP_ALIVE_SECONDS, REQUEST_SECONDS, ClientTimeouts

MAX_HEAD_BYTES = 64 * 1024


class EmbeddedServer(uvicorn.Server):
    """Leaves signals to the program that runs it, which sets `should_exit`."""

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


class HttpProtocol(HttpToolsProtocol):
    def __init__(self, timeouts: ClientTimeouts, **uvicorn_arguments: Any) -> None:
        super().__init__(**uvicorn_arguments)
        self._timeouts = timeouts
        self._is_in_request = self._is_in_head = False
        self._head_bytes = 0
        self._data = b""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, _JoinedWrites(transport, self.loop))
        self._timeouts.start(self.transport, REQUEST_SECONDS)
        if len(self.connections) > self._timeouts.max_connections:
            self._timeouts.evict_oldest()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._timeouts.stop(self.transport)

    def data_received(self, data: bytes) -> None:
        """Only reads that lie wholly within a head count towards its limit, so no body ever does."""
        self._head_bytes, self._data = self._head_bytes + len(data), data
        super().data_received(data)
        self._data = b""
        if self._is_in_request:
            self._timeouts.extend(self.transport, len(data))
        if self._is_in_head and self._head_bytes > MAX_HEAD_BYTES:
            self._refuse(f"the request's line and headers are over {MAX_HEAD_BYTES:,} bytes")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_in_request = self._is_in_head = True
        self._head_bytes = 0
        self._timeouts.start(self.transport, REQUEST_SECONDS)

    def on_headers_complete(self) -> None:
        self._is_in_head = False
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._is_in_request = False
        self._update_timeout()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._update_timeout()

    def _update_timeout(self) -> None:
        """Between requests, the client is timed unless it is the one waiting, for an answer that it is able to read."""
        if self._is_in_request or self not in self.connections:
            return
        if self.cycle is None or self.cycle.response_complete or self.flow.write_paused:
            self._timeouts.start(self.transport, KEEP_ALIVE_SECONDS)
        else:
            self._timeouts.stop(self.transport)

    def send_400_response(self, msg: str) -> None:
        self._refuse("this is not valid HTTP/1.1; in a URL, percent-encode spaces and all that is not ASCII")

    def _refuse(self, detail: str) -> None:
        body = msgspec.json.encode(ProblemError(400, detail).problem)
        head = b"HTTP/1.1 400 Bad Request\r\ncontent-type: %s\r\ncontent-length: %d\r\nconnection: close\r\n\r\n"
        self.transport.write(head % (PROBLEM_JSON, len(body)) + body)
        self.transport.close()

    def _should_upgrade(self) -> bool:
        return self._get_upgrade() is not None

    def handle_websocket_upgrade(self) -> None:
        """Java's client offers HTTP/2 by default, and the parser then drops the body. Parse again without the offer."""
        stopped = sys.exception()
        assert isinstance(stopped, httptools.HttpParserUpgrade)
        lines = [b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)]
        lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.data_received(b"\r\n".join([*lines, b"", self._data[stopped.args[0] :]]))


class _JoinedWrites:
    """Uvicorn writes head and body apart, and a write to a socket is the dearest step of a request."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop, self.is_closing = transport, loop, transport.is_closing
        self._held = b""

    def write(self, data: bytes) -> None:
        if self._held:
            data, self._held = self._held + data, b""
            self._transport.write(data)
        else:
            self._held = data
            self._loop.call_soon(self._flush)  # in case nothing follows

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def _flush(self) -> None:
        data, self._held = self._held, b""
        if data and not self.is_closing():
            self._transport.write(data)
