"""Redis as a local server."""

from streams.services import programs
from streams.services.server import HOST, LocalServer


class RedisServer(LocalServer):
    """Writes an append-only file and never evicts. `config` holds redis.conf directives, as `{"maxmemory": "8mb"}`."""

    name = "Redis"
    _ready_line = b"Ready to accept connections"

    @property
    def url(self) -> str:
        return f"redis://{HOST}:{self.port}/0"

    def _prepare(self) -> list[str]:
        defaults = {
            "bind": HOST,
            "port": self.port,
            "appendonly": "yes",
            "save": '""',
            "maxmemory-policy": "noeviction",
        }
        file = self.folder / "redis.conf"
        file.write_text("".join(f"{name} {value}\n" for name, value in (defaults | self.config).items()))
        return [programs.redis_server(), str(file)]
