"""Listens, and serves the application until told to stop."""

import asyncio
import contextlib
import ipaddress
import socket
from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import uvicorn

from streams.http.serving.access import Access
from streams.http.serving.app import make_app
from streams.http.serving.timeouts import KEEP_ALIVE_SECONDS, ClientTimeouts
from streams.http.serving.uvicorn_adapter import EmbeddedServer, HttpProtocol
from streams.http.settings import ServerSettings
from streams.http.state.service import Service
from tidings.errors import TidingsError

_SHUTDOWN_SECONDS = 8


def bind(settings: ServerSettings) -> socket.socket:
    """Take the port early, so that a mistake shows at once. Connections are refused until the server runs."""
    try:
        found = socket.getaddrinfo(settings.host.strip("[]"), settings.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise TidingsError(f"cannot listen on {settings.host} ({error}); change --host") from None
    family, kind, protocol, _, address = min(found)  # IPv4 first
    if not (settings.has_keys or ipaddress.ip_address(address[0]).is_loopback):
        raise TidingsError(
            f"{settings.host} is open to other machines, and there is no API key; "
            "set TIDINGS_READ_KEY, TIDINGS_WRITE_KEY and TIDINGS_ADMIN_KEY"
        )
    listener = socket.socket(family, kind, protocol)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    with contextlib.ExitStack() as unless_bound, _listening_errors(address):
        unless_bound.callback(listener.close)
        listener.bind(address)
        unless_bound.pop_all()
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(EmbeddedServer):
    """`await run_on(listener)`; setting `should_exit` lets the requests under way finish, and returns from it."""

    def __init__(self, service: Service, settings: ServerSettings) -> None:
        self._service, self._timeouts = service, ClientTimeouts()
        super().__init__(
            uvicorn.Config(
                make_app(service, Access(settings)),
                http=cast(type[asyncio.Protocol], partial(HttpProtocol, self._timeouts)),
                ws="none",
                lifespan="off",
                interface="asgi3",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            )
        )

    async def run_on(self, listener: socket.socket) -> None:
        await self._service.start()
        with _listening_errors(listener.getsockname()):  # two can bind to one port while neither listens
            listener.listen()
        following, timing = asyncio.create_task(self._service.follow()), asyncio.create_task(self._timeouts.run())
        following.add_done_callback(lambda _: setattr(self, "should_exit", True))
        try:
            await self.serve([listener])
        finally:
            following.cancel()
            timing.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await following  # raises what ended it


@contextlib.contextmanager
def _listening_errors(address: tuple[Any, ...]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TidingsError(f"cannot listen on {address[0]}:{address[1]} ({error.strerror}); change --port") from None
