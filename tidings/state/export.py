"""Everything that Redis and Kafka hold about one reader."""

import contextlib
import time
from collections.abc import AsyncIterator, Mapping
from typing import Any

import msgspec

from tidings.brokers.broker import Broker, Partition, Record
from tidings.brokers.settings import AnyTopic, Topic
from tidings.codecs.codec import Codec
from tidings.codecs.records import interaction_in, sent_at
from tidings.codecs.translation import Translator
from tidings.engine.export import HeldTrial, ReaderExport, export_reader
from tidings.errors import BadEventError
from tidings.state.batch import whole_replica
from tidings.state.control import Control
from tidings.state.families import all_ids
from tidings.state.ledgers import StoredLedgers
from tidings.state.readers import StoredReaders, reader_keys
from tidings.state.replica import Replica


async def export_stored(replica: Replica, user_id: str) -> ReaderExport:
    roster = (await StoredReaders.read(replica, [user_id])).roster
    held = export_reader(replica.engine, roster, user_id, replica.now())
    for ledger in (await StoredLedgers.read(replica.store, roster.ids(user_id))).found.values():
        for run, trial in ledger.trials.items():
            if experiment := replica.known.experiments.get(run):
                variant = experiment.variants[trial.variant].name
                held.experiments.append(HeldTrial(experiment.name, variant, trial.impressions, trial.clicks))
    return held


async def export_all(control: Control, user_id: str) -> dict[str, Any]:
    """It reads the topics whole, since a producer need not key its records."""
    broker, codec, replica = control.broker, control.inputs.codec, await whole_replica(control)
    ids = await all_ids(broker, control.store, codec, [user_id])
    # What an id held before its erasure may be another person's, if it has been merged since.
    erasures = map(replica.erasures.by_key.get, reader_keys(ids))
    since = {name: erasure.at if erasure and len(ids) > 1 else 0 for name, erasure in zip(ids, erasures, strict=True)}
    events = [
        held
        async for record in _records(broker, Topic.INTERACTIONS)
        if (held := await _if_by(record, codec.translator(record.topic), since))
    ]
    return msgspec.structs.asdict(await export_stored(replica, user_id)) | {
        "events": sorted(events, key=lambda event: event["sent_at"]),
        "lists": [
            _held(record, _fields(record))
            for topic in await control.list_topics()
            async for record in _records(broker, topic)
            if record.value and _is_theirs(record, None, since)
        ],
        "dead_letters": [
            held
            async for record in _records(broker, Topic.DEAD_LETTER)
            if not _is_of_articles(origin := dict(record.headers).get("topic", b"").decode(errors="replace"), codec)
            and (held := await _if_by(record, codec.translator(origin), since))
        ],
    }


async def _records(broker: Broker, topic: AnyTopic) -> AsyncIterator[Record]:
    _, starts, ends = await broker.offsets(topic)
    for number, span in enumerate(zip(starts, ends, strict=True)):
        async for records in broker.read(Partition(topic, number), *span):
            for record in records:
                yield record


async def _if_by(record: Record, source: Translator | None, since: Mapping[str, float]) -> dict[str, Any] | None:
    """A source's record is theirs even if the mapping passes it over."""
    if source is None:
        return _held(record, _fields(record)) if _is_theirs(record, _reader_of(record), since) else None
    await source.format.prepare([record])
    if not _is_theirs(record, source.reader_of(record), since):
        return None
    try:
        fields = source.document(record)
    except BadEventError:
        fields = _fields(record)
    return _held(record, {"topic": record.topic, "record": fields})


def _is_theirs(record: Record, user_id: str | None, since: Mapping[str, float]) -> bool:
    """A record that names no reader goes by its key."""
    name = (record.key or b"").decode(errors="replace") if user_id is None else user_id
    return name in since and record.timestamp / 1000 >= since[name]


def _reader_of(record: Record) -> str | None:
    try:
        return interaction_in(record, 0, {}).user_id
    except BadEventError:
        fields = _fields(record)
        return str(fields["user_id"]) if "user_id" in fields else None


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
