"""Polls each feed on its own, so that a bad one holds up no other."""

import asyncio
import contextlib
import signal
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from xxhash import xxh3_128_hexdigest

from streams.feeds.download import download
from streams.feeds.errors import FeedError
from streams.feeds.isolation import read_apart
from streams.feeds.links import shown
from streams.feeds.publisher import FeedState, Publisher
from streams.feeds.settings import Limits
from tidings.brokers.settings import KafkaSettings
from tidings.errors import UnavailableError
from tidings.terminal import printable

_DOWNLOADS, _PARSERS = 16, 2  # at once, which bounds memory
T = TypeVar("T")


class Output(NamedTuple):
    result: Callable[[str], None]
    problem: Callable[[str], None]


class Poller:
    def __init__(self, kafka: KafkaSettings, limits: Limits, output: Output) -> None:
        self._publisher, self._limits, self._output = Publisher(kafka), limits, output
        self._kafka_thread = ThreadPoolExecutor(1)  # not the default pool, where slow DNS lookups wait
        self._downloads, self._parsers = asyncio.Semaphore(_DOWNLOADS), asyncio.Semaphore(_PARSERS)

    async def once(self, feed_urls: Sequence[str]) -> int:
        """Returns how many of the feeds could be read. Raises `UnavailableError` if Kafka fails."""
        return sum(await asyncio.gather(*map(self._once, feed_urls)))

    async def until_stopped(self, feed_urls: Sequence[str]) -> None:
        """By SIGTERM, or by cancelling."""
        polling = asyncio.gather(*map(self._repeatedly, feed_urls))
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, polling.cancel)
        with contextlib.suppress(asyncio.CancelledError):
            await polling

    def close(self) -> None:
        self._kafka_thread.shutdown(cancel_futures=True)
        self._publisher.close()

    async def _once(self, feed_url: str) -> bool:
        try:
            self._report(feed_url, await self._poll(feed_url))
        except FeedError as error:
            self._warn(feed_url, str(error))
            return False
        return True

    async def _repeatedly(self, feed_url: str) -> None:
        is_news = True  # after a start or a failure, say that the feed works even if it has nothing new
        while True:
            pause = self._limits.interval
            try:
                counts = await self._poll(feed_url)
                if is_news or counts["new"] or counts["changed"]:
                    self._report(feed_url, counts)
                is_news = False
            except (FeedError, UnavailableError) as error:
                self._warn(feed_url, str(error))
                is_news, pause = True, max(pause, error.retry_after if isinstance(error, FeedError) else 0)
            await asyncio.sleep(pause)

    async def _poll(self, feed_url: str) -> Counter[str]:
        async with self._downloads:
            # 1. Ask for the feed, if it has changed.
            before = await self._on_kafka(self._publisher.state_of, feed_url)
            if not (got := await download(feed_url, before.conditions, self._limits)):
                return Counter()

            # 2. Read it, unless the server has sent the same again.
            state, entries = FeedState(got.conditions, xxh3_128_hexdigest(got.charset.encode() + got.body)), []
            if state == before:
                return Counter()
            if state.digest != before.digest:
                async with self._parsers:
                    reading = await read_apart(got.body, got.charset, got.base, self._limits.parse_timeout)
                for note in reading.notes:
                    self._warn(feed_url, note)
                # The whole feed may have the same ETag as the part of it that came.
                state, entries = state if reading.is_whole else FeedState(), reading.entries

            # 3. Publish what differs.
            return await self._on_kafka(self._publisher.publish, feed_url, entries, state)

    async def _on_kafka(self, call: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._kafka_thread.submit(call, *arguments))

    def _report(self, feed_url: str, counts: Counter[str]) -> None:
        text = f"{counts['new']:,} new, {counts['changed']:,} changed, {counts['unchanged']:,} unchanged"
        deleted = f", {counts['deleted']:,} left out as deleted" if counts["deleted"] else ""
        self._output.result(f"{shown(feed_url)}: {text + deleted if counts else 'nothing new'}")

    def _warn(self, feed_url: str, text: str) -> None:
        self._output.problem(f"{shown(feed_url)}: {printable(text)}")
