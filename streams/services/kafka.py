"""Apache Kafka as one local KRaft node."""

import subprocess
from functools import cached_property

from streams.services import programs
from streams.services.server import HOST, LocalServer, free_port

_CLUSTER_ID = "dGlkaW5ncy1sb2NhbC0wMQ"
_JAVA_OPTIONS = (
    "-Xms128m",
    "-Xmx768m",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
)
_SMALL_AND_QUICK = {
    "node.id": 1,
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "CLIENT",
    "listener.security.protocol.map": "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT",
    "log.dirs": "data",
    "auto.create.topics.enable": "false",
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "broker.heartbeat.interval.ms": 250,
    "broker.session.timeout.ms": 4000,  # after a crash, the broker waits out its former session
    "num.network.threads": 2,
    "num.io.threads": 2,
    "log.cleaner.dedupe.buffer.size": 16 * 2**20,
}


class KafkaServer(LocalServer):
    """`config` holds server.properties entries. Clients use the listener named CLIENT."""

    name = "Kafka"
    _ready_line = b"Kafka Server started"

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    @cached_property
    def _controller(self) -> str:
        return f"{HOST}:{free_port()}"

    def _properties(self) -> dict[str, object]:
        addresses = {
            "listeners": f"CLIENT://{self.address},CONTROLLER://{self._controller}",
            "advertised.listeners": f"CLIENT://{self.address}",
            "controller.quorum.voters": f"1@{self._controller}",
        }
        return _SMALL_AND_QUICK | addresses | self.config

    def _prepare(self) -> list[str]:
        properties = self._properties()
        file = self.folder / "server.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        java = [programs.java(), *_JAVA_OPTIONS, "-cp", programs.kafka_class_path()]
        if not (self.folder / str(properties["log.dirs"]) / "meta.properties").exists():
            tool = ["-XX:TieredStopAtLevel=1", "kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", file.name]
            formatting = subprocess.run([*java, *tool], cwd=self.folder, capture_output=True, text=True)
            if formatting.returncode:
                raise self._failure(formatting.stdout + formatting.stderr)
        return [*java, "kafka.Kafka", file.name]
