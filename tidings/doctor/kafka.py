"""Checks of the brokers, the topics and the workers' group. The plain functions block."""

from collections.abc import Mapping

from kafka.admin import ConfigResource, ConfigResourceType

from tidings.brokers.broker import INPUTS
from tidings.brokers.kafka.broker import WORKER_GROUP
from tidings.brokers.kafka.connection import failing_brokers
from tidings.brokers.kafka.topics import TopicInfo, admin_client, describe_names
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.doctor.findings import Finding
from tidings.engine.settings import DAY, EngineSettings
from tidings.errors import TidingsError

_KEPT_FOR_EVER = {
    Topic.CONTROL: "models and erasures",
    Topic.CHANGELOG: "articles and withdrawals",
    Topic.IDENTITIES: "merges and preferences",
}


def check_brokers(kafka: KafkaSettings) -> Finding:
    with admin_client(kafka) as admin:
        return Finding("ok", "kafka", f"{len(admin.describe_cluster()['brokers'])} broker(s) at {kafka.kafka}")


async def check_addresses(kafka: KafkaSettings) -> Finding:
    """One that works is enough for all else, which would hide the loss of the others."""
    if failing := await failing_brokers(kafka):
        remedy = "start what is down, or correct TIDINGS_KAFKA"
        return Finding("warn", "kafka", f"{', '.join(failing)} cannot be used; {remedy}")
    return Finding("ok", "kafka", "every listed address answers")


def check_topic(kafka: KafkaSettings, engine: EngineSettings, topic: Topic, info: TopicInfo | None) -> Finding:
    if info is None:
        text = f"{kafka.topic(topic)} does not exist; check --namespace, or run `tidings worker` to create it"
        return Finding("FAIL", "topic", text)
    if not (config := _config(kafka, info.name)):
        remedy = "grant this Kafka user DescribeConfigs on it"
        return Finding("warn", "topic", f"cannot see how long {info.name} keeps its records; {remedy}")
    return _judge_topic(topic, info, config, engine)


def check_source_topic(kafka: KafkaSettings, engine: EngineSettings, name: str) -> Finding:
    """For a source of interactions, since articles are rebuilt from the changelog. It is not ours to fail."""
    try:
        finding = _judge_topic(Topic.INTERACTIONS, describe_names(kafka, [name])[name], _config(kafka, name), engine)
    except (TidingsError, KeyError):
        return Finding("warn", "topic", f"cannot see how long {name} keeps its records; ask its owner")
    return finding if finding.status == "ok" else Finding("warn", "topic", f"{finding.text}, if its owner agrees")


def check_workers(kafka: KafkaSettings) -> Finding:
    name = kafka.prefixed(WORKER_GROUP)
    with admin_client(kafka) as admin:
        group = admin.describe_groups([name])[name]
    if group["error"] and group["group_state"] != "Dead":
        return Finding("FAIL", "workers", f"cannot see the group {name} ({group['error']}); check this user's access")
    if not group["members"]:
        return Finding("FAIL", "workers", "none is running; start `tidings worker`")
    if group["group_state"] != "Stable":
        return Finding("warn", "workers", "they are sharing the partitions anew; if that lasts, see their logs")
    return Finding("ok", "workers", f"{len(group['members'])} running")


def _config(kafka: KafkaSettings, topic_name: str) -> dict[str, str]:
    """Empty if Kafka does not tell. kafka-python gives a refusal as a topic with no settings."""
    with admin_client(kafka) as admin:
        described = admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic_name)], config_filter="all")
    config = {name: entry["value"] for name, entry in described["topic"][topic_name].items() if entry["value"]}
    return {"retention.bytes": "-1"} | config if config.keys() >= {"cleanup.policy", "retention.ms"} else {}


def _judge_topic(topic: Topic, info: TopicInfo, config: Mapping[str, str], engine: EngineSettings) -> Finding:
    name, policy = info.name, config["cleanup.policy"]
    days = int(config["retention.ms"]) / 1000 / DAY if "delete" in policy else -1
    is_capped = "delete" in policy and int(config["retention.bytes"]) >= 0
    if topic in INPUTS and "compact" in policy:
        return Finding("FAIL", "topic", f"{name} is compacted, which drops events; set its cleanup.policy to delete")
    if topic in _KEPT_FOR_EVER and (days >= 0 or is_capped):
        return Finding("FAIL", "topic", f"{name} will lose {_KEPT_FOR_EVER[topic]}; set its cleanup.policy to compact")
    if topic is Topic.CONTROL and info.partitions != 1:
        text = f"{name} has {info.partitions} partitions and needs one; delete it, and a worker refills it from Redis"
        return Finding("FAIL", "topic", text)
    if topic in (*_KEPT_FOR_EVER, Topic.RECOMMENDATIONS) and "compact" not in policy:
        return Finding("warn", "topic", f"{name} keeps superseded records; add compact to its cleanup.policy")
    if topic in INPUTS and 0 <= days < engine.retention_days:
        text = f"{name} keeps {days:.4g} days and the engine {engine.retention_days:g}, so a rebuild would lose history"
        return Finding("warn", "topic", f"{text}; raise its retention.ms")
    if topic in INPUTS and is_capped:
        return Finding("warn", "topic", f"{name} is cut by size, so a rebuild may lose history; unset retention.bytes")
    kept = f"{days:.4g} days" if days >= 0 else "no time limit"
    return Finding("ok", "topic", f"{name}: {info.partitions} partition(s), {policy}, {kept}")
