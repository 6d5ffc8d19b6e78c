"""Everything that a worker sends: lists and dead letters."""

import os
import random
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from itertools import chain, compress, islice
from operator import ne

import msgspec

from streams.worker import metrics
from tidings.brokers.broker import Broker, Headers, Partition, Record
from tidings.brokers.settings import AnyTopic, Topic, list_topic
from tidings.codecs.lists import articles_in, ranked_lists, suffix_of
from tidings.engine.query import Ranking
from tidings.events import MAX_RECORD_BYTES
from tidings.placements import streamed
from tidings.state.active import MOST_ACTIVE_READERS
from tidings.state.journal import Entry
from tidings.state.readers import reader_keys
from tidings.state.replica import Replica
from tidings.stores.store import Change

Streams = Mapping[str | None, Sequence[Ranking]]
"""By streamed placement, and with None for the plain list: each reader's ranking."""

_LONGEST_DEAD_KEY = 4096
_LONGEST_CAUSE = 1000
_REPAIRED_AT_ONCE = 2000
_LONGEST_REPAIR_WAIT = 0.2


class Outbox:
    """Compaction keeps a reader's last record, so a sender that another overtook sends the current one again.

    To make that known, whoever sends lists first names their readers in the journal.
    """

    def __init__(self, broker: Broker, replica: Replica) -> None:
        self.id = os.urandom(8)
        self.last_sent: dict[str, tuple[str, ...]] = {}  # a reader's model and articles, if we sent their latest lists
        self.created: set[str] = set()  # the placements whose topics are known to exist
        self.owed: set[str] = set()  # readers whose last record on the topic may not be the current one
        self._broker, self._replica = broker, replica
        self._encode_lines = msgspec.json.Encoder().encode_lines
        self._rivals: list[tuple[int, Entry]] = []  # others' lists and erasures since we last had none under way
        self._next_repair = 0.0
        replica.listeners.append(self._note_rival)

    async def announce(self, user_ids: list[str]) -> int:
        """Name readers who may be pushed a list. Returns the version for those lists."""
        return await self._replica.commit(Change(), Entry(pushed=user_ids, sender=self.id))

    async def send_lists(
        self,
        user_ids: Sequence[str],
        streams: Streams,
        model_id: str,
        version: int,
        now: float,
        only_changed: bool,
    ) -> None:
        digests: list[tuple[str, ...]] = [(model_id,)] * len(user_ids)
        for rankings in streams.values():
            digests = [
                (*so_far, *articles_in(each.items), suffix_of(each.query))
                for so_far, each in zip(digests, rankings, strict=True)
            ]
        if only_changed:
            is_changed = list(map(ne, digests, map(self.last_sent.get, user_ids)))
            user_ids, digests = list(compress(user_ids, is_changed)), list(compress(digests, is_changed))
            streams = {placement: list(compress(rankings, is_changed)) for placement, rankings in streams.items()}
        self.last_sent.update(zip(user_ids, digests, strict=True))
        lists = {name: ranked_lists(user_ids, each, model_id, version, now) for name, each in streams.items()}
        await self._send(
            user_ids, {name: self._encode_lines(each).splitlines() for name, each in lists.items()}, version
        )
        metrics.LISTS.labels("push" if only_changed else "interaction", model_id).inc(len(user_ids) * len(streams))

    async def send_tombstones(self, user_ids: Sequence[str], version: int) -> None:
        await self._send(
            user_ids, {name: [None] * len(user_ids) for name in streamed(self._replica.engine.placements)}, version
        )

    async def topic(self, placement: str | None) -> AnyTopic:
        if placement and placement not in self.created:
            await self._broker.create_topics(list_topic(placement))
            self.created.add(placement)
        return list_topic(placement)

    async def repair(self, push: Callable[[list[str]], Awaitable[None]]) -> None:
        """Send what is owed, after a random wait: two senders in step would overtake each other for ever."""
        if self.owed and time.monotonic() > self._next_repair:
            user_ids = list(islice(self.owed, _REPAIRED_AT_ONCE))
            self.owed.difference_update(user_ids)
            self._forget(user_ids)
            try:
                await push(user_ids)
            except Exception:
                self.owed.update(user_ids)
                raise
            self._next_repair = time.monotonic() + random.uniform(0, _LONGEST_REPAIR_WAIT)

    async def send_dead_letters(self, rejected: Sequence[tuple[Partition, Record, str]]) -> None:
        keys = [record.key and record.key[:_LONGEST_DEAD_KEY] for _, record, _ in rejected]
        values = [record.value and record.value[:MAX_RECORD_BYTES] for _, record, _ in rejected]
        if rejected:
            await self._broker.send(Topic.DEAD_LETTER, keys, values, [self._headers(*each[1:]) for each in rejected])
            metrics.DEAD_LETTERS.inc(len(rejected))

    def tidy(self) -> None:
        """For when no list is under way."""
        self._rivals.clear()
        if len(self.last_sent) > len(self._replica.active) + MOST_ACTIVE_READERS:
            self._forget(self.last_sent.keys() - self._replica.active.keys())

    async def _send(
        self, user_ids: Sequence[str], streams: Mapping[str | None, Sequence[bytes | None]], version: int
    ) -> None:
        if not user_ids:
            return
        try:
            keys = list(map(str.encode, user_ids))
            for placement, values in streams.items():
                await self._broker.send(await self.topic(placement), keys, values)
            await self._replica.catch_up()
        except Exception:
            self.owed.update(user_ids)
            raise
        if later := [entry for at, entry in self._rivals if at > version]:
            self.owed |= set(user_ids).intersection(chain.from_iterable(each.user_ids + each.pushed for each in later))
            if erased := {key for entry in later for key in entry.erased}:
                self.owed.update(compress(user_ids, map(erased.__contains__, reader_keys(user_ids))))

    def _note_rival(self, version: int, entry: Entry) -> None:
        if entry.sender != self.id and (entry.user_ids or entry.pushed or entry.erased):
            self._rivals.append((version, entry))
            self._forget(entry.user_ids + entry.pushed)

    def _forget(self, user_ids: Iterable[str]) -> None:
        for user_id in self.last_sent.keys() & user_ids:
            del self.last_sent[user_id]

    def _headers(self, record: Record, cause: str) -> Headers:
        headers = {
            "cause": cause[:_LONGEST_CAUSE],
            "topic": record.topic,
            "partition": str(record.partition),
            "offset": str(record.offset),
        }
        if len(record.value or b"") > MAX_RECORD_BYTES or len(record.key or b"") > _LONGEST_DEAD_KEY:
            headers["truncated"] = "true"
        return [(name, value.encode(errors="backslashreplace")) for name, value in headers.items()]
