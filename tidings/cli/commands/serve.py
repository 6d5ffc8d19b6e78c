"""`tidings serve`"""

from typing import Any

import click

from streams.http.settings import ServerProcessSettings, ServerSettings
from tidings.brokers.settings import KafkaSettings
from tidings.cli.options import Given, with_settings
from tidings.engine.settings import EngineSettings
from tidings.status import LogSettings, start_logging
from tidings.stores.settings import RedisSettings


@click.command("serve")
@with_settings(
    settings=ServerSettings,
    process=ServerProcessSettings,
    kafka=KafkaSettings,
    redis=RedisSettings,
    engine=Given(EngineSettings),
    logs=LogSettings,
)
def command(
    settings: ServerSettings,
    process: ServerProcessSettings,
    kafka: KafkaSettings,
    redis: RedisSettings,
    engine: dict[str, Any],
    logs: LogSettings,
) -> None:
    """Serve the HTTP API, and the console at /."""
    from streams.http.process import run_server
    from tidings.state.settings import SharedSettings

    start_logging(logs)
    run_server(settings, process, kafka, redis, SharedSettings(engine))
