"""`tidings trainer`"""

from typing import Any

import click

from offline.retraining.settings import PruneSettings, RetrainSettings
from offline.settings import TrainSettings
from offline.tuning.settings import TuneSettings
from offline.tuning.space import kept_settings
from tidings.brokers.settings import KafkaSettings
from tidings.cli.options import Given, with_settings
from tidings.engine.settings import EngineSettings
from tidings.errors import TidingsError
from tidings.status import LogSettings, StatusSettings, start_logging
from tidings.stores.settings import RedisSettings
from tidings.terminal import printable


@click.command("trainer")
@click.option("--once", is_flag=True, help="Train now, whatever the schedule says, and exit.")
@with_settings(
    retraining=RetrainSettings,
    pruning=PruneSettings,
    training=TrainSettings,
    tuning=TuneSettings,
    engine=Given(EngineSettings),
    kafka=KafkaSettings,
    redis=RedisSettings,
    status=StatusSettings,
    logs=LogSettings,
)
def command(once: bool, pruning: PruneSettings, engine: dict[str, Any], status: StatusSettings, **groups: Any) -> None:
    """Retrain on a schedule from the topics, and activate each model that is no worse than the active one."""
    from offline.retraining.job import Job
    from offline.retraining.process import run_trainer
    from tidings.state.settings import SharedSettings

    shared = SharedSettings(engine)
    job = Job(engine=shared.current, **groups)
    kept_settings(job.tuning.tune_keep)
    start_logging(job.logs)
    if decision := run_trainer(job, shared, pruning.spare_models, status, once):
        if decision.outcome == "failed":
            raise TidingsError(decision.reason)
        click.echo(printable(f"{decision.outcome.capitalize()} model {decision.model}: {decision.reason}."))
