import contextlib
import shutil
import signal
import sys
from pathlib import Path

import click

from tidings.errors import TidingsError

_PORT = click.IntRange(1, 65535)


@click.command("services", context_settings={"allow_interspersed_args": False})
@click.option("--kafka-port", type=_PORT, help="[default: 9092, or a free port with a command]")
@click.option("--redis-port", type=_PORT, help="[default: 6379, or a free port with a command]")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the servers' data in this folder.  [default: drop it at the end]",
)
@click.argument("program", nargs=-1, metavar="[-- COMMAND...]")
def command(kafka_port: int | None, redis_port: int | None, data: Path | None, program: tuple[str, ...]) -> None:
    """Run real Kafka and Redis on loopback, without Docker.

    With a COMMAND, fresh servers last as long as it does; it finds them in TIDINGS_KAFKA and TIDINGS_REDIS, and its
    exit status is ours. What is not installed is fetched once into your cache folder.
    """
    from streams.services.session import running_services

    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is not signal.SIG_IGN:  # as under nohup
            signal.signal(ending, signal.default_int_handler)
    if program:
        if not shutil.which(program[0]):
            raise TidingsError(f"there is no program {program[0]!r}; check the command after --")
        with running_services(data, kafka_port, redis_port) as services:
            sys.exit(services.run(program))
    with (
        contextlib.suppress(KeyboardInterrupt),
        running_services(data, kafka_port or 9092, redis_port or 6379) as services,
    ):
        for name, value in services.variables.items():
            click.echo(f"export {name}={value}")
        click.echo("Kafka and Redis are ready. Ctrl-C stops them.", err=True)
        services.watch()
