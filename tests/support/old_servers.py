"""Earlier releases of Kafka, which need ZooKeeper, and of Redis."""

import contextlib

from streams.services import KafkaServer, LocalServer, RedisServer, programs
from streams.services.server import HOST


def java(version):
    return [programs.java(), "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", programs.kafka_class_path(version)]


class ZooKeeper(LocalServer):
    name = "ZooKeeper"
    _ready_line = b"Snapshotting"

    def _prepare(self):
        lines = f"dataDir=data\nclientPort={self.port}\nclientPortAddress={HOST}\nadmin.enableServer=false\n"
        (self.folder / "zoo.cfg").write_text(lines)
        return [*java(self.version), "org.apache.zookeeper.server.ZooKeeperServerMain", "zoo.cfg"]


class OldKafka(KafkaServer):
    _ready_line = b"] started"

    def _prepare(self):
        properties = {
            "listeners": f"PLAINTEXT://{self.address}",
            "log.dirs": "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "group.initial.rebalance.delay.ms": 0,
        }
        lines = "".join(f"{name}={value}\n" for name, value in (properties | self.config).items())
        (self.folder / "server.properties").write_text(lines)
        return [*java(self.version), "kafka.Kafka", "server.properties"]


@contextlib.contextmanager
def old_kafka(folder, version, config=None):
    keeper = ZooKeeper(folder / "zookeeper")
    kafka = OldKafka(folder / "kafka", config={"zookeeper.connect": f"{HOST}:{keeper.port}"} | (config or {}))
    keeper.version = kafka.version = version
    with keeper, kafka:
        yield kafka


class OldestRedis(RedisServer):
    def _prepare(self):
        return [programs.redis_server("6.2"), *super()._prepare()[1:]]
