"""The ways in which a source's records can be written."""

from collections.abc import Sequence
from typing import Any, Protocol

import msgspec

from tidings.brokers.broker import Record
from tidings.errors import BadEventError


class Format(Protocol):
    async def prepare(self, records: Sequence[Record]) -> None:
        """Fetch whatever it takes to parse these. Raises `UnavailableError`, and never blames a record."""

    def value(self, value: bytes) -> Any:
        """As JSON's types. Raises `BadEventError`."""

    def key(self, key: bytes) -> Any: ...


class Json:
    async def prepare(self, records: Sequence[Record]) -> None:
        """A record describes itself."""

    def value(self, value: bytes) -> Any:
        try:
            return msgspec.json.decode(value)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            hint = '; if it is Avro, set `format = "avro"`' if value.startswith(b"\0") else ""
            raise BadEventError(f"not JSON: {error}{hint}") from None

    def key(self, key: bytes) -> Any:
        return key.decode(errors="replace")
