"""Every use of kafka-python's private parts. Check each before raising its bound in pyproject.toml."""

from contextlib import suppress

from kafka import KafkaProducer
from kafka.errors import KafkaError


def abort_producer(producer: KafkaProducer) -> None:
    """Drop the unconfirmed records and close.

    `close(timeout=0)` alone raises while it flushes and leaves the sender running, to deliver them after later ones.
    """
    producer._sender.force_close()
    producer._sender.join(1)
    with suppress(KafkaError):
        producer.close(timeout=0)
