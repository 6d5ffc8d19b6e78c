"""A Kafka user with what docs/deployment.md lists, and no more."""

import pytest
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ACLResourcePatternType, ResourcePattern, ResourceType
from msgspec.structs import replace

from tests.support.rounds import go_round
from tidings.brokers.kafka.topics import admin_client, ensure_topics
from tidings.brokers.settings import Topic
from tidings.doctor.kafka import check_topic
from tidings.engine.settings import EngineSettings

NEEDED = {ResourceType.TOPIC: ["DESCRIBE", "READ", "WRITE", "CREATE"], ResourceType.GROUP: ["READ", "DESCRIBE"]}


def grant(settings, operations):
    acls = [
        ACL(
            "User:clerk",
            "*",
            ACLOperation[operation],
            ACLPermissionType.ALLOW,
            ResourcePattern(kind, f"{settings.namespace}.", ACLResourcePatternType.PREFIXED),
        )
        for kind, names in operations.items()
        for operation in names
    ]
    with admin_client(settings) as admin:
        assert not admin.create_acls(acls)["failed"]


@pytest.fixture
def clerk(secure_settings):
    grant(secure_settings, NEEDED)
    ensure_topics(secure_settings, [Topic.CONTROL])  # the broker that knows of it knows of the grants before it
    return replace(secure_settings, kafka_username="clerk")


def test_doctor_asks_for_the_permission_that_it_lacks(secure_settings, clerk):
    info = ensure_topics(clerk, [Topic.ARTICLES])[Topic.ARTICLES]
    finding = check_topic(clerk, EngineSettings(), Topic.ARTICLES, info)
    assert (finding.status, "DescribeConfigs" in finding.text) == ("warn", True)
    grant(secure_settings, {ResourceType.TOPIC: ["DESCRIBE_CONFIGS"]})
    ensure_topics(clerk, [Topic.DEAD_LETTER])
    assert check_topic(clerk, EngineSettings(), Topic.ARTICLES, info).status == "ok"


@pytest.mark.faults
def test_they_are_enough_for_a_whole_round(clerk, redis_url, tmp_path):
    said, log = go_round(clerk, redis_url, tmp_path)
    assert said.count("DescribeConfigs") == len(Topic)
    assert "waiting" not in log
