"""Uvicorn's HTTP/1.1, with a limit on a request's head, errors as problem documents, and one write a response."""

import asyncio
import sys
from typing import Any, cast

import httptools
import msgspec
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from streams.http.serving.endpoints import PROBLEM_JSON
from streams.http.serving.problems import ProblemError

MAX_HEAD_BYTES = 64 * 1024


class Protocol(HttpToolsProtocol):
    _head_bytes = 0
    _is_in_head = False
    _data = b""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, _JoinedWrites(transport, self.loop))

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_in_head, self._head_bytes = True, 0

    def on_headers_complete(self) -> None:
        self._is_in_head = False
        super().on_headers_complete()

    def data_received(self, data: bytes) -> None:
        """The parser would keep any amount. Only reads that lie wholly within a head count, so no body ever does."""
        self._head_bytes, self._data = self._head_bytes + len(data), data
        super().data_received(data)
        self._data = b""
        if self._is_in_head and self._head_bytes > MAX_HEAD_BYTES:
            self._refuse(f"the request's line and headers are over {MAX_HEAD_BYTES:,} bytes")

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
