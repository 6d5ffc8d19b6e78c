"""What an operator can change about the server."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from tidings.settings import Settings


class ServerSettings(Settings, frozen=True, kw_only=True):
    host: Annotated[str, Meta(min_length=1, description="The address to listen on. Any but loopback needs a key.")] = (
        "127.0.0.1"
    )
    port: Annotated[int, Meta(ge=0, le=65_535, description="The port to listen on; 0 picks a free one.")] = 8000
    read_key: Annotated[str, Meta(description="The API key that reads lists, articles and metrics.")] = ""
    write_key: Annotated[str, Meta(description="The API key that sends articles and interactions.")] = ""
    editor_key: Annotated[str, Meta(description="The API key for stories, rules and placements, and no reader.")] = ""
    admin_key: Annotated[str, Meta(description="The API key for erasure, the console and all else.")] = ""

    def __post_init__(self) -> None:
        for name in ("read_key", "write_key", "editor_key", "admin_key"):
            if not all("!" <= character <= "~" for character in getattr(self, name)):
                raise ValueError(f"`{name}` travels in a header, so it is ASCII with no spaces")

    def __rich_repr__(self) -> Iterator[tuple[str, object]]:  # type: ignore[override]
        yield from (("host", self.host), ("port", self.port))

    @property
    def has_keys(self) -> bool:
        return bool(self.read_key or self.write_key or self.editor_key or self.admin_key)


class ServerProcessSettings(Settings, frozen=True, kw_only=True):
    processes: Annotated[
        int, Meta(ge=1, le=256, description="Server processes; each uses a core and holds the catalogue.")
    ] = 1
    backend_timeout: Annotated[
        float, Meta(ge=0.1, le=60, description="Seconds that a request waits for Kafka or Redis before a 503.")
    ] = 3
