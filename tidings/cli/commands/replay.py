from pathlib import Path

import click

from streams.replay.settings import ReplaySettings
from tidings.brokers.settings import KafkaSettings
from tidings.cli.options import with_settings
from tidings.cli.reading import read_and_report
from tidings.files.settings import FileSettings


@click.command("replay")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@with_settings(settings=ReplaySettings, files=FileSettings, kafka=KafkaSettings)
def command(paths: tuple[Path, ...], settings: ReplaySettings, files: FileSettings, kafka: KafkaSettings) -> None:
    """Send dumps, tables or event files to Kafka as traffic."""
    import asyncio

    from streams.replay.sending import Replay
    from tidings.brokers.kafka.connection import check_connection_blocking

    check_connection_blocking(kafka)  # before a large dump is read, which takes minutes
    replay = Replay(read_and_report(paths, files), kafka, settings)
    try:
        asyncio.run(replay.run())
    except KeyboardInterrupt:
        click.echo(f"\nStopped: {replay.how_to_resume()}", err=True)
        raise SystemExit(130) from None
    click.echo(replay.summary())
    if caution := replay.caution():
        click.echo(caution, err=True)
