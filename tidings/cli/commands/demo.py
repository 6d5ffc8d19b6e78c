"""`tidings demo`"""

import contextlib
import socket
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click
from msgspec.structs import replace

from offline.settings import EncoderName, TrainSettings
from streams.http.settings import ServerSettings
from tidings.cli.options import with_settings
from tidings.cli.reading import read_and_report
from tidings.errors import TidingsError
from tidings.files.settings import FileSettings

if TYPE_CHECKING:
    from tidings.events import Event
    from tidings.models import Model

_SAMPLE_CLUSTERS = 16


@click.command("demo")
@click.argument("paths", metavar="[FILE...]", nargs=-1, type=click.Path(path_type=Path))
@click.option("--serve/--no-serve", default=None, help="End by serving the console.  [default: in a terminal]")
@click.option(
    "--encoder",
    type=click.Choice(get_args(EncoderName)),
    default="ngrams",
    show_default=True,
    help="What turns text into vectors. Only sentence needs a download.",
)
@with_settings(server=ServerSettings, files=FileSettings)
def command(
    paths: tuple[Path, ...], serve: bool | None, encoder: EncoderName, server: ServerSettings, files: FileSettings
) -> None:
    """Watch the whole loop, with no Kafka or Redis: on sample stories and simulated readers, or on your own files."""
    from streams.demo.recorded import recorded_script
    from streams.demo.sample import sample_script
    from streams.demo.show import run_demo

    def train(events: Sequence["Event"]) -> "Model":
        from offline import training

        return training.train(events, TrainSettings(encoder=encoder, cluster_count=0 if paths else _SAMPLE_CLUSTERS))

    with _listener(server) if (sys.stdout.isatty() if serve is None else serve) else contextlib.nullcontext() as port:
        if paths:
            log = read_and_report(paths, files, to_learn=True)
        run_demo(recorded_script(log, train) if paths else sample_script(), train, port, server)


def _listener(server: ServerSettings) -> socket.socket:
    from streams.http.server import bind

    with contextlib.suppress(TidingsError):
        return bind(server)
    return bind(replace(server, port=0) if server.port == ServerSettings().port else server)  # the usual one is taken
