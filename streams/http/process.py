"""`tidings serve` as one process or several: the start, signals and the end."""

import asyncio
import gc
import logging
import multiprocessing
import multiprocessing.connection
import signal
import socket
import sys
from collections.abc import Callable

import uvloop
from threadpoolctl import threadpool_limits

from streams.http.server import Server, bind, url_of
from streams.http.serving.metrics import RequestMetrics
from streams.http.serving.prometheus_adapter import multiprocess_mode
from streams.http.settings import ServerProcessSettings, ServerSettings
from streams.http.state.service import Service
from streams.starting import explaining_slow_kernels
from tidings.brokers.settings import KafkaSettings
from tidings.engine.serving import warm_kernels
from tidings.errors import TidingsError
from tidings.state.backend import connect
from tidings.state.migrations.runner import await_migration
from tidings.state.settings import SharedSettings
from tidings.stores.settings import RedisSettings

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
log = logging.getLogger(__name__)


def run_server(
    settings: ServerSettings,
    process: ServerProcessSettings,
    kafka: KafkaSettings,
    redis: RedisSettings,
    shared: SharedSettings,
) -> None:
    async def check_backend() -> None:
        async with connect(kafka, redis, if_outdated=await_migration) as control:
            await shared.refresh(control.store)

    async def serve(listener: socket.socket, metrics: RequestMetrics) -> None:
        async with connect(kafka, redis, process.backend_timeout) as control:
            service = Service(control, shared, metrics, kafka=kafka)
            server, loop = Server(service, settings), asyncio.get_running_loop()
            for stop in _STOP_SIGNALS:
                loop.add_signal_handler(stop, setattr, server, "should_exit", True)
            if parent := multiprocessing.parent_process():  # so that a killed parent leaves no one on its port
                loop.add_reader(parent.sentinel, setattr, server, "should_exit", True)
            await service.start()
            gc.freeze()  # a full collection would otherwise walk every imported library, with requests waiting
            gc.set_threshold(50_000)
            log.info(
                "serving",
                extra={"url": url_of(listener), "model": service.replica.engine.model.id, "keys": settings.has_keys},
            )
            await server.run_on(listener)

    with bind(settings) as listener, threadpool_limits(1):
        uvloop.run(check_backend())  # before the kernels, which can take a while
        with explaining_slow_kernels():
            warm_kernels()
        if process.processes == 1:
            uvloop.run(serve(listener, RequestMetrics()))
        else:
            with multiprocess_mode() as all_processes:
                _run_forked(lambda: uvloop.run(serve(listener, RequestMetrics(all_processes))), process.processes)


def _run_forked(serve: Callable[[], None], count: int) -> None:
    """When one ends they all do, and whatever restarts the command restarts them."""

    def child() -> None:
        try:
            serve()
        except TidingsError as error:
            log.error("%s", error)
            sys.exit(1)

    def stop(*_: object) -> None:
        for each in children:
            each.terminate()

    children = [multiprocessing.get_context("fork").Process(target=child) for _ in range(count)]
    for each in children:
        each.start()
    for number in _STOP_SIGNALS:
        signal.signal(number, stop)
    multiprocessing.connection.wait([each.sentinel for each in children])
    stop()
    for each in children:
        each.join()
    if failed := [each.exitcode for each in children if each.exitcode not in (0, -signal.SIGTERM)]:
        raise TidingsError(f"a server process ended with status {failed[0]}; see the log, and start the server again")
