"""How often to poll, and how much one feed may cost."""

from typing import NamedTuple


class Limits(NamedTuple):
    interval: float = 60
    timeout: float = 20
    """Seconds for the whole download, redirects included."""
    max_megabytes: float = 20
    """After decompression."""
    parse_timeout: float = 60
