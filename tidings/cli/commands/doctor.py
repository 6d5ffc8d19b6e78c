"""`tidings doctor`"""

from typing import Any

import click

from tidings.brokers.settings import KafkaSettings
from tidings.cli.options import Given, with_settings
from tidings.doctor.findings import Finding
from tidings.engine.settings import EngineSettings
from tidings.stores.settings import RedisSettings
from tidings.terminal import printable

_COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


@click.command("doctor")
@with_settings(kafka=KafkaSettings, redis=RedisSettings, engine=Given(EngineSettings))
def command(kafka: KafkaSettings, redis: RedisSettings, engine: dict[str, Any]) -> None:
    """Check Kafka, its topics, Redis, the model and the workers, changing nothing. Exits with 1 if a check fails."""
    import asyncio

    from tidings.doctor.examination import Examination
    from tidings.state.settings import SharedSettings

    examination = Examination(_show)
    asyncio.run(examination.run(kafka, redis, SharedSettings(engine)))
    if examination.has_failed:
        raise click.exceptions.Exit(1)


def _show(finding: Finding) -> None:
    status = click.style(f"{finding.status:<4}", fg=_COLOURS[finding.status])
    click.echo(f"{status}  {finding.subject:<11}  {printable(finding.text)}")
