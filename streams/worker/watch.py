"""Checks on live traffic that the model is no worse than trending.

Just before a sample of reads, each weighting is asked for that reader's list. Readers click what they were shown, which
favours the one that serves, so one that falls behind all the same is really worse.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from streams.worker import metrics
from tidings.engine.clock import NEAR_WALL
from tidings.engine.identities import Roster
from tidings.engine.jit.kernel import Array
from tidings.engine.kinds import PUBLISH, READ
from tidings.engine.query import ListPolicy, Query
from tidings.engine.weightings import LIST_LENGTH, judged, ndcg_at
from tidings.events import Interaction
from tidings.models.info import Weighting
from tidings.registry.decisions import keep_decision
from tidings.state.control import Control
from tidings.state.decisions import DEMOTIONS, Decision
from tidings.state.replica import Replica

LEAST_READERS, MOST_READERS = 300, 2000  # each counts with their latest read, so that no bot decides
LEAST_OTHERS = 100  # who read something other than the top story
STANDARD_ERRORS, LEAST_GAIN = 4, 0.1  # strict, because the comparison is made again and again
JUDGE_SECONDS = 2.0
_SAMPLE = 64
_REST = 50  # times as long as a sample took
_WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)
log = logging.getLogger(__name__)


class _Trial(NamedTuple):
    article_id: str
    ranks: list[int]  # its place under each weighting


class Watch:
    def __init__(self, replica: Replica, control: Control) -> None:
        self._replica, self._control = replica, control
        self._trials: dict[int, _Trial] = {}  # by the hash of the reader's id, which an erasure need not find
        self._watched: object = None
        self._warned_of: object = None
        self._next_sample = 0.0

    def sample(self, events: Sequence[Interaction], deltas: Array, roster: Roster) -> None:
        """`events` are in time order with a delta each, and `roster` is from before them."""
        engine, now, started = self._replica.engine, self._replica.now(), time.monotonic()
        if started < self._next_sample or engine.model.recipe != "learned" or not engine.model.ranker:
            return
        if self._watched != (watched := (engine.model.id, engine.weighting)):
            self._watched, self._trials = watched, {}
        is_first_read = (deltas["before"] & READ == 0) & (deltas["after"] & (READ & ~PUBLISH) != 0)
        reads: dict[str, str] = {}
        for place in np.flatnonzero(is_first_read & (abs(deltas["at"] - now) < NEAR_WALL))[:_SAMPLE].tolist():
            reads.setdefault(events[place].user_id, events[place].article_id)
        if not reads:
            return
        try:
            self._try(reads, roster, now)
        except Exception as error:  # a reader who cannot be ranked gets a dead letter when their list is made
            if self._warned_of != watched:
                self._warned_of = watched
                log.warning("a sample of reads was left out of the watch, as it could not be ranked: %r", error)
        self._next_sample = time.monotonic() + (time.monotonic() - started) * _REST

    def _try(self, reads: dict[str, str], roster: Roster, now: float) -> None:
        engine = self._replica.engine
        before = engine.current(roster.readers(list(reads)), now)
        lists = [
            engine.rank(before, now, Query(n=LIST_LENGTH, weighting=name, policy=ListPolicy())) for name in _WEIGHTINGS
        ]
        for (reader, read), *rankings in zip(reads.items(), *lists, strict=True):
            offered = [[item.article_id for item in ranking.items] for ranking in rankings]
            self._trials.pop(hash(reader), None)
            self._trials[hash(reader)] = _Trial(
                read, [ids.index(read) if read in ids else LIST_LENGTH for ids in offered]
            )
        for oldest in list(self._trials)[:-MOST_READERS]:
            del self._trials[oldest]

    async def run(self) -> None:
        while True:
            await asyncio.sleep(JUDGE_SECONDS)
            await self._judge()

    async def _judge(self) -> None:
        engine, trials = self._replica.engine, list(self._trials.values())
        if len(trials) < LEAST_READERS or self._watched != (engine.model.id, engine.weighting):
            return
        ndcg = _ndcg(trials)
        for name, values in ndcg.items():
            metrics.LIVE_NDCG.labels(name).set(values.mean())
        # The readers whom a push alert sends to one story are one piece of evidence, however many they are.
        ((top_story, _),) = Counter(trial.article_id for trial in trials).most_common(1)
        others = [trial for trial in trials if trial.article_id != top_story]
        if len(others) < LEAST_OTHERS or not _is_behind(engine.weighting, ndcg):
            return
        if not _is_behind(engine.weighting, of_others := _ndcg(others)):
            return
        result, self._trials = judged(of_others, engine.weighting, 0), {}
        decision = Decision("demoted", f"it fell behind trending on live traffic; {result.sentence()}", engine.model.id)
        log.warning("demoted: %s", decision.reason, extra={"model": engine.model.id})
        await keep_decision(self._control, decision, DEMOTIONS.records({engine.model.id: result.chosen}))


def _ndcg(trials: Sequence[_Trial]) -> dict[Weighting, Array]:
    return dict(zip(_WEIGHTINGS, ndcg_at(np.array([trial.ranks for trial in trials])).T, strict=True))


def _is_behind(serving: Weighting, ndcg: dict[Weighting, Array]) -> bool:
    rivals: dict[Weighting, Array] = {serving: ndcg[serving], "trending": ndcg["trending"]}
    return judged(rivals, serving, STANDARD_ERRORS, LEAST_GAIN).chosen != serving
