from concurrent.futures import ThreadPoolExecutor

import pytest
from kafka.admin import ConfigResource
from msgspec.structs import replace

from tidings.brokers.kafka.topics import admin_client, describe_topics, ensure_topics
from tidings.brokers.settings import Topic
from tidings.errors import TidingsError

DAY_MS = 86_400_000


def test_racing_creators_agree(kafka_settings):
    assert describe_topics(kafka_settings) == {}
    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(ensure_topics, [kafka_settings] * 4)
    assert others == [first] * 3
    assert {topic: info.partitions for topic, info in first.items()} == dict.fromkeys(Topic, 2) | {Topic.CONTROL: 1}


def test_the_broker_holds_the_stated_retention(kafka_settings, topics):
    with admin_client(kafka_settings) as admin:
        configs = admin.describe_configs([ConfigResource("TOPIC", info.name) for info in topics.values()])["topic"]
    held = {
        topic: (configs[info.name]["cleanup.policy"]["value"], int(configs[info.name]["retention.ms"]["value"]))
        for topic, info in topics.items()
    }
    assert held == {
        Topic.ARTICLES: ("delete", 100 * DAY_MS),
        Topic.INTERACTIONS: ("delete", 100 * DAY_MS),
        Topic.RECOMMENDATIONS: ("compact,delete", 7 * DAY_MS),
        Topic.DEAD_LETTER: ("delete", 14 * DAY_MS),
        Topic.CONTROL: ("compact", -1),
        Topic.CHANGELOG: ("compact", -1),
        Topic.IDENTITIES: ("compact", -1),
    }


def test_more_copies_than_brokers_names_the_setting(kafka_settings):
    with pytest.raises(TidingsError, match="--replication"):
        ensure_topics(replace(kafka_settings, replication=3))
