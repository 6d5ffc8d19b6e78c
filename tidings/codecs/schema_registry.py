"""Reads schemas from a registry that has Confluent's API."""

import asyncio
import math
import ssl
import time
from concurrent.futures import Future, ThreadPoolExecutor
from urllib.parse import quote

import httpx
import msgspec
from msgspec import Struct

from tidings.brokers.settings import KafkaSettings
from tidings.errors import TidingsError, UnavailableError

TIMEOUT_SECONDS = 3.0
_BRIEF_SECONDS = 0.02
_SILENT = "does not answer; check that it is running"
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
        self._threads = ThreadPoolExecutor(2, "schema-registry")
        self._asking: dict[int, Future[list[Schema] | UnavailableError]] = {}
        self._silent_at = -math.inf

    async def schemas(self, schema_id: int) -> list[Schema]:
        """Those that it refers to, and then the schema itself. None at all if the registry says that there is none.

        Every other failure is an `UnavailableError`, since it says nothing against the record that has this id. Once
        the registry has let a request time out, callers do not wait for the next: it goes on, for a later call.
        """
        if schema_id not in self._asking:
            self._asking[schema_id] = self._threads.submit(self._ask, schema_id)
        asking, is_silent = self._asking[schema_id], time.monotonic() < self._silent_at + 3 * TIMEOUT_SECONDS
        await asyncio.wait([asyncio.wrap_future(asking)], timeout=_BRIEF_SECONDS if is_silent else None)
        if not asking.done():
            raise self._unavailable(_SILENT)
        self._asking.pop(schema_id, None)
        if isinstance(found := asking.result(), UnavailableError):
            raise found
        return found

    def _ask(self, schema_id: int) -> list[Schema] | UnavailableError:
        try:
            with httpx.Client(auth=self._login, verify=self._tls, timeout=TIMEOUT_SECONDS) as client:
                answer = client.get(f"{self._address}/schemas/ids/{schema_id}")
                self._silent_at = -math.inf
                if answer.status_code == 404 and _error_code(answer) == _NO_SUCH_SCHEMA:
                    return []
                return self._with_references(client, answer, set())
        except httpx.TimeoutException:
            self._silent_at, problem = time.monotonic(), _SILENT
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            check = "--schema-registry-username and its password" if status in (401, 403) else "--schema-registry"
            problem = f"answered {status} for schema {schema_id}; check {check}"
        except msgspec.DecodeError:
            problem = "did not answer with a schema; check --schema-registry"
        except httpx.HTTPError as error:
            problem = f"cannot be reached ({str(error) or type(error).__name__}); check that it is running"
        return self._unavailable(problem)

    def _with_references(self, client: httpx.Client, answer: httpx.Response, asked: set[str]) -> list[Schema]:
        schema, found = msgspec.json.decode(answer.raise_for_status().content, type=Schema), []
        for reference in schema.references or ():
            url = f"{self._address}/subjects/{quote(reference.subject, safe='')}/versions/{reference.version}"
            if url not in asked:
                asked.add(url)
                found += self._with_references(client, client.get(url), asked)
        return [*found, schema]

    def _unavailable(self, problem: str) -> UnavailableError:
        return UnavailableError(f"the schema registry at {self._address} {problem}")


def _error_code(answer: httpx.Response) -> int | None:
    try:
        return msgspec.json.decode(answer.content, type=_Refusal).error_code
    except msgspec.DecodeError:
        return None
