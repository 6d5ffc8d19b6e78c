"""The readers who are on the site, and so are pushed new lists."""

import time
from collections import Counter
from collections.abc import Container, Iterable
from itertools import chain, repeat
from typing import NamedTuple

from tidings.engine.ranking.runner import SHELF_LIFE
from tidings.state.readers import reader_keys

MOST_ACTIVE_READERS = 50_000  # of each standing, so that a crawler's ids push out only each other
REGULAR = 2


class Activity(NamedTuple):
    standing: int  # the articles in their history, up to REGULAR
    version: int  # of their latest interaction


class ActiveReaders(dict[str, Activity]):
    """Oldest first. A reader is active for as long as the list from their latest interaction is valid."""

    _trim_at = MOST_ACTIVE_READERS

    def note(self, user_ids: Iterable[str], standings: bytes, version: int) -> None:
        """A reader with no standing given is a regular."""
        activities = [Activity(standing, version) for standing in range(REGULAR + 1)]
        for user_id, standing in zip(user_ids, chain(standings, repeat(REGULAR)), strict=False):
            self.pop(user_id, None)
            self[user_id] = activities[standing]
        if len(self) > self._trim_at:
            self.trim()

    def trim(self) -> None:
        oldest, surplus = (time.time() - SHELF_LIFE) * 1e6, Counter(each.standing for each in self.values())
        for user_id, (standing, version) in list(self.items()):
            if version <= oldest or surplus[standing] > MOST_ACTIVE_READERS:
                surplus[standing] -= 1
                del self[user_id]
        self._trim_at = len(self) + MOST_ACTIVE_READERS

    def forget(self, erased: Container[bytes]) -> None:
        for user_id, key in zip(list(self), reader_keys(self), strict=True):
            if key in erased:
                del self[user_id]

    def by_priority(self, user_ids: Iterable[str]) -> list[str]:
        """Regulars first, and of those the latest."""
        return sorted(user_ids, key=lambda user_id: self.get(user_id, (0, 0)), reverse=True)
