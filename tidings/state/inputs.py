"""How a deployment reads its input topics. It stores its sources once, so that its processes cannot disagree."""

from collections.abc import Sequence

import msgspec

from tidings.brokers.broker import Broker, Record
from tidings.brokers.kafka.follower import Follower
from tidings.brokers.kafka.topics import describe_topics
from tidings.brokers.settings import AnyTopic, KafkaSettings, Topic, by_input
from tidings.codecs.codec import Codec, Decoded
from tidings.codecs.sources import Sources
from tidings.errors import SettingsConflictError
from tidings.state import layout
from tidings.state.tables import ControlRecords, ControlTable
from tidings.state.urls import ArticleUrls
from tidings.stores.store import Store

_SOURCES = ControlTable(layout.SETTINGS, Sources)
_NAME = "sources"


class Inputs:
    """One process's view. Given sources serve until some are stored, and are compared with those once."""

    def __init__(self, broker: Broker, store: Store, settings: KafkaSettings) -> None:
        self.codec = Codec(settings)
        self._broker, self._store, self._unchecked = broker, store, settings.sources
        self._urls = ArticleUrls(broker, store, self.codec)
        self.use(settings.sources or Sources())

    async def decode(self, topic: AnyTopic, records: Sequence[Record]) -> Decoded:
        """As `Codec.decode`, with articles found by their URLs."""
        decoded = await self.codec.decode(topic, records, self._urls.find)
        if topic is Topic.ARTICLES:
            self._urls.note(decoded.events)
        return decoded

    async def refresh(self) -> bool:
        """Follow the stored sources, and say whether there are any. A store that was emptied changes nothing."""
        if (stored := (await _SOURCES.some(self._store, [_NAME])).get(_NAME)) is None:
            return False
        self.use(_agreed(self._unchecked, stored))
        self._unchecked = None
        return True

    def use(self, sources: Sources) -> None:
        self.codec.use(sources)
        self._broker.sources = {topic: source.topic for topic, source in by_input(sources).items()}


def records_of(sources: Sources) -> ControlRecords:
    return _SOURCES.records({_NAME: sources})


def sources_in_kafka(settings: KafkaSettings) -> Sources:
    """For a process that has no store. It blocks."""
    value, ((table, name),) = None, records_of(Sources())
    if describe_topics(settings, [Topic.CONTROL]):
        follower = Follower(settings, Topic.CONTROL, backlog=None)
        try:
            for record in follower.catch_up():
                value = record.value if record.key == f"{table}/{name}".encode() else value
        finally:
            follower.close()
    return (
        _agreed(settings.sources, msgspec.json.decode(value, type=Sources)) if value else settings.sources or Sources()
    )


def _agreed(given: Sources | None, stored: Sources) -> Sources:
    if given is not None and given != stored:
        name = "articles" if given.articles != stored.articles else "interactions"
        raise SettingsConflictError(
            f"this process was given another `sources.{name}` than the deployment's, which `tidings settings` shows; "
            "leave `sources` out, or change it for every process with `tidings sources --store`"
        )
    return stored
