"""Gorse, at the address of a running, empty instance, on the same stretch of a real log as Tidings."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import fmean

import httpx
import numpy as np

from benchmarks.figures import Figures
from benchmarks.http import Connection, get, post, time_requests
from benchmarks.loads import Log
from benchmarks.rig import Process
from tidings.engine.engine import Engine
from tidings.engine.playback import Playback
from tidings.engine.settings import DAY, HOUR, EngineSettings
from tidings.events import Article, Event, Interaction, Request, time_of
from tidings.models import Model

HISTORY, EXAM = 3 * DAY, 3 * HOUR
SPEED = 45  # Gorse goes by the wall clock, so the log is played to it this many times faster than it happened
BATCH = 1000  # from one client: two at once deadlock in PostgreSQL


@dataclass(frozen=True)
class Stretch:
    """Three days of history, then three hours with a request just before each first read of a known article."""

    history: list[Event]
    exam: list[Event]
    wanted: dict[str, str]

    @classmethod
    def of(cls, log: Log) -> "Stretch":
        cut = _time(log.future[0])
        history = [event for event in log.past if _time(event) > cut - HISTORY]
        known = {event.article_id for event in history if isinstance(event, Article)}
        read = {(event.user_id, event.article_id) for event in log.past if isinstance(event, Interaction)}
        exam: list[Event] = []
        wanted = {}
        for event in (event for event in log.future if _time(event) < cut + EXAM):
            if isinstance(event, Article):
                known.add(event.article_id)
            elif isinstance(event, Interaction):
                if (
                    event.kind != "publish"
                    and event.article_id in known
                    and (event.user_id, event.article_id) not in read
                ):
                    wanted[str(len(exam))] = event.article_id
                    exam.append(Request(str(len(exam)), event.user_id, event.at, 10))
                read.add((event.user_id, event.article_id))
            exam.append(event)
        return cls(history, exam, wanted)

    def readers(self) -> list[str]:
        return list({event.user_id: None for event in self.history if isinstance(event, Interaction)})

    def score(self, figures: Figures, name: str, lists: dict[str, list[str]]) -> None:
        ranks = [lists[key].index(article) if article in lists[key] else None for key, article in self.wanted.items()]
        gains = [0 if rank is None else 1 / math.log2(rank + 2) for rank in ranks]
        figures.add(f"{name}, {len(gains)} reads of the stretch", "nDCG@10", fmean(gains))


def score_tidings(figures: Figures, stretch: Stretch, model: Model) -> None:
    playback = Playback(Engine(model, EngineSettings()))
    requests = playback.requests([*stretch.history, *stretch.exam])
    lists = {each.request_id: [item.article_id for item in playback.answer(each).items] for each in requests}
    stretch.score(figures, "Tidings", lists)


async def time_gorse(figures: Figures, url: str, log: Log, stretch: Stretch, runs: int) -> None:
    async with httpx.AsyncClient(base_url=f"{url}/api", trust_env=False, timeout=600) as client:
        if (await client.get("/items?n=1")).json()["Items"]:
            raise SystemExit("Gorse already holds items: give the benchmark an empty instance")
        cut, start = _time(stretch.exam[0]), time.time()
        await _send(url, stretch.history, lambda at: start + (at - cut) / SPEED)
        figures.add("Gorse, one cycle of fitting and ranking", "s", await _run_cycle(client))
        stretch.score(figures, "Gorse", await _sit_exam(client, url, stretch))
        figures.add("Gorse, memory without its database", "MB", Process(url).megabytes())
        requests = [get(f"/api/recommend/{reader}?n=10") for reader in stretch.readers()]
        await time_requests(figures, "Gorse, HTTP recommendations, real log", url, requests, runs)
        await _time_new_articles(figures, url, stretch.readers()[0])
        clicks = [event for event in log.future if isinstance(event, Interaction)]
        for run in range(runs):
            events, started = clicks[run * len(clicks) // runs :][:30_000], time.monotonic()
            await _send(url, events, lambda _: start)
            figures.add("Gorse, ingest alone, real log", "events/s", len(events) / (time.monotonic() - started))


async def _sit_exam(client: httpx.AsyncClient, url: str, stretch: Stretch) -> dict[str, list[str]]:
    """Gorse runs one cycle after another throughout; by default it would run one an hour."""
    lists, cut, start = {}, _time(stretch.exam[0]), time.time()
    cycle = asyncio.create_task(_run_cycle(client))
    for event in stretch.exam:
        await asyncio.sleep(start + (_time(event) - cut) / SPEED - time.time())
        if isinstance(event, Request):
            lists[event.request_id] = (await client.get(f"/recommend/{event.user_id}?n=10")).raise_for_status().json()
            if cycle.done():
                cycle = asyncio.create_task(_run_cycle(client))
        else:
            await _send(url, [event], lambda _: time.time())
    await cycle
    return lists


async def _run_cycle(client: httpx.AsyncClient) -> float:
    """An import starts a cycle, and cancels any that is under way."""
    started = quiet_since = time.monotonic()
    (await client.post("/bulk/feedback", files={"file": b""})).raise_for_status()
    while time.monotonic() - quiet_since < 3:
        await asyncio.sleep(0.5)
        if any(task["Status"] == "Running" for task in (await client.get("/dashboard/tasks")).json()):
            quiet_since = time.monotonic()
    return quiet_since - started


async def _time_new_articles(figures: Figures, url: str, reader: str) -> None:
    """As for Tidings: until a request filtered to the article returns it. Gorse finds it among the latest, unranked."""
    delays = []
    async with Connection(url) as connection:
        for number in range(100):
            name, started = f"breaking-{number}", time.monotonic()
            await _send(url, [Article(name, name, section=name)], lambda _: time.time())
            async with asyncio.timeout(60):
                while name.encode() not in await connection.ask(get(f"/api/recommend/{reader}?category={name}")):
                    await asyncio.sleep(0.002)
            delays.append(time.monotonic() - started)
    for percentile in (50, 99):
        figures.add(f"Gorse, article to recommendable, p{percentile}", "ms", np.percentile(delays, percentile) * 1000)


async def _send(url: str, events: Sequence[Event], wall_time: Callable[[float], float]) -> None:
    def stamp(event: Event) -> datetime:
        return datetime.fromtimestamp(wall_time(_time(event)), UTC)

    items = [
        {"ItemId": each.article_id, "Timestamp": stamp(each), "Comment": each.title}
        | dict.fromkeys(("Categories", "Labels"), (each.section,))
        for each in events
        if isinstance(each, Article)
    ]
    feedback = [
        {"FeedbackType": each.kind, "UserId": each.user_id, "ItemId": each.article_id, "Timestamp": stamp(each)}
        for each in events
        if isinstance(each, Interaction)
    ]
    async with Connection(url) as connection:
        for path, documents in (("/api/items", items), ("/api/feedback", feedback)):
            for start in range(0, len(documents), BATCH):
                await connection.ask(post(path, documents[start : start + BATCH]))


def _time(event: Event) -> float:
    return time_of(event) or 0.0
