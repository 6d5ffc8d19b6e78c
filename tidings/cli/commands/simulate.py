"""`tidings simulate`"""

import sys
from pathlib import Path

import click
import msgspec

from tidings.cli.options import with_settings
from tidings.cli.reading import read_and_report
from tidings.engine.settings import EngineSettings
from tidings.events import RankedList
from tidings.files.settings import FileSettings
from tidings.terminal import printable


@click.command("simulate")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--model", "folder", type=click.Path(path_type=Path), help="A trained model. Without one: fresh and trending."
)
@click.option(
    "--placements",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A JSON file of the placements that requests name.",
)
@with_settings(files=FileSettings, settings=EngineSettings)
def command(
    paths: tuple[Path, ...], folder: Path | None, placements: Path | None, files: FileSettings, settings: EngineSettings
) -> None:
    """Play files through the engine, and print a list for each request in them as JSON Lines."""
    from tidings.engine.engine import Engine
    from tidings.engine.playback import Playback
    from tidings.engine.reach import doubts
    from tidings.files.placements import read_placements
    from tidings.models import Model

    model = Model.load(folder) if folder else Model.untrained()
    playback, answered = Playback(Engine(model, settings)), 0
    playback.engine.placements = read_placements(placements) if placements else {}
    said: set[str] = set()
    for answered, request in enumerate(playback.requests(read_and_report(paths, files)), 1):
        ranking = playback.answer(request)
        for doubt in set(doubts(playback.engine, ranking.query)) - said:
            click.echo(printable(f"Warning: {doubt} (request {request.request_id})"), err=True)
            said.add(doubt)
        ranked = RankedList(
            request.user_id,
            request.request_id,
            answered,
            playback.now,
            ranking.valid_until,
            model.id,
            ranking.items,
            request.placement,
        )
        sys.stdout.buffer.write(msgspec.json.encode(ranked) + b"\n")
    if not answered:
        click.echo('No lists: the input has no line with "type": "request". `tidings evaluate` asks its own.', err=True)
