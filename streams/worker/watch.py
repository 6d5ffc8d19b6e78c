"""Checks on live traffic that the model is no worse than trending.

Just before a sample of reads, each weighting is asked for that reader's list. Readers click what they were shown, which
favours the one that serves, so one that falls behind all the same is really worse.
"""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import get_args

import numpy as np

from streams.worker import metrics
from tidings.engine.clock import NEAR_WALL
from tidings.engine.query import ListPolicy, Query
from tidings.engine.weightings import LIST_LENGTH, judged, ndcg_at
from tidings.events import NOT_READS, Interaction
from tidings.models.info import Weighting
from tidings.registry.decisions import keep_decision
from tidings.state.control import Control
from tidings.state.decisions import DEMOTIONS, Decision
from tidings.state.replica import Replica

LEAST_READERS, MOST_READERS = 300, 2000  # each counts with their latest read, so that no bot decides
STANDARD_ERRORS, LEAST_GAIN = 4, 0.1  # strict, because the comparison is made again and again
JUDGE_SECONDS = 2.0
_SAMPLE, _SEARCHED = 64, 1000
_REST = 50  # times as long as a sample took
_WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)
log = logging.getLogger(__name__)


class Watch:
    def __init__(self, replica: Replica, control: Control) -> None:
        self._replica, self._control = replica, control
        self._ranks: dict[str, list[int]] = {}  # by reader, the place of their read under each weighting
        self._watched: object = None
        self._next_sample = 0.0

    def sample(self, events: Sequence[Interaction], user_ids: Sequence[str], records: Sequence[bytes | None]) -> None:
        """`events` are in time order, and `records` are from before them."""
        engine, now, started = self._replica.engine, self._replica.now(), time.monotonic()
        if started < self._next_sample or engine.model.recipe != "learned" or not engine.model.ranker:
            return
        if self._watched != (watched := (engine.model.id, engine.weighting)):
            self._watched, self._ranks = watched, {}
        reads: dict[str, str] = {}
        for event in events[:_SEARCHED]:
            if event.kind not in NOT_READS and event.kind != "publish" and abs((event.at or 0) - now) < NEAR_WALL:
                reads.setdefault(event.user_id, event.article_id)
        if not (readers := list(reads)[:_SAMPLE]):
            return
        by_reader = dict(zip(user_ids, records, strict=True))
        before = engine.readers(readers, [by_reader[reader] for reader in readers], now)
        lists = [
            engine.rank(before, now, Query(n=LIST_LENGTH, weighting=name, policy=ListPolicy())) for name in _WEIGHTINGS
        ]
        for reader, *rankings in zip(readers, *lists, strict=True):
            offered = [[item.article_id for item in ranking.items] for ranking in rankings]
            self._ranks.pop(reader, None)
            self._ranks[reader] = [ids.index(reads[reader]) if reads[reader] in ids else LIST_LENGTH for ids in offered]
        for reader in list(self._ranks)[:-MOST_READERS]:
            del self._ranks[reader]
        self._next_sample = time.monotonic() + (time.monotonic() - started) * _REST

    async def run(self) -> None:
        while True:
            await asyncio.sleep(JUDGE_SECONDS)
            await self._judge()

    async def _judge(self) -> None:
        engine = self._replica.engine
        if len(self._ranks) < LEAST_READERS or self._watched != (engine.model.id, engine.weighting):
            return
        ndcg = dict(zip(_WEIGHTINGS, ndcg_at(np.array(list(self._ranks.values()))).T, strict=True))
        for name, values in ndcg.items():
            metrics.LIVE_NDCG.labels(name).set(values.mean())
        rivals: dict[Weighting, np.ndarray] = {engine.weighting: ndcg[engine.weighting], "trending": ndcg["trending"]}
        if judged(rivals, engine.weighting, STANDARD_ERRORS, LEAST_GAIN).chosen == engine.weighting:
            return
        result, self._ranks = judged(ndcg, engine.weighting, 0), {}
        decision = Decision("demoted", f"it fell behind trending on live traffic; {result.sentence()}", engine.model.id)
        log.warning("demoted: %s", decision.reason, extra={"model": engine.model.id})
        await keep_decision(self._control, decision, DEMOTIONS.records({engine.model.id: result.chosen}))
