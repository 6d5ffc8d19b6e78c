"""Where Redis is."""

import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from tidings.settings import Settings


class RedisSettings(Settings, frozen=True, kw_only=True):
    redis: Annotated[str, Meta(description="Redis, as redis://[:password@]host:port/db; rediss:// for TLS.")] = (
        "redis://127.0.0.1:6379/0"
    )

    def __post_init__(self) -> None:
        if not self.redis.startswith(("redis://", "rediss://", "unix://")):
            raise ValueError("`redis` is a URL that starts with redis://, rediss:// or unix://")

    def __rich_repr__(self) -> Iterator[tuple[str, object]]:  # type: ignore[override]
        yield "redis", self.address

    @property
    def address(self) -> str:
        """The URL without its login or options."""
        return re.sub(r"(?<=//).*@", "", self.redis).partition("?")[0]
