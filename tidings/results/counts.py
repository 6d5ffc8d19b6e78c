"""Counts that add up: a batch's go in the journal, and every process holds their sum. They name no reader."""

import functools
import math
from collections.abc import Iterable
from datetime import datetime
from itertools import zip_longest
from typing import NamedTuple
from zoneinfo import ZoneInfo

from msgspec import Struct

from tidings.engine.settings import MINUTE

MOST_ROWS, MOST_STORIES = 2000, 100_000  # of one day
POSITIONS = 30  # counted one by one; place 0 stands for those further down, and for a click whose place is unknown
_EXACT_UP_TO, _STEPS_PER_DOUBLING = 32, 4


class Row(NamedTuple):
    """Whose lists. What does not apply is empty."""

    placement: str
    experiment: str
    variant: str
    model: str


class StoryCounts(Struct, array_like=True, gc=False):
    impressions: int = 0
    clicks: int = 0
    times: float = 0  # the sum of its impressions'


class RowCounts(Struct, array_like=True):
    lists: int = 0
    readers: int = 0
    seconds: float = 0
    impressions: list[int] = []  # by position
    clicks: list[int] = []
    stories: dict[str, StoryCounts] = {}

    def add(self, other: "RowCounts", room: int = MOST_STORIES) -> None:
        self.lists, self.readers = self.lists + other.lists, self.readers + other.readers
        self.seconds += other.seconds
        self.impressions, self.clicks = _sums(self.impressions, other.impressions), _sums(self.clicks, other.clicks)
        most_stories = len(self.stories) + room
        for article_id, more in other.stories.items():
            if story := self.stories.get(article_id):
                story.impressions, story.clicks = story.impressions + more.impressions, story.clicks + more.clicks
                story.times += more.times
            elif len(self.stories) < most_stories:
                self.stories[article_id] = StoryCounts(more.impressions, more.clicks, more.times)


class DayCounts(Struct, array_like=True):
    rows: dict[Row, RowCounts] = {}
    readers: int = 0
    readers_by_placement: dict[str, int] = {}
    version: int = 0  # of the journal, when it last changed

    def add(self, other: "DayCounts") -> None:
        room = MOST_STORIES - sum(len(each.stories) for each in self.rows.values())
        for row, more in other.rows.items():
            row = row if row in self.rows or len(self.rows) < MOST_ROWS else row._replace(model="other")
            before = len((counts := self.rows.setdefault(row, RowCounts())).stories)
            counts.add(more, room)
            room -= len(counts.stories) - before
        self.readers += other.readers
        for placement, readers in other.readers_by_placement.items():
            self.readers_by_placement[placement] = self.readers_by_placement.get(placement, 0) + readers


class Group(Struct, array_like=True, gc=False):
    """The readers of one variant who have had about as many clicks and impressions as each other."""

    variant: int
    readers: int = 0
    clicks: int = 0
    impressions: int = 0


class Counts(Struct, omit_defaults=True):
    days: dict[str, DayCounts] = {}
    groups: dict[str, dict[int, Group]] = {}  # by an experiment's run
    dropped_days: list[str] = []  # that are stored for good, and need not be held any longer

    def add(self, other: "Counts", version: int) -> None:
        for day, more in other.days.items():
            (counts := self.days.setdefault(day, DayCounts())).add(more)
            counts.version = version
        for run, groups in other.groups.items():
            own = self.groups.setdefault(run, {})
            for key, group in groups.items():
                _add_to_group(own, key, group)
        for day in other.dropped_days:
            self.days.pop(day, None)

    def count_reader(self, run: str, variant: int, clicks: int, impressions: int, sign: int) -> None:
        """Put a reader in their group, or take them out of it. Nobody counts before their first impression."""
        if impressions:
            key = variant << 20 | _step(clicks) << 10 | _step(impressions)
            _add_to_group(self.groups.setdefault(run, {}), key, Group(variant, sign, sign * clicks, sign * impressions))


def day_of(at: float, zone: str) -> str:
    return _day_of_quarter(int(at // (15 * MINUTE)), zone)


def bump(by_position: list[int], position: int) -> None:
    place = position if position <= POSITIONS else 0
    by_position += [0] * (place + 1 - len(by_position))
    by_position[place] += 1


@functools.lru_cache(1000)
def _day_of_quarter(quarter: int, zone: str) -> str:
    return datetime.fromtimestamp(quarter * 15 * MINUTE, ZoneInfo(zone)).date().isoformat()


def _step(count: int) -> int:
    return (
        count
        if count <= _EXACT_UP_TO
        else _EXACT_UP_TO + math.ceil(_STEPS_PER_DOUBLING * math.log2(count / _EXACT_UP_TO))
    )


def _add_to_group(groups: dict[int, Group], key: int, more: Group) -> None:
    group = groups.setdefault(key, Group(more.variant))
    group.readers, group.clicks = group.readers + more.readers, group.clicks + more.clicks
    group.impressions += more.impressions
    if not (group.readers or group.clicks or group.impressions):
        del groups[key]


def _sums(first: Iterable[int], second: Iterable[int]) -> list[int]:
    return [a + b for a, b in zip_longest(first, second, fillvalue=0)]
