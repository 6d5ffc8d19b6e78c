"""Simulated readers. Each follows one beat, prefers what is new and striking, and now and then strays."""

import asyncio
import itertools
import time
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from streams.demo.pages import FRONT, READ_NEXT
from streams.demo.script import Script
from streams.demo.stage import Stage
from tidings.codecs.lists import ranked_lists
from tidings.engine import placing
from tidings.engine.query import Query
from tidings.engine.settings import HOUR
from tidings.events import Article, Event, Interaction, time_of

_READERS = 800
_READS = (3, 13)  # the fewest and the most of one reader
_HISTORY = 6 * HOUR
_STAYS_NEW = 3 * HOUR
_STRAYING = 0.008  # a story's pull outside the reader's beat, against 1 inside it
_HELD_BACK_SHARE = 0.08

_VISITS_PER_SECOND = 3
_CLICKS, _STRAY_CLICKS = 0.25, 0.025  # of the items in first place
_ATTENTION = 0.9  # each place gets this much of the clicks of the one above
_NEWCOMERS, _LOGINS = 0.3, 0.02  # of the visits
_SECONDS_PER_STORY = 20


class Audience:
    def __init__(self, beats: Mapping[str, str], rng: np.random.Generator) -> None:
        self._article_beats, self._rng = beats, rng
        self._choices = sorted(beats.values())  # with repeats: a bigger beat has more followers
        self.beats: dict[str, str] = {}

    def newcomer(self) -> str:
        beat = self._choices[self._rng.integers(len(self._choices))]
        self.beats[user_id := f"{beat}-{len(self.beats) + 1}"] = beat
        return user_id

    def history(self, articles: list[Article], now: float) -> list[Interaction]:
        rng, published = self._rng, np.array([article.published_at for article in articles])
        beats = np.array([self._article_beats.get(article.article_id, "") for article in articles])
        appeal, reads = rng.lognormal(0, 0.5, len(articles)), []
        for user_id in (self.newcomer() for _ in range(_READERS)):
            pull = appeal * np.where(beats == self.beats[user_id], 1, _STRAYING)
            for at in np.sort(rng.uniform(now - _HISTORY, now, rng.integers(*_READS))).tolist():
                odds = np.cumsum(pull * (published < at) * np.exp((published - at) / _STAYS_NEW))
                if odds[-1] > 0:
                    pull[chosen := np.searchsorted(odds, rng.uniform(0, odds[-1]), "right")] = 0
                    reads.append(Interaction(user_id, articles[chosen].article_id, at=at))
        return reads

    async def visit(self, stage: Stage, count: int) -> None:
        """So many readers are shown their real front page and read-next box, and click by their own taste."""
        rng, known = self._rng, list(self.beats)[-_READERS:]
        user_ids = list(
            {self.newcomer() if rng.random() < _NEWCOMERS else str(rng.choice(known)): 0 for _ in range(count)}
        )
        events = await self._look_at(stage, user_ids, Query(placement=FRONT))
        for read in [event for event in events if event.kind == "click"]:
            events += await self._look_at(stage, [read.user_id], Query(placement=READ_NEXT, article_id=read.article_id))
        for user_id in user_ids:
            if rng.random() < _LOGINS:
                events.append(Interaction(user_id, kind="identify", previous_id=f"cookie-{rng.integers(10**9)}"))
                events.append(Interaction(user_id, kind="preferences", mute=({"attributes.premium": True},)))
        await stage.send(events)

    async def keep_visiting(self, stage: Stage, unpublished: list[Article]) -> None:
        for visit in itertools.count(1):
            await asyncio.sleep(self._rng.exponential(1 / _VISITS_PER_SECOND))
            await self.visit(stage, 1)
            if unpublished and visit % (_VISITS_PER_SECOND * _SECONDS_PER_STORY) == 0:
                await stage.send([unpublished.pop()])

    async def _look_at(self, stage: Stage, user_ids: list[str], query: Query) -> list[Interaction]:
        readers, engine, now = await stage.replica.readers(user_ids), stage.replica.engine, stage.replica.now()
        if query.placement not in engine.placements:  # it was deleted in the console
            return []
        events, rankings = [], placing.lists(engine, readers, now, query)
        for shown in ranked_lists(user_ids, rankings, engine.model.id, time.time_ns() // 1000, now):
            for place, item in enumerate(shown.items):
                events.append(
                    seen := Interaction(shown.user_id, item.article_id, "impression", request_id=shown.request_id)
                )
                is_on_beat = self._article_beats.get(item.article_id) == self.beats[shown.user_id]
                if self._rng.random() < (_CLICKS if is_on_beat else _STRAY_CLICKS) * _ATTENTION**place:
                    events.append(replace(seen, kind="click", dwell_seconds=round(self._rng.lognormal(4, 0.7))))
        return events


def simulated_script(source: str, articles: list[Article], beats: Mapping[str, str]) -> Script:
    """The articles are published anew, in a shuffled order, over the hours up to now. `beats` is by article id."""
    rng, now = np.random.default_rng(0), time.time()
    shuffled = [replace(articles[at], published_at=None, expires_at=None) for at in rng.permutation(len(articles))]
    held_back = max(1, round(len(articles) * _HELD_BACK_SHARE))
    unpublished, out = shuffled[:held_back], shuffled[held_back:]
    times = np.linspace(now - _HISTORY - _STAYS_NEW, now, len(out), endpoint=False).tolist()
    published = [replace(article, published_at=at) for article, at in zip(out, times, strict=True)]
    audience = Audience(beats, rng)
    history: list[Event] = [*published, *audience.history(published, now)]
    return Script(
        f"{source}. The readers are simulated: each follows one beat, which the model is not told.",
        sorted(history, key=lambda event: time_of(event) or 0),
        unpublished,
        lambda stage: audience.keep_visiting(stage, unpublished),
        audience.beats,
        beats,
        audience.visit,
    )
