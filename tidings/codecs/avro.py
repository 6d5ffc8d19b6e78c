"""Avro in Confluent's framing: a zero byte, the id of the writer's schema in four more, and then the data."""

import io
from collections.abc import Sequence
from typing import Any

import fastavro
import msgspec
from cachetools import TTLCache

from tidings.brokers.broker import Record
from tidings.codecs.schema_registry import Schema, SchemaRegistry
from tidings.errors import BadEventError

_HEADER_BYTES = 5
_REFUSED_SECONDS, _MOST_REFUSED = 60, 100_000


class Avro:
    """An id's schema never changes, so the registry is needed only for one that this process has not met."""

    def __init__(self, registry: SchemaRegistry, reads_keys: bool) -> None:
        self._registry, self._reads_keys = registry, reads_keys
        self._schemas: dict[int, Any] = {}
        self._refused: TTLCache[int, str] = TTLCache(_MOST_REFUSED, _REFUSED_SECONDS)

    async def prepare(self, records: Sequence[Record]) -> None:
        keys = [record.key for record in records if self._reads_keys or record.value is None]
        for schema_id in {_schema_id(part) for part in (*keys, *(record.value for record in records)) if part}:
            if schema_id is not None and schema_id not in self._schemas and schema_id not in self._refused:
                try:
                    self._schemas[schema_id] = _parsed(schema_id, await self._registry.schemas(schema_id))
                except BadEventError as error:
                    self._refused[schema_id] = str(error)

    def value(self, value: bytes) -> Any:
        if (schema_id := _schema_id(value)) is None:
            raise BadEventError("not Avro: it does not start with a zero byte and a schema's id")
        if schema_id not in self._schemas:
            raise BadEventError(self._refused.get(schema_id, f"schema {schema_id} cannot be used"))
        data = io.BytesIO(value[_HEADER_BYTES:])
        try:
            read = msgspec.to_builtins(fastavro.schemaless_reader(data, self._schemas[schema_id]))
        except Exception as error:  # the library has no error of its own for garbage
            raise BadEventError(f"not Avro of schema {schema_id}: {error!r:.200}") from None
        if data.read(1):
            raise BadEventError(f"not Avro of schema {schema_id}: there are bytes left over")
        return read

    def key(self, key: bytes) -> Any:
        """Beside an Avro value, a key is as often plain text."""
        try:
            return self.value(key)
        except BadEventError:
            return key.decode(errors="replace")


def _schema_id(framed: bytes) -> int | None:
    """Ids are positive 32-bit numbers. A registry answers any other with an error that would pass for an outage."""
    schema_id = int.from_bytes(framed[1:_HEADER_BYTES], signed=True)
    return schema_id if len(framed) >= _HEADER_BYTES and framed[0] == 0 and schema_id > 0 else None


def _parsed(schema_id: int, schemas: Sequence[Schema]) -> Any:
    if not schemas:
        raise BadEventError(f"the registry has no schema {schema_id}")
    if (kind := schemas[-1].schema_type or "AVRO") != "AVRO":
        raise BadEventError(f"schema {schema_id} is {kind:.20}, and not Avro")
    named: dict[str, Any] = {}
    try:
        return [fastavro.parse_schema(msgspec.json.decode(each.schema), named) for each in schemas][-1]
    except Exception as error:
        raise BadEventError(f"schema {schema_id} is not valid Avro: {error!r:.200}") from None
