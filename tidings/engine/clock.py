"""What time it is for the engine: the events' time, plus the wall time since that last moved.

So a replay of 2021 ranks as 2021 did, time passes at night, and one client's wrong dates move nothing.
"""

from collections.abc import Mapping

from msgspec import Struct

from tidings.engine.settings import DAY, MINUTE

NEAR_WALL = 10 * MINUTE
ONE_CLIENTS_LEAD = DAY
ARTICLES_LEAD = 10 * MINUTE  # further ahead, it may be under embargo
_REMEMBERED_CLIENTS = 8


class Clock(Struct, frozen=True, array_like=True):
    event_time: float = 0.0
    moved_at: float = 0.0
    agreed: float = 0.0
    """The latest time that two clients have reached."""

    @property
    def is_live(self) -> bool:
        return self.event_time > max(0.0, self.moved_at - NEAR_WALL)

    def now(self, wall: float) -> float:
        return wall if self.is_live else wall - (self.moved_at - self.event_time)

    def later(self, other: "Clock") -> "Clock":
        """A live clock stays live: a backlog after an outage must not set it back."""
        is_later = (other.is_live, other.event_time, other.agreed) > (self.is_live, self.event_time, self.agreed)
        return other if is_later else self


class Timekeeper:
    """Decides which event times to believe in a namespace that is in its own time."""

    def __init__(self) -> None:
        self._recent: dict[str, float] = {}

    def advance(self, clock: Clock, latest: Mapping[str, float], wall: float, lead: float = ONE_CLIENTS_LEAD) -> Clock:
        """`latest` is by client. One alone can move the clock by `lead`, and to a day beyond what two agree on."""
        if not latest:
            return clock
        votes = sorted((self._recent | dict(latest)).values())
        self._recent = dict([*self._recent.items(), *latest.items()][-_REMEMBERED_CLIENTS:])
        agreed = clock.agreed or clock.event_time
        if len(votes) > 1 or not agreed:
            agreed = max(agreed, votes[max(0, len(votes) - 2 - len(votes) // 200)])
        now = clock.now(wall) if clock.event_time else 0
        limit = min(agreed + ONE_CLIENTS_LEAD, max(agreed, now) + lead)
        believed = max(clock.event_time, agreed, *(at for at in latest.values() if at <= limit))
        return Clock(believed, wall if believed > clock.event_time else clock.moved_at, agreed)

    def forget(self) -> None:
        """Before the events start again from further back."""
        self._recent = {}
