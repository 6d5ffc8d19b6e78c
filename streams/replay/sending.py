"""Paces a log's events, and sends them in batches."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from time import monotonic
from time import time as wall_time

import msgspec
from tqdm import tqdm

from streams.replay.pacing import Pacing
from streams.replay.settings import ReplaySettings
from tidings.brokers.kafka.broker import KafkaBroker
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.engine.settings import DAY, EngineSettings
from tidings.errors import TidingsError, UnavailableError
from tidings.events import Article, Event, Interaction
from tidings.files import EventLog
from tidings.files.log import summarise
from tidings.state.clock import is_in_present

_BATCH_BYTES, _PACED_BATCH_BYTES = 1_000_000, 200_000


class Replay:
    """One run of a log into a namespace. `sent` and `reached` count only what Kafka has confirmed."""

    def __init__(self, log: EventLog, kafka: KafkaSettings, settings: ReplaySettings) -> None:
        self._log, self._broker, self._settings = log, KafkaBroker(kafka), settings
        self.is_import = False  # into a namespace that lives in the present
        self.sent = Counter(articles=0, interactions=0)
        self.reached = log.start

    async def run(self) -> None:
        total = len(self._log) - self._log.counts["requests"]
        if not total:
            raise TidingsError(f"there is nothing to send ({self._log.summary()}); check the files and the filters")
        try:
            await self._broker.create_topics()
            self.is_import = await is_in_present(self._broker)
            with tqdm(total=total, unit=" events", unit_scale=True, disable=None, leave=False) as progress:
                await self._send_on_schedule(Pacing(self._broker, self.is_import), progress)
        finally:
            await self._broker.close()

    def summary(self) -> str:
        skipped = self._log.skipped + Counter(requests=self._log.counts["requests"])
        return summarise(sent=self.sent, skipped=skipped, **self._log.assumptions())

    def caution(self) -> str | None:
        days = EngineSettings().retention_days
        if not self.is_import or self._log.end > wall_time() - days * DAY:
            return None
        return (
            f"This namespace lives in the present, and these events are all over {days:g} days old, so by default none "
            "of their reads is kept. To try them in their own time, give replay and the worker a new --namespace."
        )

    def how_to_resume(self) -> str:
        return f"{self.sent.total():,} events were sent; to go on, add --since {_date(self.reached)}"

    async def _send_on_schedule(self, pacing: Pacing, progress: tqdm) -> None:
        batch, started = _Batch(), monotonic()
        for due, time, event in schedule(self._log.timed(), self._settings):
            is_full = batch.size >= (_PACED_BATCH_BYTES if pacing.is_on else _BATCH_BYTES)
            if is_full or (due and started + due > monotonic()):
                await self._send(batch, pacing, progress)
                batch = _Batch()
                await asyncio.sleep(started + due - monotonic())
            batch.add(time, event)
        await self._send(batch, pacing, progress)

    async def _send(self, batch: "_Batch", pacing: Pacing, progress: tqdm) -> None:
        if not batch.size:
            return
        try:
            # Articles are confirmed first, so that no read is in Kafka before its article.
            for topic, keys, values in (
                (Topic.ARTICLES, batch.article_ids, batch.articles),
                (Topic.INTERACTIONS, batch.user_ids, batch.interactions),
            ):
                await pacing.wait_for_room(topic, len(keys))
                await self._broker.send(topic, keys, values)
        except UnavailableError as error:
            raise UnavailableError(f"{error}; {self.how_to_resume()}") from error
        self.sent.update(articles=len(batch.articles), interactions=len(batch.interactions))
        self.reached = batch.end
        progress.set_description_str(_date(batch.end), refresh=False)
        progress.update(len(batch.articles) + len(batch.interactions))


class _Batch:
    def __init__(self) -> None:
        self.article_ids: list[bytes] = []
        self.articles: list[bytes] = []
        self.user_ids: list[bytes] = []
        self.interactions: list[bytes] = []
        self.size = 0
        self.end = 0.0

    def add(self, time: float, event: Article | Interaction) -> None:
        value = msgspec.json.encode(event)
        if isinstance(event, Interaction):
            self.user_ids.append(event.user_id.encode())
            self.interactions.append(value)
        else:
            self.article_ids.append(event.article_id.encode())
            self.articles.append(value)
        self.size += len(value)
        self.end = time


def schedule(
    events: Iterable[tuple[float, Event]], settings: ReplaySettings
) -> Iterator[tuple[float, float, Article | Interaction]]:
    """Each event to send, after the seconds into the replay at which it is due, and its own time."""
    multiple, due, previous = settings.multiple, 0.0, None
    for time, event in events:
        if isinstance(event, (Article, Interaction)):
            if previous is not None:
                due += min((time - previous) / multiple, settings.longest_wait)
            previous = time
            yield due, time, event


def _date(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"
