"""Every use of aiokafka's private and undocumented parts. Check each before raising its bound in pyproject.toml."""

import asyncio
import functools
from collections.abc import Callable
from typing import Any

import aiokafka.client
import aiokafka.conn
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.abc import AbstractTokenProvider
from aiokafka.conn import OAuthAuthenticator, create_conn, get_ip_port_afi
from aiokafka.protocol.metadata import MetadataRequest

CONNECT_SECONDS = 4
_METADATA_WITH_TOPIC_IDS = 10


class Positions:
    """The consumer's positions in its present assignment. Its own `position` can wait, and fails after a rebalance."""

    def __init__(self, consumer: AIOKafkaConsumer) -> None:
        self._assignment = consumer._subscription.subscription.assignment

    def of(self, partition: TopicPartition) -> int | None:
        state = self._assignment.state_value(partition)
        return state.position if state.has_valid_position else None

    def lag(self, partition: TopicPartition, known_end: int) -> int:
        """Records still to fetch, up to `known_end` or the last stable offset that a fetch has reported since."""
        state = self._assignment.state_value(partition)
        return max(0, max(state.lso or 0, known_end) - state.position) if state.has_valid_position else 0


class AsyncTokens(AbstractTokenProvider):  # type: ignore[misc]
    """kafka-python's token provider, as aiokafka wants it."""

    def __init__(self, tokens: Any) -> None:
        self._tokens = tokens

    async def token(self) -> str:
        return str(await asyncio.to_thread(self._tokens.token))

    def extensions(self) -> dict[str, str]:
        return dict(self._tokens.extensions())


class _OAuthAuthenticator(OAuthAuthenticator):  # type: ignore[misc]
    async def step(self, payload: bytes | None) -> Any:
        """aiokafka takes a refusal for a welcome. Once we acknowledge it, the broker sends its error code."""
        return (b"\x01", True) if payload else await super().step(payload)


async def _connect_promptly(*address: Any, **options: Any) -> Any:
    """A client opens one connection at a time, so a silent host would hold up the others for a request's timeout."""
    async with asyncio.timeout(CONNECT_SECONDS):
        return await create_conn(*address, **options)


def mend_connections() -> None:
    """For the whole process, since aiokafka has no options for these."""
    aiokafka.client.create_conn = _connect_promptly
    aiokafka.conn.OAuthAuthenticator = _OAuthAuthenticator


def forbid_topic_creation() -> None:
    """For the whole process. aiokafka has no option, and most brokers create any topic that it asks about."""
    aiokafka.client.MetadataRequest = functools.partial(MetadataRequest, allow_auto_topic_creation=False)


def on_metadata_update(consumer: AIOKafkaConsumer, callback: Callable[[], None]) -> None:
    consumer._client.cluster.add_listener(lambda _: callback())


async def stop_consumer(consumer: AIOKafkaConsumer) -> None:
    """With the broker down, `stop` can wait for ever."""
    stopping = asyncio.create_task(consumer.stop())
    await asyncio.wait([stopping], timeout=2)
    if stopping.cancel() or stopping.cancelled() or stopping.exception():
        for part in (consumer._fetcher, consumer._client):
            if part is not None:
                await asyncio.wait([asyncio.create_task(part.close())], timeout=1)


async def abort_producer(producer: AIOKafkaProducer) -> None:
    """Close without flushing: `stop` waits for ever on records that a dead broker cannot take."""
    producer._closed = True
    if sender := producer._sender.sender_task:
        while sender.cancel():  # once for its loop, and again for a request under way
            await asyncio.wait([sender], timeout=0.05)
    await producer.client.close()


async def probe(broker: str, security: dict[str, Any]) -> bool:
    """Connect and log in once, and let the real error through, which the public clients hide.

    Returns whether the broker's protocol has topic ids.
    """
    host, port, _ = get_ip_port_afi(broker)
    connection = await create_conn(host, port, **security)
    try:
        await connection.send(MetadataRequest([]))  # a broker that wants a login hangs up on this
        return bool(connection._versions[MetadataRequest.API_KEY][1] >= _METADATA_WITH_TOPIC_IDS)
    finally:
        connection.close()
