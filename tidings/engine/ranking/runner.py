"""Runs the pipeline on a batch, on two cores if it is large, and turns its arrays into lists."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import pairwise
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.query import Ranking
from tidings.engine.ranking.candidates import PERSONAL_CANDIDATES
from tidings.engine.ranking.limits import ListLimits
from tidings.engine.ranking.pipeline import Ranked, rank_batch
from tidings.engine.ranking.scope import Scope
from tidings.engine.ranking.weights import RankerWeights
from tidings.engine.ranking.workspace import Workspace, make_workspace
from tidings.engine.readers import Readers
from tidings.engine.settings import HOUR
from tidings.events import Item

SHELF_LIFE = HOUR  # a list older than this should be asked for again
THREADS = 2  # with more, the one thread that makes the lists' objects could not keep up
_LEAST_PART, _MOST_PARTS = 150, 8
_threads = ThreadPoolExecutor(THREADS, "ranking")


class Outcome(NamedTuple):
    lists: list[Ranking]
    underfilled: list[int]  # the readers whose lists want more candidates
    last: Ranked


class Runner:
    def __init__(self) -> None:
        self._workspaces = [make_workspace(0, 0, 0, 0, 0) for _ in range(THREADS)]

    @property
    def work(self) -> Workspace:
        """After a batch of one, this describes that reader's candidates."""
        return self._workspaces[0]

    def run(
        self, readers: Readers, catalogue: Catalogue, weights: RankerWeights, scope: Scope, limits: ListLimits
    ) -> Outcome:
        lists: list[Ranking] = []
        underfilled: list[int] = []
        for ranked in self._ranked_parts(readers, catalogue, weights, scope, limits):
            underfilled += (len(lists) + np.flatnonzero(ranked.is_underfilled)).tolist()
            items = list(map(Item, catalogue.ids[ranked.rows].tolist(), ranked.scores.tolist()))
            valid_until = np.clip(ranked.expiries, scope.now, scope.now + SHELF_LIFE).tolist()
            lists += map(Ranking, [items[start:end] for start, end in pairwise(ranked.ends.tolist())], valid_until)
        return Outcome(lists, underfilled, ranked)

    def _ranked_parts(
        self, readers: Readers, catalogue: Catalogue, weights: RankerWeights, scope: Scope, limits: ListLimits
    ) -> Iterator[Ranked]:
        """A list depends on its reader alone, so how the batch is cut changes nothing."""
        leaderboards, count = catalogue.leaderboards(scope.now), len(readers.starts) - 1
        sizes = (len(catalogue.articles), len(leaderboards.by_section), len(leaderboards.by_cluster))
        shared = (catalogue.tables, leaderboards, weights)
        if (parts := min(_MOST_PARTS, count // _LEAST_PART // THREADS * THREADS)) < THREADS:
            yield rank_batch(
                readers.data, readers.starts, *shared, scope, limits, self._prepared(0, sizes, scope, limits)
            )
            return
        free: SimpleQueue[Workspace] = SimpleQueue()
        for thread in range(THREADS):
            free.put(self._prepared(thread, sizes, scope, limits))

        def rank_part(part: int) -> Ranked:
            first, work = part * count // parts, free.get()
            starts = readers.starts[first : (part + 1) * count // parts + 1]
            own = scope._replace(choices=scope.choices._replace(spans=scope.choices.spans[first:]))
            try:
                return rank_batch(readers.data, starts, *shared, own, limits, work)
            finally:
                free.put(work)

        futures = [_threads.submit(rank_part, part) for part in range(parts)]
        try:
            yield from map(Future.result, futures)
        finally:
            wait(futures)  # even after a failure, no kernel may still be running when the catalogue changes

    def _prepared(self, thread: int, sizes: tuple[int, int, int], scope: Scope, limits: ListLimits) -> Workspace:
        work, reserve, counters = self._workspaces[thread], scope.reserve, len(limits.quotas.most)
        reserved = min(len(reserve.rows), len(reserve.pattern_ends) * reserve.per_pattern)
        candidates = len(scope.pool) + PERSONAL_CANDIDATES + reserved
        has_sizes = (len(work.marks), len(work.section_interest), len(work.cluster_interest)) == sizes
        if not has_sizes or len(work.rows) < candidates or len(work.tallies) < counters:
            room = max(len(work.tallies), 2 * counters), max(len(work.rows), 2 * candidates)
            work = self._workspaces[thread] = make_workspace(*sizes, *room)
        work.profile["batch"] += 1  # outdates the descriptions, which the parts of one batch share
        return work
