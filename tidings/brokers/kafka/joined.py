"""An input that has a source is two topics in Kafka. To the rest of Tidings it is one, with the partitions of both."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

from aiokafka import TopicPartition

from tidings.brokers.kafka.topics import TopicInfo, describe_names, missing_source
from tidings.brokers.settings import AnyTopic, KafkaSettings, Topic
from tidings.errors import UnavailableError


class Joined(NamedTuple):
    own: TopicInfo
    source: TopicInfo | None = None

    @property
    def id(self) -> str:
        """It changes whenever a partition's number comes to mean another partition."""
        return f"{self.own.id}/{self.own.partitions}/{self.source.id}" if self.source else self.own.id

    @property
    def parts(self) -> list[TopicInfo]:
        """The source is last, so that its owner can add partitions and move none."""
        return [self.own, self.source] if self.source else [self.own]

    @property
    def partitions(self) -> list[TopicPartition]:
        return [TopicPartition(part.name, number) for part in self.parts for number in range(part.partitions)]


async def describe_joined(settings: KafkaSettings, sources: Mapping[AnyTopic, str], *topics: AnyTopic) -> list[Joined]:
    """Raises unless these, their sources and all of Tidings' usual topics exist."""
    own, theirs = [settings.topic(topic) for topic in (*topics, *Topic)], [sources.get(topic) for topic in topics]
    found = await asyncio.to_thread(describe_names, settings, {*own, *filter(None, theirs)})
    if missing := [name for name in own if name not in found]:
        raise UnavailableError(
            f"Kafka has no topic {missing[0]}; check --namespace, or run `tidings worker` to create it"
        )
    if missing := [name for name in theirs if name and name not in found]:
        raise UnavailableError(missing_source(missing[0]))
    return [Joined(found[name], found[source] if source else None) for name, source in zip(own, theirs, strict=False)]
