"""The records that workers refused, a page at a time."""

import heapq
from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct

from streams.http.serving.access import Role
from streams.http.serving.endpoints import endpoint
from streams.http.state.service import Service
from tidings.brokers.broker import Partition, Record
from tidings.brokers.settings import Topic

SHOWN_BYTES = 16_384


class LetterPage(Struct, frozen=True, forbid_unknown_fields=True):
    n: Annotated[int, Meta(ge=1, le=200, description="How many records.")] = 50
    cursor: Annotated[
        Annotated[str, Meta(pattern=r"^[0-9]{1,18}(-[0-9]{1,18})*\Z")] | None,
        Meta(description="The `next` of the page before."),
    ] = None


class DeadLetter(Struct):
    at: float
    cause: str
    source: Annotated[str, Meta(description="topic/partition/offset")]
    key: str | None
    value: Annotated[str, Meta(description=f"The record's first {SHOWN_BYTES:,} bytes.")]
    size: Annotated[int, Meta(description="Of the record on the dead-letter topic, in bytes.")]
    is_cut: bool


class DeadLetters(Struct):
    total: Annotated[int, Meta(description="How many the topic holds.")]
    latest: Annotated[list[DeadLetter], Meta(description="Newest first.")]
    next: Annotated[str | None, Meta(description="The `cursor` for older ones; null when there are none.")]


@endpoint("GET", "/v1/dead-letters", Role.ADMIN)
async def dead_letters(service: Service, query: LetterPage) -> DeadLetters:
    """The records that workers refused, with their causes."""
    broker = service.control.broker
    _, starts, ends = await broker.offsets(Topic.DEAD_LETTER)
    # A cursor is each partition's end. A partition that it lacks is newer than it.
    asked = dict(enumerate(map(int, query.cursor.split("-")) if query.cursor else ends))
    stops = [min(end, asked.get(number, 0)) for number, end in enumerate(ends)]
    by_partition = []
    for number, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        first = max(start, stop - query.n)
        batches = broker.read(Partition(Topic.DEAD_LETTER, number), first, stop)
        found = [(number, record.offset, _letter(record)) async for records in batches for record in records]
        by_partition.append(reversed(found))
        stops[number] = stop if found else min(first, stop)
    page = list(islice(heapq.merge(*by_partition, key=lambda each: -each[2].at), query.n))
    for number, offset, _ in page:
        stops[number] = offset
    has_more = any(stop > start for start, stop in zip(starts, stops, strict=True))
    cursor = "-".join(map(str, stops)) if has_more else None
    return DeadLetters(sum(ends) - sum(starts), [letter for *_, letter in page], cursor)


def _letter(record: Record) -> DeadLetter:
    headers = {name: _text(value or b"") for name, value in record.headers}
    source = "/".join(headers.get(name, "?") for name in ("topic", "partition", "offset"))
    key, value = None if record.key is None else _text(record.key), record.value or b""
    shown = _text(value[:SHOWN_BYTES]), len(value), len(value) > SHOWN_BYTES
    return DeadLetter(record.timestamp / 1000, headers.get("cause", ""), source, key, *shown)


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")
