"""What an operator can change about the server."""

import re
from collections.abc import Iterator
from ipaddress import ip_network
from typing import Annotated

from msgspec import Meta

from tidings.settings import Settings

_PRIVATE_NETWORKS = "127.0.0.0/8,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,::1,fc00::/7"
_ORIGIN = re.compile(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?/?", re.IGNORECASE | re.ASCII)
_SHORTEST_SECRET = 16


def listed(setting: str) -> list[str]:
    return setting.replace(",", " ").split()


class ServerSettings(Settings, frozen=True, kw_only=True):
    host: Annotated[str, Meta(min_length=1, description="The address to listen on. Any but loopback needs a key.")] = (
        "127.0.0.1"
    )
    port: Annotated[int, Meta(ge=0, le=65_535, description="The port to listen on; 0 picks a free one.")] = 8000
    read_key: Annotated[str, Meta(description="The API key that reads lists, articles and metrics.")] = ""
    write_key: Annotated[str, Meta(description="The API key that sends articles and interactions.")] = ""
    editor_key: Annotated[str, Meta(description="The API key for stories, rules and placements, and no reader.")] = ""
    admin_key: Annotated[str, Meta(description="The API key for erasure, the console and all else.")] = ""
    public_key: Annotated[str, Meta(description="The key of the browser script. It is no secret.")] = ""
    origins: Annotated[str, Meta(description="The sites that may use it, as https://news.example[,...].")] = ""
    signing_secret: Annotated[str, Meta(description="Signs the ids that the browser script may use.")] = ""
    public_attributes: Annotated[str, Meta(description="The attributes that browsers are sent.")] = (
        "image,author,premium"
    )
    public_rate: Annotated[
        float, Meta(gt=0, le=1e6, description="Requests a second from one browser's address, to each process.")
    ] = 10
    proxies: Annotated[str, Meta(description="The networks whose X-Forwarded-For is believed.")] = _PRIVATE_NETWORKS

    def __post_init__(self) -> None:
        if self.public_key and not (listed(self.origins) and len(self.signing_secret) >= _SHORTEST_SECRET):
            raise ValueError(
                f"`public_key` needs `origins`, and a `signing_secret` of {_SHORTEST_SECRET} characters or more"
            )
        if self.public_key and self.public_key in (
            self.read_key,
            self.write_key,
            self.editor_key,
            self.admin_key,
            self.signing_secret,
        ):
            raise ValueError("`public_key` is in every page, so it must not be any other key")
        if not all(map(_ORIGIN.fullmatch, listed(self.origins))):
            raise ValueError("each of `origins` is a scheme and a host with no path or *, such as https://news.example")
        for network in listed(self.proxies):
            ip_network(network)
        for name in ("read_key", "write_key", "editor_key", "admin_key", "public_key"):
            if not all("!" <= character <= "~" for character in getattr(self, name)):
                raise ValueError(f"`{name}` travels in a header, so it is ASCII with no spaces")

    def __rich_repr__(self) -> Iterator[tuple[str, object]]:  # type: ignore[override]
        yield from (("host", self.host), ("port", self.port))

    @property
    def has_keys(self) -> bool:
        return bool(self.read_key or self.write_key or self.editor_key or self.admin_key or self.public_key)


class ServerProcessSettings(Settings, frozen=True, kw_only=True):
    processes: Annotated[
        int, Meta(ge=1, le=256, description="Server processes; each uses a core and holds the catalogue.")
    ] = 1
    backend_timeout: Annotated[
        float, Meta(ge=0.1, le=60, description="Seconds that a request waits for Kafka or Redis before a 503.")
    ] = 3
