"""`tidings worker`"""

from pathlib import Path
from typing import Any

import click

from streams.worker.settings import WorkerSettings
from tidings.brokers.settings import KafkaSettings
from tidings.cli.options import Given, with_settings
from tidings.engine.settings import EngineSettings
from tidings.status import LogSettings, StatusSettings, start_logging
from tidings.stores.settings import RedisSettings


@click.command("worker")
@click.option(
    "--model", "folder", type=click.Path(path_type=Path), help="Activate this model, unless it has been active before."
)
@with_settings(
    kafka=KafkaSettings,
    redis=RedisSettings,
    engine=Given(EngineSettings),
    settings=WorkerSettings,
    status=StatusSettings,
    logs=LogSettings,
)
def command(
    folder: Path | None,
    kafka: KafkaSettings,
    redis: RedisSettings,
    engine: dict[str, Any],
    settings: WorkerSettings,
    status: StatusSettings,
    logs: LogSettings,
) -> None:
    """Run the agents: articles and interactions in, ranked lists out. Without --model, follow the active model."""
    from streams.worker.process import run_worker
    from tidings.state.settings import SharedSettings

    start_logging(logs)
    run_worker(folder, kafka, redis, SharedSettings(engine), settings, status)
