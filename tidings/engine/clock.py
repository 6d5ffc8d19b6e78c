"""What time it is for the engine: the events' time, plus the wall time since that last moved.

So a replay of 2021 ranks as 2021 did, time passes at night, and one wrong timestamp moves nothing.
"""

from collections.abc import Sequence

from msgspec import Struct

from tidings.engine.settings import DAY, MINUTE

NEAR_WALL = 10 * MINUTE
_INTERACTION_STEP, _ARTICLE_STEP = DAY, 10 * MINUTE  # the most that one event can move the clock by itself
_REMEMBERED_EVENTS = 8


class Clock(Struct, frozen=True, array_like=True):
    event_time: float = 0.0
    moved_at: float = 0.0

    @property
    def is_live(self) -> bool:
        return self.event_time > max(0.0, self.moved_at - NEAR_WALL)

    def now(self, wall: float) -> float:
        return wall if self.is_live else wall - (self.moved_at - self.event_time)

    def later(self, other: "Clock") -> "Clock":
        """A live clock stays live: a backlog after an outage must not set it back."""
        return other if (other.is_live, other.event_time) > (self.is_live, self.event_time) else self


class Timekeeper:
    """Decides which event times to believe. A long jump needs other events to agree."""

    def __init__(self) -> None:
        self._recent: list[float] = []

    def advance(
        self, clock: Clock, times: Sequence[float], wall: float, of_articles: bool, sent: float | None = None
    ) -> Clock:
        """`sent` is when these events were written, by default now. Traffic that was live then is live in a rebuild."""
        sent = sent or wall
        if not (times := [time for time in times if time < sent + NEAR_WALL]):
            return clock
        if clock.is_live or max(times) > sent - NEAR_WALL:
            return clock.later(Clock(wall, wall))
        votes = sorted([*times, *(time for time in self._recent if time <= sent)])
        believed = max(clock.event_time, votes[max(0, len(votes) - 2 - len(votes) // 200)])
        step = _ARTICLE_STEP if of_articles else _INTERACTION_STEP
        for time in sorted(time for time in times if time > believed):
            if time <= max(believed, clock.now(wall) if clock.event_time else 0) + step:
                believed = time
        return clock.later(Clock(believed, wall))

    def remember(self, times: Sequence[float]) -> None:
        """Once their batch is stored, so that an event that is tried twice cannot agree with itself."""
        self._recent = [*self._recent, *times[-_REMEMBERED_EVENTS:]][-_REMEMBERED_EVENTS:]

    def forget(self) -> None:
        """Before the events start again from further back."""
        self._recent = []
