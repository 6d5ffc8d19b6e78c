"""A trainer as a process: its start, its signals and its health."""

import asyncio
import signal
import time

from offline.retraining.job import Job
from offline.retraining.trainer import Trainer
from tidings.state.backend import connect
from tidings.state.decisions import Decision
from tidings.state.migrations.runner import await_migration
from tidings.state.settings import SharedSettings
from tidings.status import StatusSettings, serving_status

STALLED_SECONDS = 300  # longer than a check can take with every timeout spent


def run_trainer(
    job: Job, shared: SharedSettings, spare_models: int, status: StatusSettings, once: bool
) -> Decision | None:
    """A signal abandons the training under way, which is safe at any moment, and gives None."""
    trainer: Trainer | None = None

    async def work() -> Decision | None:
        nonlocal trainer
        async with connect(job.kafka, job.redis, if_outdated=None if once else await_migration) as control:
            trainer = Trainer(control, job, shared, spare_models)
            if once:
                return await trainer.train_now()
            await trainer.run()
        return None

    async def work_until_signalled() -> Decision | None:
        task = asyncio.create_task(work())
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        await asyncio.wait([task])
        return None if task.cancelled() else task.result()

    def is_healthy() -> bool:
        return trainer is None or trainer.is_training or time.monotonic() - trainer.checked_at < STALLED_SECONDS

    with serving_status(status, is_healthy, lambda: trainer is not None and trainer.is_ready):
        return asyncio.run(work_until_signalled())
