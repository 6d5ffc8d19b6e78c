"""Rewrites a source's records as Tidings' own, which are then checked like any other."""

import contextlib
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from functools import cached_property

import msgspec

from tidings.brokers.broker import PlainRecord, Record
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.codecs.formats import Format, Json
from tidings.codecs.mapping import URL, Document, FieldMapping
from tidings.codecs.presets import with_preset
from tidings.codecs.snowplow import Snowplow
from tidings.codecs.sources import Source
from tidings.errors import BadEventError, TidingsError
from tidings.events import Article, Interaction

FindArticles = Callable[[Collection[str]], Awaitable[Mapping[str, str]]]
"""From URLs to the ids of those that are articles."""
Translated = Record | BadEventError | None


class Translator:
    def __init__(self, source: Source, topic: Topic, settings: KafkaSettings) -> None:
        is_articles = topic is Topic.ARTICLES
        self._source, self._settings = with_preset(source), settings
        self._place = f"sources.{'articles' if is_articles else 'interactions'}"
        self._mapping = FieldMapping(self._source, Article if is_articles else Interaction, self._place)
        expressions = f"{self._source.skip} {self._source.fields}"
        self._reads_envelope = "_key" in expressions or "_headers" in expressions

    @cached_property
    def format(self) -> Format:
        """Made when it is needed, since a process that reads no record of this source can do without a registry."""
        if self._source.format != "avro":
            return Snowplow() if self._source.format == "snowplow" else Json()
        if not self._settings.schema_registry:
            raise TidingsError(f"{self._source.topic} is in Avro; give this process --schema-registry")
        try:
            from tidings.codecs.avro import Avro
            from tidings.codecs.schema_registry import SchemaRegistry
        except ModuleNotFoundError:
            raise TidingsError(f'{self._source.topic} is in Avro; add the extra with `pip install ".[avro]"`') from None
        return Avro(SchemaRegistry(self._settings), self._reads_envelope)

    async def translate(self, records: Sequence[Record], find_articles: FindArticles | None = None) -> list[Translated]:
        """None for one that is passed over. Without `find_articles`, so is each that names its article only by URL."""
        await self.format.prepare(records)
        found = list(map(self._fields_or_fault, records))
        urls = {each[URL] for each in found if isinstance(each, dict) and _is_by_url(each)}
        article_ids = await find_articles(urls) if urls and find_articles else {}
        return [_as_record(each, article_ids) for each in found]

    def document(self, record: Record) -> Document:
        """What the mapping sees. The format must have been prepared for the record."""
        document = {} if record.value is None else self.format.value(record.value)
        if not isinstance(document, dict):
            raise BadEventError(f"Expected `object`, got `{type(document).__name__}`")
        if self._reads_envelope or record.value is None:
            document["_key"] = None if record.key is None else self.format.key(record.key)
            document["_headers"] = {name: each and each.decode(errors="replace") for name, each in record.headers}
        return document

    def reader_of(self, record: Record) -> str | None:
        with contextlib.suppress(BadEventError):
            return self._mapping.reader_in(self.document(record))
        return None

    def _fields_or_fault(self, record: Record) -> Document | str | BadEventError | None:
        """A text is the id of an article to delete."""
        try:
            document = self.document(record)
            return self._mapping.deleted_in(document) if record.value is None else self._mapping.fields_in(document)
        except BadEventError as error:
            return error
        except Exception as error:  # one record must not stop the stream
            return BadEventError(f"`{self._place}` failed on this record: {error!r:.200}")


def _is_by_url(fields: Document) -> bool:
    return "kind" in fields and URL in fields


def _as_record(found: Document | str | BadEventError | None, ids: Mapping[str, str]) -> Translated:
    if found is None or isinstance(found, BadEventError):
        return found
    if isinstance(found, str):
        return PlainRecord(None, found.encode(errors="replace"))
    if _is_by_url(found):
        if found[URL] not in ids:
            return None
        found["article_id"] = ids[found.pop(URL)]
    try:
        return PlainRecord(msgspec.json.encode(found))
    except (UnicodeEncodeError, RecursionError) as error:
        return BadEventError(f"not JSON: {error}")
