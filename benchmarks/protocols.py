"""`python -m benchmarks.protocols`: what a reader's list costs the server with our HTTP protocol, and with uvicorn's.

This process is the server, and its CPU time is the measure. The clients run in another.
"""

import asyncio
import contextlib
import gc
import multiprocessing
import os
import tempfile
import time
from collections.abc import AsyncIterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import click
import uvloop
from threadpoolctl import threadpool_limits

from benchmarks.figures import Figures
from benchmarks.http import CLIENTS, get, latencies
from benchmarks.loads import Site, headline, user_id
from benchmarks.rig import fresh_rig
from offline.content import fit_content
from offline.settings import TrainSettings
from streams.http.server import Server, bind, url_of
from streams.http.serving.metrics import RequestMetrics
from streams.http.serving.timeouts import ClientTimeouts
from streams.http.serving.uvicorn_adapter import HttpProtocol
from streams.http.settings import ServerSettings
from streams.http.state.service import Service
from streams.services.session import running_services
from tidings.engine.serving import warm_kernels
from tidings.events import Article
from tidings.state.settings import SharedSettings

LOADS = {"one client": 1, f"{CLIENTS} clients": CLIENTS}
READERS, ARTICLES, SECONDS = 10_000, 10_000, 0.1


class SeparateWrites(HttpProtocol):
    """Ours, but writing a response's head and body apart as uvicorn does."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = transport


PROTOCOLS: dict[str, Any] = {
    "ours": partial(HttpProtocol, ClientTimeouts()),
    "separate writes": partial(SeparateWrites, ClientTimeouts()),
    "uvicorn's httptools": "httptools",
    "uvicorn's h11": "h11",
}


def ask_for_lists(url: str, clients: int) -> int:
    requests = [get(f"/v1/users/{user_id(reader)}/recommendations?n=10") for reader in range(READERS)]
    return len(uvloop.run(latencies(url, requests, clients, SECONDS)))


@contextlib.asynccontextmanager
async def serving(service: Service, protocol: str) -> AsyncIterator[str]:
    settings = ServerSettings(port=0)
    server = Server(service, settings)
    server.config.http = PROTOCOLS[protocol]
    with bind(settings) as listener:
        running = asyncio.create_task(server.run_on(listener))
        while not (server.started or running.done()):
            await asyncio.sleep(0.01)
        yield url_of(listener)
        server.should_exit = True
        await running


async def cpu_per_request(url: str, clients: int, client_process: Executor) -> float:
    started, answered = time.process_time(), 0
    while not answered:  # on a busy machine, connecting can take a whole turn
        answered = await asyncio.wrap_future(client_process.submit(ask_for_lists, url, clients))
    return (time.process_time() - started) / answered


async def compare(figures: Figures, model: Path, turns: int) -> None:
    async with fresh_rig() as rig, contextlib.AsyncExitStack() as stack:
        await rig.load(Site(READERS, ARTICLES).history(), model)
        service = Service(rig.control, SharedSettings(), RequestMetrics())
        urls = {name: await stack.enter_async_context(serving(service, name)) for name in PROTOCOLS}
        client_process = stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
        gc.freeze()  # as `tidings serve` does
        gc.set_threshold(50_000)
        for load, clients in LOADS.items():
            costs = [  # in short turns, so that a busy moment falls on all of them
                {name: await cpu_per_request(url, clients, client_process) for name, url in urls.items()}
                for _ in range(turns)
            ]
            figures.add(f"ours, {load}", "µs of CPU a request", median(turn["ours"] for turn in costs) * 1e6)
            for name in list(PROTOCOLS)[1:]:
                figures.add(f"{name} / ours, {load}", "×", median(turn[name] / turn["ours"] for turn in costs))


@click.command()
@click.option("--turns", type=click.IntRange(1), default=100, show_default=True)
@click.option("--out", type=click.Path(path_type=Path), default="bench.json", show_default=True)
def main(turns: int, out: Path) -> None:
    figures = Figures()
    with tempfile.TemporaryDirectory() as folder, running_services(None, None, None) as services, threadpool_limits(1):
        os.environ.update(services.variables)
        articles = [Article(f"a{number}", headline(number)) for number in range(1000)]
        fit_content(articles, [], TrainSettings(encoder="ngrams")).save(model := Path(folder, "model"))
        warm_kernels()
        uvloop.run(compare(figures, model, turns))
    figures.report(out)


if __name__ == "__main__":
    main()
