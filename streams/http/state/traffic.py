"""What all the workers have done lately, summed from the journal."""

import time
from collections import defaultdict
from typing import Annotated

from msgspec import Meta, Struct

from tidings.live.layout import Entry

WINDOW_SECONDS = 120


class Second(Struct):
    """What the workers applied in one second of wall time."""

    at: int
    articles: int = 0
    interactions: int = 0
    dead_letters: int = 0
    delay: Annotated[float, Meta(description="The longest that one of its records had waited, in seconds.")] = 0
    lag: Annotated[int, Meta(description="Records still to read at its end, as the workers last reported.")] = 0


class Feedback(Struct):
    """Interactions whose `request_id` named one of a model's lists, since about when this server started."""

    impressions: int = 0
    reads: int = 0


class Traffic:
    def __init__(self) -> None:
        self.feedback: defaultdict[str, Feedback] = defaultdict(Feedback)
        self._seconds: dict[int, Second] = {}
        self._lags: dict[str, int] = {}
        self._version = 0

    @property
    def lag(self) -> int:
        return sum(self._lags.values())

    def note(self, version: int, entry: Entry) -> None:
        traffic, at = entry.traffic, version // 1_000_000
        if traffic is None or version <= self._version:  # a replica that loads again repeats entries
            return
        self._version = version
        if at not in self._seconds:
            self._seconds = {old: each for old, each in self._seconds.items() if old >= at - WINDOW_SECONDS - 1}
            self._seconds[at] = Second(at)
        self._lags |= traffic.lag
        second = self._seconds[at]
        second.articles += traffic.articles
        second.interactions += traffic.interactions
        second.dead_letters += traffic.dead_letters
        second.delay, second.lag = max(second.delay, traffic.delay), self.lag
        for model, (impressions, reads) in traffic.feedback.items():
            self.feedback[model].impressions += impressions
            self.feedback[model].reads += reads

    def window(self) -> list[Second]:
        """Every whole second, oldest first. One in which nothing was applied keeps the lag before it."""
        seconds: list[Second] = []
        for at in range((now := int(time.time())) - WINDOW_SECONDS, now):
            seconds.append(self._seconds.get(at) or Second(at, lag=seconds[-1].lag if seconds else 0))
        return seconds
