"""Sends recently active readers a new list when the catalogue, rules, placements or model change."""

import time
from collections import deque
from collections.abc import Set

import numpy as np

from streams.worker.lists import ListMaker
from tidings.brokers.kafka.partitions import partitions_of
from tidings.state.replica import Replica

SLICE, QUIET_SLICE = 80, 600  # readers ranked between two looks at live traffic: when there is some, and when not


class Pushes:
    """Each reader is pushed to by the owner of the partition that their id hashes to.

    A lap starts afresh after every claim, so a push that a dead worker owed is made by the next.
    """

    def __init__(self, replica: Replica, lists: ListMaker, rate: int, owned: Set[int], partitions: int) -> None:
        self._replica, self._lists, self._rate = replica, lists, rate
        self._owned, self._partitions = list(owned), partitions
        self._lap: deque[str] = deque()
        self._state_at_lap: object = None
        self._next_change = self._next_slice = 0.0

    def wait(self) -> float:
        """Seconds until there is something to do, as far as is known."""
        if not self._rate or not (self._lap or self._is_stale()):
            return float("inf")
        return max(0.0, self._next_slice - time.monotonic())

    async def step(self, has_traffic: bool) -> None:
        if self.wait() > 0:
            return
        if not self._lap:
            self._start_lap()
        taken = [self._lap.popleft() for _ in range(min(SLICE if has_traffic else QUIET_SLICE, len(self._lap)))]
        user_ids = [user_id for user_id in taken if user_id in self._replica.active]
        self._next_slice = time.monotonic() + len(user_ids) / self._rate
        if user_ids:
            await self._lists.push(user_ids)

    def _state(self) -> object:
        engine, era, rebuilt_at = self._replica.engine, self._replica.era, self._replica.rebuild_seen_at
        return (
            engine,
            engine.settings,
            engine.weighting,
            engine.catalogue.edits,
            engine.editorial.rules,
            engine.placements,
            engine.experiments,
            era,
            rebuilt_at,
        )

    def _is_stale(self) -> bool:
        return self._state() != self._state_at_lap or self._replica.now() >= self._next_change

    def _start_lap(self) -> None:
        replica = self._replica
        self._state_at_lap, self._next_change = self._state(), replica.engine.catalogue.next_change(replica.now())
        replica.active.trim()
        user_ids = np.array(replica.active.by_priority(reversed(replica.active)), object)
        partitions = partitions_of([user_id.encode() for user_id in user_ids], self._partitions)
        self._lap.extend(user_ids[np.isin(partitions, self._owned)].tolist())
