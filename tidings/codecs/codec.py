"""The one way from the input topics' records to events, for everything that reads them."""

import logging
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from tidings.brokers.broker import Record
from tidings.brokers.settings import AnyTopic, KafkaSettings, Topic, by_input
from tidings.codecs.records import article_in, interaction_in, sent_at
from tidings.codecs.sources import Sources
from tidings.codecs.translation import FindArticles, Translator
from tidings.errors import BadEventError

log = logging.getLogger(__name__)


class Decoded(NamedTuple):
    events: list[Any]
    """For each record: its event, the `BadEventError` that refuses it, or None if it is passed over."""
    sent: list[float]
    dropped: dict[str, str]
    """The causes of the ill-formed fields that were left out."""


class Codec:
    def __init__(self, settings: KafkaSettings) -> None:
        self.sources = Sources()
        self._settings = settings
        self._translators: dict[str, Translator] = {}

    def use(self, sources: Sources) -> None:
        """Raises if a mapping is wrong. A former source is remembered, for its records that are already fetched."""
        if sources != self.sources:
            inputs = by_input(sources).items()
            self._translators |= {each.topic: Translator(each, topic, self._settings) for topic, each in inputs}
            self.sources = sources

    def check(self) -> None:
        """Raise now if this process lacks what it takes to read a source."""
        for source in by_input(self.sources).values():
            _ = self._translators[source.topic].format

    def translator(self, topic_name: str) -> Translator | None:
        """None for Tidings' own topics."""
        return self._translators.get(topic_name)

    def may_be_merge(self, record: Record) -> bool:
        """A quick test. Our own JSON has the word, unless it is escaped; a source may have any word, in any format."""
        value = record.value or b""
        return b"identify" in value or b"\\u00" in value or record.topic in self._translators

    async def decode(
        self, topic: AnyTopic, records: Sequence[Record], find_articles: FindArticles | None = None
    ) -> Decoded:
        """Records of one partition. Raises `UnavailableError` if they cannot be read for now."""
        translator = self.translator(records[0].topic) if records else None
        own = await translator.translate(records, find_articles) if translator else records
        event_in = article_in if topic is Topic.ARTICLES else interaction_in
        wall, events, dropped = time.time(), list[Any](), dict[str, str]()
        sent = [sent_at(record, wall) for record in records]
        for record, at in zip(own, sent, strict=True):
            if translator and (record is None or isinstance(record, BadEventError)):
                events.append(record)
                continue
            try:
                events.append(event_in(record, at, dropped))  # type: ignore[arg-type]
            except BadEventError as error:
                events.append(BadEventError(str(error)))  # without the traceback, which holds the whole batch
            except Exception as error:
                log.exception("an event made Tidings fail, and is set aside")
                events.append(BadEventError(f"Tidings failed on this record: {error!r}"))
        return Decoded(events, sent, dropped)
