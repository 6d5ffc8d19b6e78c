"""A lean HTTP client, the same for every server, that takes little of the cores that it shares with them."""

import asyncio
import time
from collections.abc import Sequence
from itertools import cycle
from typing import Self
from urllib.parse import urlsplit

import httptools
import msgspec
import numpy as np

from benchmarks.figures import Figures

CLIENTS, SECONDS = 32, 4


def get(path: str) -> bytes:
    return f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode()


def post(path: str, document: object) -> bytes:
    body = msgspec.json.encode(document)
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n".encode() + body


class Connection(asyncio.Protocol):
    def __init__(self, url: str) -> None:
        address = urlsplit(url)
        self._host, self._port = address.hostname or "", address.port or 80
        self._parser, self._body = httptools.HttpResponseParser(self), b""
        self._answer: asyncio.Future[bytes] = asyncio.Future()

    async def __aenter__(self) -> Self:
        loop = asyncio.get_running_loop()
        self._transport, _ = await loop.create_connection(lambda: self, self._host, self._port)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._transport.close()

    def ask(self, request: bytes) -> asyncio.Future[bytes]:
        """The body of the answer. A failure raises, so that no server is timed on its errors."""
        self._answer, self._body = asyncio.Future(), b""
        self._transport.write(request)
        return self._answer

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def connection_lost(self, error: Exception | None) -> None:
        self._answer.cancel("the server hung up")

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        if (status := self._parser.get_status_code()) < 300:
            self._answer.set_result(self._body)
        else:
            self._answer.set_exception(RuntimeError(f"HTTP {status}: {self._body[:300]!r}"))


async def latencies(url: str, requests: Sequence[bytes], clients: int, seconds: float) -> list[float]:
    taken, remaining, end = [], cycle(requests), time.monotonic() + seconds

    async def client() -> None:
        async with Connection(url) as connection:
            while (started := time.monotonic()) < end:
                await connection.ask(next(remaining))
                taken.append(time.monotonic() - started)

    await asyncio.gather(*(client() for _ in range(clients)))
    return taken


async def time_requests(figures: Figures, name: str, url: str, requests: Sequence[bytes], runs: int) -> None:
    await latencies(url, requests, CLIENTS, 1)
    for _ in range(runs):
        alone = await latencies(url, requests, 1, SECONDS)
        for percentile in (50, 99):
            figures.add(f"{name}, one client, p{percentile}", "ms", np.percentile(alone, percentile) * 1000)
        started = time.monotonic()
        answered = len(await latencies(url, requests, CLIENTS, SECONDS))
        figures.add(name, "requests/s", answered / (time.monotonic() - started))
