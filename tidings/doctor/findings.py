"""What a check found."""

from collections.abc import Awaitable
from typing import Literal, NamedTuple

from tidings.errors import TidingsError


class Finding(NamedTuple):
    status: Literal["ok", "warn", "FAIL"]
    subject: str
    text: str
    """Unless all is well, the cause and then the remedy."""


async def attempted(subject: str, check: Awaitable[Finding]) -> Finding:
    """A check that cannot be made has failed."""
    try:
        return await check
    except TidingsError as error:
        return Finding("FAIL", subject, str(error))
