"""Reads schemas from a registry that has Confluent's API."""

import ssl
from urllib.parse import quote

import httpx
import msgspec
from msgspec import Struct

from tidings.brokers.settings import KafkaSettings
from tidings.errors import TidingsError, UnavailableError

TIMEOUT_SECONDS = 3.0
_NO_SUCH_SCHEMA = 40403


class _Reference(Struct):
    subject: str
    version: int


class Schema(Struct, rename="camel"):
    schema: str
    schema_type: str | None = None  # absent for Avro
    references: list[_Reference] | None = None


class _Refusal(Struct):
    error_code: int


class SchemaRegistry:
    def __init__(self, settings: KafkaSettings) -> None:
        self._address = settings.schema_registry.rstrip("/")
        name, password = settings.schema_registry_username, settings.schema_registry_password
        self._login = (name, password) if name else None
        try:
            self._tls = ssl.create_default_context(cafile=settings.schema_registry_ca_file or None)
        except OSError as error:
            raise TidingsError(f"cannot load --schema-registry-ca-file ({error}); give a PEM file") from None

    async def schemas(self, schema_id: int) -> list[Schema]:
        """Those that it refers to, and then the schema itself. None at all if the registry says that there is none.

        Every other failure is an `UnavailableError`, since it says nothing against the record that has this id.
        """
        try:
            async with httpx.AsyncClient(auth=self._login, verify=self._tls, timeout=TIMEOUT_SECONDS) as client:
                answer = await client.get(path := f"{self._address}/schemas/ids/{schema_id}")
                if answer.status_code == 404 and _error_code(answer) == _NO_SUCH_SCHEMA:
                    return []
                found: dict[str, Schema] = {}
                await self._collect(client, path, answer, found, {path})
                return list(found.values())
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            check = "--schema-registry-username and its password" if status in (401, 403) else "--schema-registry"
            problem = f"answered {status} for schema {schema_id}; check {check}"
        except msgspec.DecodeError:
            problem = "did not answer with a schema; check --schema-registry"
        except httpx.HTTPError as error:
            problem = f"cannot be reached ({str(error) or type(error).__name__}); check that it is running"
        raise UnavailableError(f"the schema registry at {self._address} {problem}")

    async def _collect(
        self, client: httpx.AsyncClient, path: str, answer: httpx.Response, found: dict[str, Schema], asked: set[str]
    ) -> None:
        schema = msgspec.json.decode(answer.raise_for_status().content, type=Schema)
        for reference in schema.references or ():
            other = f"{self._address}/subjects/{quote(reference.subject, safe='')}/versions/{reference.version}"
            if other not in asked:
                asked.add(other)
                await self._collect(client, other, await client.get(other), found, asked)
        found[path] = schema


def _error_code(answer: httpx.Response) -> int | None:
    try:
        return msgspec.json.decode(answer.content, type=_Refusal).error_code
    except msgspec.DecodeError:
        return None
