"""Creating our topics, and telling a recreated topic from the one before it."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple
from uuid import UUID

from kafka.errors import BrokerResponseError, NoError, TopicAlreadyExistsError, TopicAuthorizationFailedError, for_code

from tidings.brokers.kafka.connection import kafka_errors, live_options, no_topic_ids
from tidings.brokers.kafka.kafka_python_adapter import AdminClient
from tidings.brokers.settings import AnyTopic, KafkaSettings, Topic

LIST_RETENTION_DAYS = 7
DEAD_LETTER_RETENTION_DAYS = 14
_DAY_MS = 86_400_000
_WAIT_SECONDS = 15
_NO_IDS = (str(None), str(UUID(int=0)))


class TopicInfo(NamedTuple):
    name: str
    id: str
    """Kafka's id for the topic. A topic that was deleted and created again has another."""
    partitions: int


def ensure_topics(settings: KafkaSettings, topics: Collection[AnyTopic] = tuple(Topic)) -> dict[AnyTopic, TopicInfo]:
    """Create the topics that are missing, and wait until all can be used. Existing ones are left as they are."""
    deadline = time.monotonic() + _WAIT_SECONDS
    with admin_client(settings) as admin:
        while len(found := _describe(admin, settings, topics)) < len(topics):
            if time.monotonic() > deadline:
                raise TimeoutError
            _create(admin, settings, [topic for topic in topics if topic not in found])
            time.sleep(0.02)
        return found


def describe_topics(settings: KafkaSettings, topics: Collection[AnyTopic] = tuple(Topic)) -> dict[AnyTopic, TopicInfo]:
    """Those of our topics that exist."""
    with admin_client(settings) as admin:
        return _describe(admin, settings, topics)


def describe_names(settings: KafkaSettings, names: Collection[str]) -> dict[str, TopicInfo]:
    """Those that exist, whoever's they are."""
    with admin_client(settings) as admin:
        return _describe_names(admin, settings, names)


def missing_source(name: str) -> str:
    return f"Kafka has no topic {name}, and Tidings does not create a source; check its `topic` in `sources`"


def group_offsets(settings: KafkaSettings, group: str, names: Sequence[str]) -> list[int]:
    """For each partition of one topic after another, what a consumer group has committed, or 0."""
    with admin_client(settings) as admin:
        infos = _describe_names(admin, settings, names)
        committed, deadline = None, time.monotonic() + _WAIT_SECONDS
        while committed is None:
            try:
                (committed,) = admin.list_group_offsets(settings.prefixed(group)).values()
            except BrokerResponseError as error:  # a new cluster has no coordinator until it is asked for one
                if not error.retriable or time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
    found = {(each.topic, each.partition): at.offset for each, at in committed.items()}
    counts = {name: infos[name].partitions for name in names if name in infos}
    return [max(0, found.get((name, number), 0)) for name, count in counts.items() for number in range(count)]


def topic_config(settings: KafkaSettings, topic: AnyTopic) -> dict[str, str]:
    """Articles are not compacted, because an update may hold only some of an article's fields."""
    policy, days = {
        Topic.ARTICLES: ("delete", settings.topic_retention_days),
        Topic.INTERACTIONS: ("delete", settings.topic_retention_days),
        Topic.RECOMMENDATIONS: ("compact,delete", LIST_RETENTION_DAYS),
        Topic.DEAD_LETTER: ("delete", DEAD_LETTER_RETENTION_DAYS),
        Topic.CONTROL: ("compact", None),
        Topic.CHANGELOG: ("compact", None),
        Topic.IDENTITIES: ("compact", None),
    }[topic if isinstance(topic, Topic) else Topic.RECOMMENDATIONS]
    return {
        "cleanup.policy": policy,
        "retention.ms": str(days * _DAY_MS if days else -1),
        "segment.ms": str(_DAY_MS),  # only closed segments are compacted or deleted
    }


@contextmanager
def admin_client(settings: KafkaSettings) -> Iterator[Any]:
    """kafka-python's `KafkaAdminClient`, with its errors turned into ours."""
    options, wait = live_options(settings), _WAIT_SECONDS * 1000
    with (
        kafka_errors(settings),
        AdminClient(**options, request_timeout_ms=wait, bootstrap_timeout_ms=wait) as admin,
    ):
        yield admin


def _describe(admin: Any, settings: KafkaSettings, topics: Collection[AnyTopic]) -> dict[AnyTopic, TopicInfo]:
    by_name = {settings.topic(topic): topic for topic in topics}
    return {by_name[name]: info for name, info in _describe_names(admin, settings, by_name).items()}


def _describe_names(admin: Any, settings: KafkaSettings, names: Collection[str]) -> dict[str, TopicInfo]:
    found = {}
    for answer in admin.describe_topics(list(names)):
        name, error = answer["name"], for_code(answer["error_code"])
        if error is TopicAuthorizationFailedError:
            raise error(name)
        if error is NoError:
            if (topic_id := str(answer.get("topic_id"))) in _NO_IDS:
                raise no_topic_ids(settings.kafka)
            found[name] = TopicInfo(name, topic_id, len(answer["partitions"]))
    return found


def _create(admin: Any, settings: KafkaSettings, topics: list[AnyTopic]) -> None:
    copies = settings.replication or min(3, len(admin.describe_cluster()["brokers"]))
    durability = {"min.insync.replicas": "2"} if copies >= 3 else {}
    wanted = {
        settings.topic(topic): {
            "num_partitions": 1 if topic is Topic.CONTROL else settings.partitions,
            "replication_factor": copies,
            "configs": topic_config(settings, topic) | durability,
        }
        for topic in topics
    }
    for answer in admin.create_topics(wanted, raise_errors=False)["topics"]:
        if (error := for_code(answer["error_code"])) not in (NoError, TopicAlreadyExistsError):
            raise error(answer["error_message"])
