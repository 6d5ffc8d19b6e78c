"""What live traffic feels of an import, of a flood of made-up ids, and of heavy requests."""

import asyncio
import time
from pathlib import Path

import numpy as np

from benchmarks.figures import Figures
from benchmarks.freshness import arrivals
from benchmarks.http import Connection, get, post
from benchmarks.loads import Site, headline
from benchmarks.rig import Process, Rig, encode, fresh_rig, until
from tidings.engine.settings import DAY
from tidings.events import Article, Interaction

ARCHIVE, FLOOD = 100_000, 1_000_000
CLICKS_PER_SECOND, SECONDS = 100, 60
HEAVY_REQUESTS = 16


async def isolation(figures: Figures, model: Path, _: int) -> None:
    site = Site(20_000, 10_000)
    for measure in (_time_import, _measure_floods):
        async with fresh_rig() as rig:
            await rig.load(Site(site.readers, site.articles).history(), model)
            with rig.worker() as worker, rig.server() as server:
                await rig.drain(encode(site.clicks([0])))
                await measure(figures, rig, site, worker, server)


async def _time_import(figures: Figures, rig: Rig, site: Site, worker: Process, server: Process) -> None:
    """The whole archive is sent to Kafka at once, as fast as it takes it, and a withdrawal right behind it."""
    lines, salt, long_ago = [headline(number) for number in range(5000)], time.time_ns(), time.time() - 400 * DAY
    texts = np.random.default_rng(0).integers(len(lines), size=(ARCHIVE, 30)).tolist()
    archive = [
        Article(f"old{number}", f"{salt + number} {lines[text[0]]}", long_ago, ". ".join(lines[each] for each in text))
        for number, text in enumerate(texts)
    ]
    parts = [part for start in range(0, ARCHIVE, 500) for part in encode(archive[start : start + 500])]
    clicks = [encode(site.clicks([1 + reader])) for reader in range(CLICKS_PER_SECOND * SECONDS)]

    async def import_and_withdraw() -> None:
        await rig.send(parts)
        await rig.send(encode([Article(name := f"a{site.articles - 1}", withdrawn=True)]))
        started = time.monotonic()
        async with Connection(server.url) as connection:
            while b'"recommendable":true' in await connection.ask(get(f"/v1/articles/{name}")):
                await asyncio.sleep(0.01)
        figures.add("Withdrawal behind an import of 100,000", "ms", (time.monotonic() - started) * 1000)

    async with arrivals(rig) as arrived, asyncio.TaskGroup() as tasks:
        tasks.create_task(import_and_withdraw())
        started, sent = time.monotonic(), {}
        for number, click in enumerate(clicks):
            await asyncio.sleep(started + number / CLICKS_PER_SECOND - time.monotonic())
            sent[click[0].keys[0]] = time.monotonic()
            tasks.create_task(rig.send(click))
        await until(lambda: sent.keys() <= arrived.keys(), 0.2)
    for percentile in (50, 99):
        delay = np.percentile([arrived[key] - at for key, at in sent.items()], percentile)
        figures.add(f"Click to list during that import, p{percentile}", "ms", delay * 1000)
    figures.add("Still to embed after that minute", "articles", worker.metric("tidings_unembedded_articles"))


async def _measure_floods(figures: Figures, rig: Rig, site: Site, worker: Process, server: Process) -> None:
    candidates = [f"a{number}" for number in range(site.articles)]
    heavy = post("/v1/rank", {"user_id": "reader-0000001", "candidates": candidates, "explain": True})

    async def ask(request: bytes) -> float:
        async with Connection(server.url) as connection:
            started = time.monotonic()
            await connection.ask(request)
            return time.monotonic() - started

    crowd, waits = asyncio.gather(*(ask(heavy) for _ in range(HEAVY_REQUESTS))), []
    while not crowd.done():
        waits.append(await ask(get("/v1/users/someone/recommendations")))
    figures.add("Longest wait for a list beside 16 heavy requests", "ms", max(waits) * 1000)

    floods = {
        "unknown article ids": lambda number: Interaction("crawler", f"made-up-{number}", "impression"),
        "one-event visitors": lambda number: Interaction(f"visitor-{number:024}", "a1"),
    }
    for name, event in floods.items():
        before = peak = worker.megabytes()
        for start in range(0, FLOOD, FLOOD // 10):
            await rig.drain(encode(list(map(event, range(start, start + FLOOD // 10)))))
            peak = max(peak, worker.megabytes())
        figures.add(f"Worker's growth under a million {name}", "MB", peak - before)
