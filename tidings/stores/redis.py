"""The store on Redis: a hash for each table, a stream for the journal, and a script for the conditional write."""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncIterator, Iterator, Sequence
from importlib.resources import files
from itertools import chain
from typing import Any

import hiredis
from redis import exceptions
from redis.asyncio import ConnectionPool

from tidings.errors import TidingsError
from tidings.stores.settings import RedisSettings
from tidings.stores.store import SCANNED_FIELDS, Change, ConflictError, Page, Receipt, StoreUnavailableError, continuing

_SCRIPT = files(__package__).joinpath("commit.lua").read_bytes()
_SCRIPT_ID = hashlib.sha1(_SCRIPT).hexdigest()
_LEAST_VERSION = (6, 2)
_ONE_PRIMARY = "give TIDINGS_REDIS the address of a single primary, with cluster mode off"
_WITHHELD = ("unknown command", "user executing the script", "ACL failure in script")
Command = tuple[Any, ...]


class _WithheldError(TidingsError):
    """We are logged in, and may not use a command or a key."""


class RedisStore:
    """Once it has been written to with one `state_format`, it refuses writes with any lower one."""

    def __init__(
        self, settings: RedisSettings, namespace: str = "", timeout: float = 10.0, state_format: int = 0
    ) -> None:
        self._address, self._timeout, self._format = settings.address, timeout, state_format
        self._prefix = f"{{tidings:{namespace}}}:" if namespace else "{tidings}:"
        self._clock, self._journal = self._prefix + "clock", self._prefix + "journal"
        try:
            options = {"protocol": 2, "socket_timeout": None, "socket_connect_timeout": min(timeout, 3)}
            self._pool = ConnectionPool.from_url(settings.redis, **options)
            self._idle = [self._pool.make_connection()]
        except (ValueError, TypeError):  # their text may hold the password
            raise TidingsError(
                f"cannot use {self._address} as a Redis URL; check its port and options, and percent-encode a password"
            ) from None

    async def read(self, table: str, fields: Sequence[bytes], after: int | None = None) -> Page:
        """In this order no transaction is needed, which a Redis that is out of memory would refuse."""
        commands: list[Command] = [("HGET", self._clock, "head")]
        if fields:
            commands.append(("HMGET", self._prefix + table, *fields))
        if after is not None:
            commands.append(("XRANGE", self._journal, after + 1, "+"))
        replies = await self._ask(*commands)
        head, values = int(replies[0] or 0), replies[1] if fields else []
        if after is None:
            return Page(values, head, [])
        entries = [(int(name[:-2]), int(entry[1]), entry[3]) for name, entry in replies[-1]]
        return Page(values, head, continuing(after, head, entries))

    async def scan(self, table: str, part: int = SCANNED_FIELDS) -> AsyncIterator[dict[bytes, bytes]]:
        cursor = None
        while cursor != b"0":
            ((cursor, flat),) = await self._ask(("HSCAN", self._prefix + table, cursor or 0, "COUNT", part))
            yield dict(zip(flat[::2], flat[1::2], strict=True))

    async def count(self, table: str) -> int:
        return int((await self._ask(("HLEN", self._prefix + table)))[0])

    async def commit(self, change: Change) -> Receipt:
        steps = list(_steps(change))
        is_journalled = change.entry is not None or bool(change.write or change.drop)
        call = [len(steps) + 2, self._clock, self._journal, *(self._prefix + table for table, _, _ in steps)]
        call += [int(is_journalled), change.entry or b"", change.trim_before, self._format]
        for _, name, arguments in steps:
            call += [name, len(arguments), *arguments]
        with self._errors():
            try:
                (reply,) = await self._send([("EVALSHA", _SCRIPT_ID, *call)])
            except exceptions.NoScriptError:
                (reply,) = await self._send([("EVAL", _SCRIPT, *call)])
        if len(reply) == 1:
            raise ConflictError(steps[reply[0]][0])
        return Receipt(*map(int, reply))

    async def check(self) -> None:
        info = await self.info()
        if tuple(map(int, info["redis_version"].split(".")[:2])) < _LEAST_VERSION:
            raise TidingsError(f"Redis at {self._address} is version {info['redis_version']}; use 6.2 or later")
        mode = info.get("redis_mode") or info.get("server_mode")  # the second is Valkey's
        if mode == "cluster" or info.get("cluster_enabled") == "1":
            raise self._unsupported("Cluster")
        if mode == "sentinel":
            raise self._unsupported("Sentinel")
        # The volatile policies drop only keys that expire, and none of ours does.
        if (policy := info.get("maxmemory_policy", "")).startswith("allkeys"):
            raise TidingsError(
                f"Redis at {self._address} may drop our data ({policy}); set its maxmemory-policy to noeviction"
            )

    async def info(self) -> dict[str, str]:
        """Only `redis_version` and `redis_mode` if INFO is withheld, as it is with the other @dangerous commands."""
        try:
            lines = (await self._ask(("INFO",)))[0].decode().splitlines()
        except _WithheldError:
            (flat,) = await self._ask(("HELLO", 2))
            hello = dict(zip(flat[::2], flat[1::2], strict=True))
            return {"redis_version": hello[b"version"].decode(), "redis_mode": hello[b"mode"].decode()}
        return dict(line.split(":", 1) for line in lines if ":" in line)

    async def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            await connection.disconnect(nowait=True)

    async def _ask(self, *commands: Command) -> list[Any]:
        """For commands that change nothing, and so can be sent again when an idle connection turns out to be closed."""
        with self._errors():
            try:
                return await self._send(commands)
            except exceptions.ConnectionError:
                await self.close()
                return await self._send(commands)

    async def _send(self, commands: Sequence[Command]) -> list[Any]:
        """The client's own command layer would cost more than the round trip, and its timeout can swallow a cancel."""
        connection = self._idle.pop() if self._idle else self._pool.make_connection()
        try:
            async with asyncio.timeout(self._timeout):
                await connection.send_packed_command(b"".join(map(hiredis.pack_command, commands)), check_health=False)
                replies = [await connection.read_response() for _ in commands]
        except BaseException:
            await connection.disconnect(nowait=True)
            raise
        self._idle.append(connection)
        return replies

    def _unsupported(self, kind: str) -> TidingsError:
        return TidingsError(f"{self._address} is a Redis {kind}, which Tidings does not support; {_ONE_PRIMARY}")

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        where = f"Redis at {self._address}"
        try:
            yield
        except exceptions.AuthenticationError as error:
            raise TidingsError(f"{where} refused us ({error}); check the login in TIDINGS_REDIS") from None
        except (exceptions.AskError, exceptions.ClusterDownError):
            raise self._unsupported("Cluster") from None
        except exceptions.OutOfMemoryError:
            raise StoreUnavailableError(f"{where} is out of memory; raise its maxmemory") from None
        except exceptions.ResponseError as error:
            if str(error).startswith("FENCED"):
                raise TidingsError(f"a later release of Tidings has written to {where}; upgrade this one") from None
            if "cluster mode" in str(error):  # it has only database 0
                raise self._unsupported("Cluster") from None
            if isinstance(error, exceptions.NoPermissionError) or any(each in str(error) for each in _WITHHELD):
                remedy = f"give the user in TIDINGS_REDIS ~{self._prefix}* +@all -@dangerous"
                raise _WithheldError(f"{where} does not allow us a command or key ({error}); {remedy}") from None
            raise StoreUnavailableError(f"{where} refused a command ({error}); see its log") from None
        except (exceptions.RedisError, OSError) as error:
            remedy = "set TIDINGS_REDIS, or start one with `tidings services`"
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                remedy = "check the host name, or add ?ssl_ca_certs=FILE to TIDINGS_REDIS"
            cause = str(error).rstrip(".") or "no answer"
            raise StoreUnavailableError(f"cannot reach {where} ({cause}); {remedy}") from None


def _steps(change: Change) -> Iterator[tuple[str, str, list[Any]]]:
    for table, expected in change.expect.items():
        yield (
            table,
            "EXPECT",
            [change.read_at.get(table, ""), *[part or b"" for part in chain.from_iterable(expected.items())]],
        )
    for table in change.drop:
        yield table, "UNLINK", []
    for table, values in change.write.items():
        if None in values.values():
            yield table, "HDEL", [name for name, value in values.items() if value is None]
            values = {name: value for name, value in values.items() if value is not None}
        yield table, "HSET", list(chain.from_iterable(values.items()))
