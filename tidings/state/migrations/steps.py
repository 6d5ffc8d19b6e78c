"""From each earlier format to the next. Each step can be run again."""

from collections.abc import Awaitable, Callable

import msgspec
import numpy as np
from msgspec.structs import replace

from tidings.brokers.broker import INPUTS, Partition, Record, TopicOffsets
from tidings.brokers.settings import AnyTopic, Topic
from tidings.engine.catalogue.counters import READS_BY_DAY
from tidings.engine.readers import ENTRY, HEADER
from tidings.engine.settings import DAY
from tidings.errors import BadEventError
from tidings.events import Interaction, decode
from tidings.state import checkpoints, layout
from tidings.state.arrays import dtype_of, schema_of
from tidings.state.control import Control, read_control_topic
from tidings.state.cutoffs import Cutoff
from tidings.state.erasures import ERASURES
from tidings.state.format import migrating_from, same_format
from tidings.state.migrations import format1
from tidings.state.offsets import Fingerprint, StoredOffset, advance, read_offsets
from tidings.state.readers import StoredReaders
from tidings.stores.store import Change

_FROM_1 = same_format(migrating_from(1))
_MIGRATED = b"format 2"  # a reader's token
_NO_ID = b"\0"
_OLD_HEADER = dtype_of(format1.READER_HEADER)


async def _describe_checkpoint(control: Control) -> None:
    header, data = await checkpoints.read_parts(control.store)
    if data and not header.tables:
        rows = len(data) // sum(dtype_of(schema).itemsize for schema in format1.CHECKPOINT_TABLES.values())
        tables = {name: checkpoints.TableShape(schema, rows) for name, schema in format1.CHECKPOINT_TABLES.items()}
        counters = np.frombuffer(data, dtype_of(format1.CHECKPOINT_TABLES["counters"]), rows)
        # Format 1 did not count reads by day. Most of an article's are near its last.
        by_day = np.bincount((counters["last_read"] // DAY).astype(int), counters["reads"]).astype(READS_BY_DAY)
        tables["reads_by_day"] = checkpoints.TableShape(schema_of(READS_BY_DAY), len(by_day))
        parts = [data, by_day.tobytes()]
        await checkpoints.write_parts(control.store, replace(header, tables=tables), parts, _FROM_1)


async def _rewrite_readers(control: Control) -> None:
    async for part in control.store.scan(layout.READERS):
        if old := {key: value for key, value in part.items() if not value.startswith(_MIGRATED)}:
            tokens = dict(zip(old, layout.tokens_of(old.values()), strict=True))
            new = {key: _MIGRATED + _NO_ID + _current_record(value[layout.TOKEN_BYTES :]) for key, value in old.items()}
            await control.store.commit(_FROM_1 | Change({layout.READERS: tokens}, {layout.READERS: new}))


def _current_record(record: bytes) -> bytes:
    floor, _, entries = np.frombuffer(record, _OLD_HEADER, 1).item()
    dropped = b"\xff" if floor else b""  # which reads the cap has dropped is not known, so it may be any
    header = np.zeros((), HEADER)
    header["floor"], header["entries"], header["dropped"] = floor, entries, len(dropped)
    history = np.frombuffer(record, dtype_of(format1.READER_ENTRY), entries, _OLD_HEADER.itemsize)
    members = record[_OLD_HEADER.itemsize + history.nbytes :]
    return header.tobytes() + history.astype(ENTRY).tobytes() + dropped + members


async def _name_readers(control: Control) -> None:
    """Format 1 kept only a digest of each. The interaction topic has them for as long as their reads are kept."""
    _, starts, ends = await control.broker.offsets(Topic.INTERACTIONS)
    for number, span in enumerate(zip(starts, ends, strict=True)):
        named: set[str] = set()
        async for records in control.broker.read(Partition(Topic.INTERACTIONS, number), *span):
            if user_ids := list(set(filter(None, map(_reader_of, records))) - named):
                stored = await StoredReaders.read(control.store, user_ids)
                await control.store.commit(_FROM_1 | stored.written(only_changed=True, token=_MIGRATED))
                named.update(user_ids)


def _reader_of(record: Record) -> str | None:
    try:
        return decode(record.value or b"", Interaction, {}).user_id
    except BadEventError:
        return None


async def _date_erasures(control: Control) -> None:
    _, (start, *_), (end, *_) = await control.broker.offsets(Topic.CONTROL)
    (tables, _), stored = await read_control_topic(control.broker, start, end), await ERASURES.all(control.store)
    dated = {
        name: value
        for name, value in tables[layout.ERASED].items()
        if value and replace(msgspec.json.decode(value, type=Cutoff), at=0) == stored.get(name.decode())
    }
    await control.store.commit(_FROM_1 | Change(write={layout.ERASED: dated}))


async def _fingerprint_offsets(control: Control) -> None:
    extents: dict[AnyTopic, TopicOffsets] = {topic: await control.broker.offsets(topic) for topic in INPUTS}
    for partition, stored in (await read_offsets(control.store)).items():
        (topic_id, starts, ends), last = extents[partition.topic], stored.offset.applied - 1
        if topic_id == stored.offset.topic_id and starts[partition.number] <= last < ends[partition.number]:
            for record in [
                each async for records in control.broker.read(partition, last, last + 1) for each in records
            ]:
                new = StoredOffset.of(replace(stored.offset, last=Fingerprint.of(record)))
                await control.store.commit(_FROM_1 | advance({partition: (stored, new)}))


STEPS: dict[int, dict[str, Callable[[Control], Awaitable[None]]]] = {
    1: {
        "naming the checkpoint's fields": _describe_checkpoint,
        "rewriting readers": _rewrite_readers,
        "finding readers' ids": _name_readers,
        "dating erasures": _date_erasures,
        "noting the last record of each partition": _fingerprint_offsets,
    }
}
