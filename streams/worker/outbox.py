"""Everything that a worker sends: lists and dead letters."""

from collections.abc import Sequence
from operator import attrgetter

import msgspec

from streams.worker import metrics
from tidings.engine.query import Query
from tidings.engine.readers import Readers
from tidings.errors import BadEventError
from tidings.events import MAX_RECORD_BYTES
from tidings.kafka.settings import Topic
from tidings.live import layout
from tidings.live.broker import Broker, Headers, Partition, Record
from tidings.live.layout import Entry
from tidings.live.lists import ranked_lists
from tidings.live.replica import Replica
from tidings.stores.store import Change

_LONGEST_DEAD_KEY = 4096
_LONGEST_CAUSE = 1000
_ARTICLE_ID = attrgetter("article_id")


class Outbox:
    def __init__(self, broker: Broker, replica: Replica, namespace: str) -> None:
        self._broker, self._replica = broker, replica
        self._topic_prefix = f"{namespace}." if namespace else ""
        self._query = Query(explain=replica.settings.explain)
        self._encode = msgspec.json.Encoder().encode
        self.last_sent: dict[str, tuple[int, int]] = {}  # by reader: a list's version, and a hash of what it held
        self._erasures: list[tuple[int, list[bytes]]] = []
        replica.listeners.append(self._note_erasures)

    async def send_lists(self, readers: Readers, version: int, only_changed: bool = False) -> None:
        """Rank and send. `version` must have been issued no later than the readers' records were read or written."""
        replica, user_ids = self._replica, readers.user_ids
        if not user_ids:
            return
        model_id, now = replica.engine.model.id, replica.now()
        rankings = replica.engine.rank(readers, now, self._query)
        digests = [hash((model_id, *map(_ARTICLE_ID, ranking.items))) for ranking in rankings]
        if only_changed:
            changed = [at for at, user_id in enumerate(user_ids) if not self._has(user_id, digests[at])]
            user_ids, rankings, digests = ([column[at] for at in changed] for column in (user_ids, rankings, digests))  # type: ignore[assignment]
        lists = ranked_lists(user_ids, rankings, model_id, version, now)
        await self._broker.send(Topic.RECOMMENDATIONS, list(map(str.encode, user_ids)), list(map(self._encode, lists)))
        metrics.LISTS.labels("push" if only_changed else "interaction", model_id).inc(len(lists))
        self.last_sent.update(zip(user_ids, [(version, digest) for digest in digests], strict=True))
        await self._put_right_if_overtaken(user_ids, version)

    async def send_current_lists(self, user_ids: Sequence[str], only_changed: bool) -> None:
        version, _ = await self._replica.store.commit(Change())
        values = (await self._replica.read(layout.READERS, layout.reader_keys(user_ids))).values
        known = {
            user_id: record for user_id, record in zip(user_ids, layout.without_tokens(values), strict=True) if record
        }
        readers = self._replica.engine.readers(list(known), list(known.values()), self._replica.now())
        await self.send_lists(readers, version, only_changed)

    async def send_dead_letters(self, rejected: Sequence[tuple[Partition, Record, BadEventError]]) -> None:
        keys = [record.key and record.key[:_LONGEST_DEAD_KEY] for _, record, _ in rejected]
        values = [record.value and record.value[:MAX_RECORD_BYTES] for _, record, _ in rejected]
        if rejected:
            await self._broker.send(Topic.DEAD_LETTER, keys, values, [self._headers(*letter) for letter in rejected])
            metrics.DEAD_LETTERS.inc(len(rejected))

    def forget_inactive(self) -> None:
        self.last_sent = {user_id: self.last_sent[user_id] for user_id in self._replica.active.keys() & self.last_sent}

    def _has(self, user_id: str, digest: int) -> bool:
        """Whether the reader's latest list is known to hold the same. Another worker may have sent one since ours."""
        version, held = self.last_sent.get(user_id, (0, None))
        return held == digest and version >= self._replica.active.get(user_id, 0)

    async def _put_right_if_overtaken(self, user_ids: Sequence[str], version: int) -> None:
        """A newer list, or an erasure's tombstone, may have reached the topic before ours. The last one is kept."""
        replica = self._replica
        await replica.catch_up()
        self._erasures = [erasure for erasure in self._erasures if erasure[0] > version]
        if replica.head <= version:
            return
        if erased := {key for _, keys in self._erasures for key in keys}:
            keys = zip(user_ids, layout.reader_keys(user_ids), strict=True)
            gone = [user_id.encode() for user_id, key in keys if key in erased and user_id not in replica.active]
            await self._broker.send(Topic.RECOMMENDATIONS, gone, [None] * len(gone))
        if overtaken := [user_id for user_id in user_ids if replica.active.get(user_id, 0) > version]:
            await self.send_current_lists(overtaken, only_changed=False)

    def _note_erasures(self, version: int, entry: Entry) -> None:
        if entry.erased:
            self._erasures.append((version, entry.erased))

    def _headers(self, partition: Partition, record: Record, error: BadEventError) -> Headers:
        headers = {
            "cause": str(error)[:_LONGEST_CAUSE],
            "topic": self._topic_prefix + partition.topic.value,
            "partition": str(partition.number),
            "offset": str(record.offset),
        }
        if len(record.value or b"") > MAX_RECORD_BYTES or len(record.key or b"") > _LONGEST_DEAD_KEY:
            headers["truncated"] = "true"
        return [(name, value.encode(errors="backslashreplace")) for name, value in headers.items()]
