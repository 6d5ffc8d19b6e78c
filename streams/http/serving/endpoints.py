"""An endpoint is a typed function. Its signature decides both what is accepted and what OpenAPI says.

    @endpoint("GET", "/v1/articles/{article_id}/similar", Role.READ)
    async def similar(service: Service, article_id: str, query: ListOptions) -> Selection: ...

`query` and `body` are Structs; `records`, annotated with an event type, is a body of events; `caller` says who asks,
and for the public key, `public` checks tokens.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_type_hints

from litestar.types import Receive, Scope, Send

from streams.http.serving.access import Role

Method = Literal["GET", "POST", "PUT", "DELETE"]
Function = Callable[..., Awaitable[Any]]
JSON, PROBLEM_JSON = b"application/json", b"application/problem+json"


@dataclass(frozen=True, eq=False)
class Endpoint:
    method: Method
    path: str
    role: Role
    status: int
    function: Function
    types: dict[str, Any]
    errors: dict[int, str]
    """Those that are particular to it, by status."""
    also: tuple[Role, ...] = ()
    """Other keys that may call it."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def path_ids(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)


def endpoint(
    method: Method,
    path: str,
    role: Role,
    status: int = 200,
    errors: dict[int, str] | None = None,
    also: tuple[Role, ...] = (),
) -> Callable[[Function], Endpoint]:
    return lambda function: Endpoint(
        method, path, role, status, function, get_type_hints(function, include_extras=True), errors or {}, also
    )


@dataclass(slots=True)
class Reply:
    """A response that is ready to send. It costs a fraction of the framework's own."""

    body: bytes
    media_type: bytes = JSON
    status: int = 200
    headers: Sequence[tuple[bytes, bytes]] = ()
    cache_control: bytes = b"no-store"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = [(b"cache-control", self.cache_control), (b"x-content-type-options", b"nosniff"), *self.headers]
        if self.status != 204:
            headers += [(b"content-type", self.media_type), (b"content-length", b"%d" % len(self.body))]
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": self.body, "more_body": False})
