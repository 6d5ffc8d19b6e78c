"""Paces a log's events, and sends them in batches."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from time import monotonic

import msgspec
from tqdm import tqdm

from streams.replay.namespace_clock import namespace_clock
from streams.replay.settings import ReplaySettings
from tidings.brokers.kafka.producer import BatchProducer
from tidings.brokers.kafka.topics import ensure_topics
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.errors import TidingsError, UnavailableError
from tidings.events import Article, Event, Interaction
from tidings.files import EventLog
from tidings.files.log import summarise

ALLOWED_OVERLAP_SECONDS = 3600
_BATCH_BYTES = 1_000_000


class Replay:
    """One run of a log into a namespace. `sent` and `reached` count only what Kafka has confirmed."""

    def __init__(self, log: EventLog, kafka: KafkaSettings, settings: ReplaySettings) -> None:
        self._log, self._kafka, self._settings = log, kafka, settings
        self.sent = Counter(articles=0, interactions=0)
        self.reached = log.start

    async def run(self) -> None:
        total = len(self._log) - self._log.counts["requests"]
        if not total:
            raise TidingsError(f"there is nothing to send ({self._log.summary()}); check the files and the filters")
        await self._refuse_if_behind()
        with tqdm(total=total, unit=" events", unit_scale=True, disable=None, leave=False) as progress:
            async with BatchProducer(self._kafka) as producer:
                await self._send_on_schedule(producer, progress)

    def summary(self) -> str:
        skipped = self._log.skipped + Counter(requests=self._log.counts["requests"])
        return summarise(sent=self.sent, skipped=skipped, kept=self._log.assumed)

    def how_to_resume(self) -> str:
        return f"{self.sent.total():,} events were sent; to go on, add --since {_date(self.reached)}"

    async def _refuse_if_behind(self) -> None:
        clock = await namespace_clock(self._kafka, await asyncio.to_thread(ensure_topics, self._kafka))
        if clock is not None and self._log.start < clock - ALLOWED_OVERLAP_SECONDS:
            where = f"namespace {self._kafka.namespace!r}" if self._kafka.namespace else "the default namespace"
            resume = f", or go on with --since {_date(clock)}" if self._log.end >= clock else ""
            raise TidingsError(
                f"{where} has events up to {_date(clock)}, so these, from {_date(self._log.start)}, would be stale; "
                f"give replay and the worker a new --namespace (TIDINGS_NAMESPACE){resume}"
            )

    async def _send_on_schedule(self, producer: BatchProducer, progress: tqdm) -> None:
        batch, started = _Batch(), monotonic()
        for due, time, event in schedule(self._log.timed(), self._settings):
            if batch.size >= _BATCH_BYTES or (due and started + due > monotonic()):
                await self._send(batch, producer, progress)
                batch = _Batch()
                await asyncio.sleep(started + due - monotonic())
            batch.add(time, event)
        await self._send(batch, producer, progress)

    async def _send(self, batch: "_Batch", producer: BatchProducer, progress: tqdm) -> None:
        if not batch.size:
            return
        try:
            # Articles are confirmed first, so that no read is in Kafka before its article.
            await producer.send(self._kafka.topic(Topic.ARTICLES), batch.article_ids, batch.articles)
            await producer.send(self._kafka.topic(Topic.INTERACTIONS), batch.user_ids, batch.interactions)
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
