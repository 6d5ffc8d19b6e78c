"""Real Kafka and Redis on loopback, without Docker."""

from streams.services.kafka import KafkaServer
from streams.services.redis import RedisServer
from streams.services.server import LocalServer, free_port

__all__ = ["KafkaServer", "LocalServer", "RedisServer", "free_port"]
