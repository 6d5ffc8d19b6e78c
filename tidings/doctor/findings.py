"""What a check found."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    status: Literal["ok", "warn", "FAIL"]
    subject: str
    text: str
    """Unless all is well, the cause and then the remedy."""
