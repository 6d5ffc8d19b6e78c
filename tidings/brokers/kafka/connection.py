"""Connecting with aiokafka or kafka-python, and saying in one line why it failed."""

import asyncio
import ssl
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import aiokafka.errors
import kafka.errors

from tidings.brokers.kafka.aiokafka_adapter import CONNECT_SECONDS, AsyncTokens, mend_connections, probe
from tidings.brokers.kafka.tokens import tokens_for
from tidings.brokers.settings import KafkaSettings
from tidings.errors import TidingsError, UnavailableError

OLDEST_KAFKA = "2.8"  # the first with topic ids, by which a topic that was created again is told from the old one
_CLIENT_ID = "tidings"

# Error codes of Kafka's protocol, which both libraries give as `errno`.
_LOGIN_REFUSED = {33, 34, 58}
_TOO_LARGE = "raise the topic's max.message.bytes, or send a smaller record"
_GRANT = "grant this Kafka user access to the namespace's topics and groups, and let it read any source"
_ASK_LESS = "set --partitions, --replication and --topic-retention-days to what the cluster allows"
_REMEDIES = {10: _TOO_LARGE, 18: _TOO_LARGE, 87: "give each record of a compacted topic a key"}
_REMEDIES |= dict.fromkeys((29, 30, 31), _GRANT) | dict.fromkeys((37, 38, 40, 44), _ASK_LESS)
_UNKNOWN_TOPIC = 3


def connection_options(settings: KafkaSettings) -> dict[str, Any]:
    """Keyword arguments for a client of kafka-python, or without OAUTHBEARER for one of aiokafka."""
    return {"bootstrap_servers": settings.brokers, "client_id": _CLIENT_ID, **_security_options(settings)}


def live_options(settings: KafkaSettings) -> dict[str, Any]:
    """For a client of kafka-python, which is to start from a broker that has just answered.

    Given the whole list, either library picks one at random, and may spend its deadline on a host that is switched off.
    """
    return connection_options(settings) | {"bootstrap_servers": [check_connection_blocking(settings)]}


async def live_aiokafka_options(settings: KafkaSettings) -> dict[str, Any]:
    """The same for a client of aiokafka."""
    security = await _aiokafka_security(settings)
    return {"bootstrap_servers": [await _first_to_answer(settings, security)], "client_id": _CLIENT_ID, **security}


async def check_connection(settings: KafkaSettings) -> str:
    """The first broker to let us log in. The libraries' own clients retry for long, and then hide the cause."""
    return await _first_to_answer(settings, await _aiokafka_security(settings))


async def _first_to_answer(settings: KafkaSettings, security: dict[str, Any]) -> str:
    attempts = [asyncio.create_task(_try_broker(settings, broker, security)) for broker in settings.brokers]
    failures = []
    try:
        for attempt in asyncio.as_completed(attempts):
            if isinstance(outcome := await attempt, str):
                return outcome
            failures.append(outcome)
    finally:
        for task in attempts:
            task.cancel()
    raise min(failures, key=lambda failure: isinstance(failure, UnavailableError))


def check_connection_blocking(settings: KafkaSettings) -> str:
    with ThreadPoolExecutor(1) as thread:  # the caller's thread may have an event loop already
        return thread.submit(asyncio.run, check_connection(settings)).result()


async def failing_brokers(settings: KafkaSettings) -> list[str]:
    """Those of the listed brokers that cannot be used now."""
    security = await _aiokafka_security(settings)
    outcomes = await asyncio.gather(*(_try_broker(settings, broker, security) for broker in settings.brokers))
    return [broker for broker, outcome in zip(settings.brokers, outcomes, strict=True) if outcome != broker]


def no_topic_ids(where: str) -> TidingsError:
    return TidingsError(
        f"Kafka at {where} gives its topics no ids; "
        f"use Kafka {OLDEST_KAFKA} or later, with an inter.broker.protocol.version no older than that"
    )


@contextmanager
def kafka_errors(settings: KafkaSettings) -> Iterator[None]:
    """Turn either library's errors, and timeouts, into ours: `UnavailableError` where trying again may help."""
    try:
        yield
    except (aiokafka.errors.KafkaError, kafka.errors.KafkaError, TimeoutError, ConnectionError) as error:
        code, cause = getattr(error, "errno", None), type(error).__name__
        if code in _REMEDIES and not isinstance(error, OSError):
            raise TidingsError(f"Kafka at {settings.kafka} refused ({cause}); {_REMEDIES[code]}") from error
        if code == _UNKNOWN_TOPIC:
            raise UnavailableError(
                f"Kafka at {settings.kafka} lacks a topic; check --namespace, or run `tidings worker` to create it"
            ) from error
        raise UnavailableError(
            f"Kafka at {settings.kafka} did not confirm ({cause}); check that it is running and has our topics"
        ) from error


def _security_options(settings: KafkaSettings) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if settings.uses_tls:
        options = {"security_protocol": "SSL", "ssl_context": _tls_context(settings)}
    if settings.uses_tokens:
        options["sasl_oauth_token_provider"] = tokens_for(settings)
    elif settings.kafka_username:
        options |= {"sasl_plain_username": settings.kafka_username, "sasl_plain_password": settings.kafka_password}
    else:
        return options
    protocol = "SASL_SSL" if settings.uses_tls else "SASL_PLAINTEXT"
    return options | {"security_protocol": protocol, "sasl_mechanism": settings.kafka_sasl_mechanism}


async def _aiokafka_security(settings: KafkaSettings) -> dict[str, Any]:
    mend_connections()
    options = _security_options(settings)
    if tokens := options.get("sasl_oauth_token_provider"):
        await asyncio.to_thread(tokens.current)  # here a failure has its own words, and is not taken for the broker's
        options["sasl_oauth_token_provider"] = AsyncTokens(tokens)
    return options


def _tls_context(settings: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file or None)
        if settings.kafka_cert_file:  # with no password given, OpenSSL would ask for one on the terminal
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file or None, password="")
    except OSError as error:
        files = ", ".join(filter(None, (settings.kafka_ca_file, settings.kafka_cert_file, settings.kafka_key_file)))
        raise TidingsError(f"cannot load {files} for Kafka's TLS ({error}); give unencrypted PEM files") from None
    return context


async def _try_broker(settings: KafkaSettings, broker: str, security: dict[str, Any]) -> str | TidingsError:
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            return broker if await probe(broker, security) else no_topic_ids(broker)
    except ssl.SSLCertVerificationError as error:
        return TidingsError(
            f"the certificate of Kafka at {broker} is not trusted ({error.verify_message}); "
            "check the host name and --kafka-ca-file"
        )
    except (aiokafka.errors.KafkaError, ssl.SSLError, ConnectionResetError) as error:
        if isinstance(error, aiokafka.errors.BrokerResponseError) and error.errno in _LOGIN_REFUSED:
            return _login_refused(settings, broker)
        return UnavailableError(
            f"Kafka at {broker} hung up; check that it is running, "
            "and whether it takes --kafka-tls, --kafka-cert-file or --kafka-username"
        )
    except (OSError, UnicodeError) as error:
        return UnavailableError(
            f"cannot reach Kafka at {broker} ({str(error) or 'no answer'}); "
            "set TIDINGS_KAFKA, or start one with `tidings services`"
        )


def _login_refused(settings: KafkaSettings, broker: str) -> TidingsError:
    if settings.uses_tokens:
        tokens_for(settings).discard()
        return TidingsError(
            f"Kafka at {broker} refused the token from {settings.token_flag}; "
            "check its expiry, audience and scope, --kafka-token-extensions, and that the broker takes OAUTHBEARER"
        )
    return TidingsError(
        f"Kafka at {broker} refused the login of {settings.kafka_username!r}; "
        "check --kafka-username, TIDINGS_KAFKA_PASSWORD and --kafka-sasl-mechanism"
    )
