"""A worker as a process: its start, its signals and its health."""

import asyncio
import gc
import signal
import sys
import time
from pathlib import Path

import uvloop

from streams.starting import explaining_slow_kernels
from streams.worker.settings import WorkerSettings
from streams.worker.worker import Worker, end_tasks
from tidings.brokers.settings import KafkaSettings
from tidings.engine.serving import warm_kernels
from tidings.models import Model
from tidings.registry.seeding import seed
from tidings.state.backend import connect
from tidings.state.migrations.runner import migrate_if_quick
from tidings.state.settings import SharedSettings
from tidings.status import StatusSettings, serving_status
from tidings.stores.settings import RedisSettings

STALLED_SECONDS = 120  # longer than any wait that has a timeout
LAST_BATCH_SECONDS = 8


def run_worker(
    folder: Path | None,
    kafka: KafkaSettings,
    redis: RedisSettings,
    shared: SharedSettings,
    settings: WorkerSettings,
    status: StatusSettings,
) -> None:
    model = Model.load(folder) if folder else None
    worker: Worker | None = None

    async def work() -> None:
        nonlocal worker
        async with connect(kafka, redis, if_outdated=migrate_if_quick) as control:
            await shared.store_missing(control)  # first: a worker that disagrees must change nothing
            control.inputs.codec.check()
            with explaining_slow_kernels():
                await asyncio.to_thread(warm_kernels)
            if model:
                await seed(control, model)
            worker = Worker(control, shared, settings)
            gc.freeze()  # a full collection would otherwise walk every imported library, with events waiting
            gc.set_threshold(50_000)
            sys.setswitchinterval(0.0005)  # so that a thread that is embedding keeps no reply waiting
            await worker.run()

    async def work_until_signalled() -> None:
        task, ending = asyncio.create_task(work()), asyncio.Event()
        task.add_done_callback(lambda _: ending.set())
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, ending.set)
        await ending.wait()
        if worker and worker.is_ready:
            worker.stop()
            await asyncio.wait([task], timeout=LAST_BATCH_SECONDS)
        await end_tasks(task)
        if not task.cancelled():
            task.result()

    def is_healthy() -> bool:
        return worker is None or time.monotonic() - worker.progressed_at < STALLED_SECONDS

    with serving_status(status, is_healthy, lambda: worker is not None and worker.is_ready):
        uvloop.run(work_until_signalled())
