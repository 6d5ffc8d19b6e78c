"""What all the workers have done lately, summed from the journal."""

import asyncio
import contextlib
import time
from typing import Annotated

from msgspec import Meta, Struct

from tidings.errors import TidingsError
from tidings.state.control import Control
from tidings.state.journal import Entry
from tidings.state.offsets import lag

WINDOW_SECONDS = 120
SILENCE_SECONDS = 5


class Second(Struct):
    """What the workers applied in one second of wall time."""

    at: int
    articles: int = 0
    interactions: int = 0
    dead_letters: int = 0
    delay: Annotated[float, Meta(description="The longest that one of its records had waited, in seconds.")] = 0
    lag: Annotated[int, Meta(description="Records still to read at its end.")] = 0


class Traffic:
    def __init__(self) -> None:
        self._seconds: dict[int, Second] = {}
        self._lags: dict[str, int] = {}
        self._version, self._measured_at = 0, 0.0
        self._measuring: asyncio.Task[None] | None = None

    @property
    def lag(self) -> int:
        return sum(self._lags.values())

    def note(self, version: int, entry: Entry) -> None:
        if (traffic := entry.traffic) is None or version <= self._version:  # a replica that loads again repeats entries
            return
        self._version = version
        self._lags |= traffic.lag
        second = self._second(version // 1_000_000)
        second.articles += traffic.articles
        second.interactions += traffic.interactions
        second.dead_letters += traffic.dead_letters
        second.delay, second.lag = max(second.delay, traffic.delay), self.lag

    def check_lag(self, control: Control) -> None:
        """Workers that have stopped report nothing, so after a silence, ask Kafka. Does not wait for the answer."""
        is_silent = time.time() - max(self._version / 1e6, self._measured_at) > SILENCE_SECONDS
        if is_silent and (self._measuring is None or self._measuring.done()):
            self._measuring = asyncio.create_task(self._measure_lag(control))

    def window(self) -> list[Second]:
        """Every whole second, oldest first. One in which nothing was applied keeps the lag before it."""
        seconds: list[Second] = []
        for at in range((now := int(time.time())) - WINDOW_SECONDS, now):
            seconds.append(self._seconds.get(at) or Second(at, lag=seconds[-1].lag if seconds else 0))
        return seconds

    async def _measure_lag(self, control: Control) -> None:
        with contextlib.suppress(TidingsError):
            waiting = await lag(control.broker, control.store)
            self._lags |= {partition.name: len(offsets) for partition, offsets in waiting.items()}
            self._second(int(time.time())).lag = self.lag
        self._measured_at = time.time()

    def _second(self, at: int) -> Second:
        if at not in self._seconds:
            self._seconds = {old: each for old, each in self._seconds.items() if old >= at - WINDOW_SECONDS - 1}
            self._seconds[at] = Second(at)
        return self._seconds[at]
