"""Everything that Redis and Kafka hold about one reader."""

import contextlib
import time
from collections.abc import AsyncIterator, Set
from typing import Any

import msgspec

from tidings.brokers.broker import Broker, Partition, Record
from tidings.brokers.settings import AnyTopic, Topic
from tidings.codecs.records import interaction_in, sent_at
from tidings.engine.export import export_reader
from tidings.errors import BadEventError
from tidings.state.control import Control
from tidings.state.families import all_ids
from tidings.state.readers import StoredReaders
from tidings.state.replica import Replica


async def export_all(control: Control, user_id: str) -> dict[str, Any]:
    """It reads the topics whole, since a producer need not key its records."""
    broker, replica = control.broker, Replica(control.store)
    ids = set(await all_ids(broker, control.store, [user_id]))
    keys, roster = set(map(str.encode, ids)), (await StoredReaders.read(replica, [user_id])).roster
    events = [_held(record) async for record in _records(broker, Topic.INTERACTIONS) if _is_by(record, ids, keys)]
    return msgspec.structs.asdict(export_reader(replica.engine, roster, user_id, replica.now())) | {
        "events": sorted(events, key=lambda event: event["sent_at"]),
        "lists": [
            _held(record)
            for topic in await control.list_topics()
            async for record in _records(broker, topic)
            if record.value and record.key in keys
        ],
        "dead_letters": [
            _held(each) async for each in _records(broker, Topic.DEAD_LETTER) if _is_dead_letter_of(each, ids, keys)
        ],
    }


async def _records(broker: Broker, topic: AnyTopic) -> AsyncIterator[Record]:
    _, starts, ends = await broker.offsets(topic)
    for number, span in enumerate(zip(starts, ends, strict=True)):
        async for records in broker.read(Partition(topic, number), *span):
            for record in records:
                yield record


def _is_by(record: Record, ids: Set[str], keys: Set[bytes]) -> bool:
    try:
        return interaction_in(record, 0, {}).user_id in ids
    except BadEventError:
        fields = _fields(record)
        return str(fields["user_id"]) in ids if "user_id" in fields else record.key in keys


def _is_dead_letter_of(record: Record, ids: Set[str], keys: Set[bytes]) -> bool:
    """An article's key may be the same as a reader's."""
    return not dict(record.headers).get("topic", b"").endswith(Topic.ARTICLES.encode()) and _is_by(record, ids, keys)


def _fields(record: Record) -> dict[str, Any]:
    with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return msgspec.json.decode(record.value or b"", type=dict[str, Any])
    return {"text": (record.value or b"").decode(errors="replace")}


def _held(record: Record) -> dict[str, Any]:
    """As it was sent, with fields that Tidings does not know. One that gives no time has its record's."""
    sent, fields = sent_at(record, time.time()), _fields(record)
    return fields | {"at": fields.get("at") or sent, "sent_at": sent}
