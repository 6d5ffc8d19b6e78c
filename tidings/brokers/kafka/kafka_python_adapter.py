"""Every use of kafka-python's private parts. Check each before raising its bound in pyproject.toml."""

from contextlib import suppress
from typing import Any

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import KafkaError


class AdminClient(KafkaAdminClient):  # type: ignore[misc]
    def describe_cluster(self) -> Any:
        try:
            return super().describe_cluster()
        except KeyError:  # it expects a field that brokers before 3.7 do not send
            return self._manager.run(self._get_cluster_metadata, [])


def abort_producer(producer: KafkaProducer) -> None:
    """Drop the unconfirmed records and close.

    `close(timeout=0)` alone raises while it flushes and leaves the sender running, to deliver them after later ones.
    """
    producer._sender.force_close()
    producer._sender.join(1)
    with suppress(KafkaError):
        producer.close(timeout=0)
