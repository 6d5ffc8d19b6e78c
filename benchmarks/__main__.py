"""`python -m benchmarks`: needs TIDINGS_KAFKA and TIDINGS_REDIS, and the machine to itself."""

import os
import tempfile
from itertools import chain
from pathlib import Path

import click
import numpy as np
import uvloop

from benchmarks import freshness, gorse, throughput
from benchmarks.commands import time_commands, time_the_rest
from benchmarks.figures import Figures
from benchmarks.http import get, post, time_requests
from benchmarks.isolation import isolation
from benchmarks.loads import Log, Site, trained, user_id
from benchmarks.pages import time_pages
from benchmarks.rig import Rig, fresh_rig
from tidings.engine.serving import warm_kernels
from tidings.events import Article
from tidings.models import Model

PARTS = ("log", "generated", "scale", "endpoints", "pages", "isolation", "commands")
READERS, ARTICLES, CLICKS = 1_000_000, 100_000, 200_000
USUAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "reddit-college"


def load_name(readers: int, articles: int) -> str:
    return f"{readers:,} readers, {articles:,} articles"


async def real_log(figures: Figures, data: Path, models: Path, gorse_url: str | None, runs: int) -> None:
    log = Log.read(data)
    model, stretch, events = trained(log.past, models / data.name), gorse.Stretch.of(log), [*log.past, *log.future]
    Model.load(model).embed([event.text for event in events if isinstance(event, Article)])
    for _ in range(runs):
        async with fresh_rig() as rig:
            with rig.worker("--model", model) as worker:
                await throughput.time_tidings(figures, "real log", rig, worker, [events])
                figures.add("Tidings, worker's memory, real log", "MB", worker.megabytes())
            message_bytes = await throughput.list_bytes(rig)
    await throughput.time_peers(figures, "real log", log.past, [events] * runs, message_bytes)
    async with fresh_rig() as rig:
        await rig.load([log.past], model)
        with rig.server("--processes", str(os.cpu_count())) as server:
            requests = [get(f"/v1/users/{reader}/recommendations?n=10") for reader in stretch.readers()]
            await time_requests(figures, "Tidings, HTTP recommendations, real log", server.url, requests, runs)
    gorse.score_tidings(figures, stretch, Model.load(model))
    if gorse_url:
        await gorse.time_gorse(figures, gorse_url, log, stretch, runs)
        figures.ratio(
            "Tidings' lists / Gorse's ingest",
            ("Tidings, real log", "lists/s"),
            ("Gorse, ingest alone, real log", "events/s"),
        )
        served = [(f"{name}, HTTP recommendations, real log", "requests/s") for name in ("Tidings", "Gorse")]
        figures.ratio("Tidings / Gorse, HTTP recommendations", *served)


async def generated(figures: Figures, model: Path, runs: int) -> None:
    site, name = Site(READERS, ARTICLES), load_name(READERS, ARTICLES)
    async with fresh_rig() as rig:
        figures.add("Rebuilding Redis", "events/s", await rig.load(site.history(), model))
        sizes = {key: (rig.redis.memory_usage(key, samples=0) or 0) / 1e6 for key in rig.own_keys()}
        figures.add("Redis, a million readers", "MB", sum(sizes[key] for key in sizes if key.endswith(b":readers")))
        figures.add("Redis, with articles, model and journal", "MB", sum(sizes.values()))
        for _ in range(runs):
            with rig.worker() as worker:
                figures.add("Worker ready after a restart", "s", worker.seconds_to_ready)
        with rig.worker() as worker:
            await freshness.time_pushes(figures, rig, site, runs)
            count = freshness.EVENTS_PER_SECOND * freshness.SECONDS
            for run in range(1, runs + 1):
                await freshness.time_clicks(figures, rig, site, range(run * count, (run + 1) * count))
            with rig.server() as server:
                await freshness.time_articles(figures, rig, site, server)
            parts = [site.random_clicks(CLICKS) for _ in range(runs)]
            await throughput.time_tidings(figures, name, rig, worker, parts)
            figures.add(f"Tidings, worker's memory, {name}", "MB", worker.megabytes())
        await _time_http(figures, rig, runs)
        message_bytes = await throughput.list_bytes(rig)
    await throughput.time_peers(figures, name, next(Site(1000, 1000).history()), parts, message_bytes)


async def _time_http(figures: Figures, rig: Rig, runs: int) -> None:
    rng = np.random.default_rng(0)
    readers = [user_id(reader) for reader in rng.integers(READERS, size=20_000)]
    articles = [[f"a{number}" for number in rng.integers(ARTICLES, size=100)] for _ in range(2000)]
    endpoints = {
        "recommendations": [get(f"/v1/users/{reader}/recommendations?n=10") for reader in readers],
        "ranking 100": [
            post("/v1/rank", {"user_id": reader, "candidates": ids})
            for reader, ids in zip(readers, articles, strict=False)
        ],
    }
    with rig.server() as server:
        for name, requests in endpoints.items():
            await time_requests(figures, f"Tidings, HTTP {name}, generated", server.url, requests, runs)


async def scale(figures: Figures, model: Path, runs: int) -> None:
    """Each step has ten times the articles, or the readers, of the one before; the last is the generated load."""
    steps = [(READERS // 10, ARTICLES // 10), (READERS // 10, ARTICLES), (READERS, ARTICLES)]
    for readers, articles in steps[:-1]:
        site = Site(readers, articles)
        async with fresh_rig() as rig:
            await rig.load(site.history(), model)
            with rig.worker() as worker:
                parts = [site.random_clicks(CLICKS) for _ in range(runs)]
                await throughput.time_tidings(figures, load_name(readers, articles), rig, worker, parts)
    rates = [(f"Tidings, {load_name(*step)}", "lists/s") for step in steps]
    figures.ratio("With ten times the articles", rates[1], rates[0])
    figures.ratio("With ten times the readers", rates[2], rates[1])


async def endpoints(figures: Figures, model: Path, _: int) -> None:
    for size in (1000, ARTICLES):
        async with fresh_rig() as rig:
            await rig.load(Site(size, size).history(), model)
            await time_the_rest(figures, f"{size:,} articles", rig)


async def pages(figures: Figures, model: Path, runs: int) -> None:
    await time_pages(figures, Site(READERS, ARTICLES), model, runs)


@click.command()
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Run just these parts.")
@click.option("--runs", type=click.IntRange(1, 10), default=3, show_default=True)
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="A real log, such as a Reddit dump.")
@click.option("--gorse", "gorse_url", metavar="URL", help="A running, empty Gorse. It is left holding the log.")
@click.option("--models", type=click.Path(path_type=Path), help="Keep trained models here, and use them next time.")
@click.option("--out", type=click.Path(path_type=Path), default="bench.json", show_default=True)
def main(
    only: tuple[str, ...], runs: int, data: Path | None, gorse_url: str | None, models: Path | None, out: Path
) -> None:
    figures, parts = Figures(), only or PARTS
    data = data or (USUAL_DATA if USUAL_DATA.exists() else None)

    async def measure(models: Path) -> None:
        if "log" in parts and data:
            await real_log(figures, data, models, gorse_url, runs)
        elif "log" in parts:
            click.echo("Without --data, the real log and Gorse are left out.", err=True)
        for name, part in (
            ("generated", generated),
            ("scale", scale),
            ("endpoints", endpoints),
            ("pages", pages),
            ("isolation", isolation),
        ):
            if name in parts:
                model = trained(list(chain.from_iterable(Site(30_000, 10_000).history())), models / "generated")
                await part(figures, model, runs)
        if "commands" in parts:
            await time_commands(figures, data, runs)

    warm_kernels()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            uvloop.run(measure(models or Path(scratch)))
        finally:
            figures.report(out)


main()
