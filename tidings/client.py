"""Send articles and interactions to Tidings, and receive its lists, over Kafka.

For example:

    with Client() as client:
        lists = client.lists(readers=["ada"])
        client.publish(Article("a1", title="Ferry strike ends"), Interaction("ada", "a1"))
        print(next(lists))
"""

import logging
import math
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any, Self

import msgspec
from kafka import KafkaProducer

from tidings.brokers.kafka.connection import check_connection_blocking, kafka_errors, live_options
from tidings.brokers.kafka.follower import Follower
from tidings.brokers.kafka.kafka_python_adapter import abort_producer
from tidings.brokers.kafka.topics import ensure_topics
from tidings.brokers.settings import KafkaSettings, Topic, list_topic
from tidings.errors import BadEventError
from tidings.events import Article, Interaction, RankedList, convert, decode
from tidings.placements import checked_name
from tidings.selectors import Where

__all__ = ["Article", "Client", "Erased", "Interaction", "KafkaSettings", "RankedList"]

REMEMBERED_READERS = 200_000
_UNCONFIRMED_RECORDS = 2000

logger = logging.getLogger(__name__)


class Erased(msgspec.Struct, frozen=True):
    """This reader was forgotten: delete the list that you hold for them."""

    user_id: str


class Client:
    """Without `settings` it reads the `TIDINGS_*` variables. It creates the topics that it uses, if missing."""

    def __init__(self, settings: KafkaSettings | None = None, timeout: float = 30.0) -> None:
        self.settings = settings or KafkaSettings.load()
        self._timeout = timeout
        self._producers: dict[Topic, Any] = {}
        self._followers: set[Follower] = set()
        check_connection_blocking(self.settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def publish(self, *events: Article | Interaction) -> None:
        """Return once Kafka has every event. One call with many is far quicker than many calls.

        If an event is bad, `BadEventError` is raised and none is sent. After `UnavailableError` some may have arrived:
        send them all again.
        """
        records = [_record(event) for event in events]
        try:
            with kafka_errors(self.settings):
                for start in range(0, len(records), _UNCONFIRMED_RECORDS):
                    confirmations = [
                        self._producer(topic).send(self.settings.topic(topic), key=key, value=value)
                        for topic, key, value in records[start : start + _UNCONFIRMED_RECORDS]
                    ]
                    for confirmation in confirmations:
                        confirmation.get(self._timeout)
        except BaseException:
            self._close_producers()
            raise

    def withdraw(self, *article_ids: str) -> None:
        self.publish(*(Article(article_id, withdrawn=True) for article_id in article_ids))

    def identify(self, user_id: str, previous_id: str) -> None:
        """Merge an earlier id, such as a cookie's, into this reader."""
        self.publish(Interaction(user_id, kind="identify", previous_id=previous_id))

    def set_preferences(self, user_id: str, follow: Iterable[Where] = (), mute: Iterable[Where] = ()) -> None:
        """Replace what this reader follows and mutes."""
        self.publish(Interaction(user_id, kind="preferences", follow=tuple(follow), mute=tuple(mute)))

    def lists(
        self,
        readers: Iterable[str] | None = None,
        from_beginning: bool = False,
        idle_timeout: float = math.inf,
        placement: str | None = None,
    ) -> Iterator[RankedList | Erased]:
        """The lists written after this call, or all that Kafka retains, until none has come for `idle_timeout` seconds.

        A list no newer than one already seen for its reader is dropped. `placement` names a streamed one.
        """
        if isinstance(readers, str):
            readers = [readers]
        keys = None if readers is None else {str(reader).encode() for reader in readers}
        follower = Follower(
            self.settings, list_topic(placement and checked_name(placement)), backlog=None if from_beginning else 0
        )
        self._followers.add(follower)
        return _current(self._records(follower, keys, idle_timeout))

    def close(self) -> None:
        self._close_producers()
        while self._followers:
            self._followers.pop().close()

    def _records(self, follower: Follower, keys: set[bytes] | None, idle_timeout: float) -> Iterator[Any]:
        try:
            deadline = time.monotonic() + idle_timeout
            while follower in self._followers:
                idle = True
                # Time is not up while lists wait unread, behind other readers' or on a slow link.
                late = time.monotonic() > deadline
                for record in follower.catch_up() if late else follower.poll():
                    if keys is None or record.key in keys:
                        yield record
                        idle, deadline = False, time.monotonic() + idle_timeout
                if late and idle:
                    return
        finally:
            self._followers.discard(follower)
            follower.close()

    def _producer(self, topic: Topic) -> Any:
        if topic not in self._producers:
            ensure_topics(self.settings, [topic])
            self._producers[topic] = KafkaProducer(
                **live_options(self.settings),
                enable_idempotence=True,
                acks="all",
                allow_auto_create_topics=False,
                batch_size=256 * 1024,
                max_block_ms=int(self._timeout * 1000),
                metrics_enabled=False,
            )
        return self._producers[topic]

    def _close_producers(self) -> None:
        while self._producers:
            abort_producer(self._producers.popitem()[1])


def _record(event: Article | Interaction) -> tuple[Topic, bytes, bytes]:
    """Checked as the worker would check it."""
    if not isinstance(event, Article | Interaction):
        raise TypeError(f"expected an Article or an Interaction, got {type(event).__name__}; spread a list with *")
    try:
        fields = msgspec.structs.asdict(event)
        event = convert(fields | {"article_id": event.article_id if event.article_id != "" else None}, type(event))
        value = msgspec.json.encode(event)
    except UnicodeEncodeError as error:
        raise BadEventError(f"not Unicode text: {error}") from None
    decode(value, type(event))
    if isinstance(event, Article):
        return Topic.ARTICLES, event.article_id.encode(), value
    return Topic.INTERACTIONS, event.user_id.encode(), value


def _current(records: Iterable[Any]) -> Iterator[RankedList | Erased]:
    versions: OrderedDict[str, int] = OrderedDict()  # kept past an erasure, so that a late list cannot undo it
    for record in records:
        if record.value is None:
            yield Erased(record.key.decode(errors="replace"))
            continue
        try:
            ranked = decode(record.value, RankedList)
        except BadEventError as error:
            logger.warning("Skipped %s[%d] at offset %d: %s", record.topic, record.partition, record.offset, error)
            continue
        if ranked.version > versions.get(ranked.user_id, -1):
            versions[ranked.user_id] = ranked.version
            versions.move_to_end(ranked.user_id)
            if len(versions) > REMEMBERED_READERS:
                versions.popitem(last=False)
            yield ranked
