"""Everything that Redis and Kafka hold about one reader."""

import contextlib
import time
from collections.abc import AsyncIterator, Set
from typing import Any

import msgspec

from tidings.brokers.broker import Broker, Partition, Record
from tidings.brokers.settings import AnyTopic, Topic
from tidings.codecs.codec import Codec
from tidings.codecs.records import interaction_in, sent_at
from tidings.codecs.translation import Translator
from tidings.engine.export import export_reader
from tidings.errors import BadEventError
from tidings.state.control import Control
from tidings.state.families import all_ids
from tidings.state.readers import StoredReaders
from tidings.state.replica import Replica


async def export_all(control: Control, user_id: str) -> dict[str, Any]:
    """It reads the topics whole, since a producer need not key its records."""
    broker, codec, replica = control.broker, control.inputs.codec, Replica(control.store)
    ids = set(await all_ids(broker, control.store, codec, [user_id]))
    keys, roster = set(map(str.encode, ids)), (await StoredReaders.read(replica, [user_id])).roster
    events = [
        held
        async for record in _records(broker, Topic.INTERACTIONS)
        if (held := await _if_by(record, codec.translator(record.topic), ids, keys))
    ]
    return msgspec.structs.asdict(export_reader(replica.engine, roster, user_id, replica.now())) | {
        "events": sorted(events, key=lambda event: event["sent_at"]),
        "lists": [
            _held(record, _fields(record))
            for topic in await control.list_topics()
            async for record in _records(broker, topic)
            if record.value and record.key in keys
        ],
        "dead_letters": [
            held
            async for record in _records(broker, Topic.DEAD_LETTER)
            if not _is_of_articles(origin := dict(record.headers).get("topic", b"").decode(errors="replace"), codec)
            and (held := await _if_by(record, codec.translator(origin), ids, keys))
        ],
    }


async def _records(broker: Broker, topic: AnyTopic) -> AsyncIterator[Record]:
    _, starts, ends = await broker.offsets(topic)
    for number, span in enumerate(zip(starts, ends, strict=True)):
        async for records in broker.read(Partition(topic, number), *span):
            for record in records:
                yield record


async def _if_by(record: Record, source: Translator | None, ids: Set[str], keys: Set[bytes]) -> dict[str, Any] | None:
    """A source's record is theirs even if the mapping passes it over."""
    if source is None:
        return _held(record, _fields(record)) if _is_by(record, ids, keys) else None
    await source.format.prepare([record])
    user_id = source.reader_of(record)
    if not (record.key in keys if user_id is None else user_id in ids):
        return None
    try:
        fields = source.document(record)
    except BadEventError:
        fields = _fields(record)
    return _held(record, {"topic": record.topic, "record": fields})


def _is_by(record: Record, ids: Set[str], keys: Set[bytes]) -> bool:
    try:
        return interaction_in(record, 0, {}).user_id in ids
    except BadEventError:
        fields = _fields(record)
        return str(fields["user_id"]) in ids if "user_id" in fields else record.key in keys


def _is_of_articles(topic_name: str, codec: Codec) -> bool:
    """An article's key may be the same as a reader's."""
    source = codec.sources.articles
    return topic_name.endswith(Topic.ARTICLES) or (source is not None and topic_name == source.topic)


def _fields(record: Record) -> dict[str, Any]:
    with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return msgspec.json.decode(record.value or b"", type=dict[str, Any])
    return {"text": (record.value or b"").decode(errors="replace")}


def _held(record: Record, fields: dict[str, Any]) -> dict[str, Any]:
    """As it was sent, with fields that Tidings does not know. One that gives no time has its record's."""
    sent = sent_at(record, time.time())
    return fields | {"at": fields.get("at") or sent, "sent_at": sent}
