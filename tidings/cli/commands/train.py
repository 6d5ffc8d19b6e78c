"""`tidings train`."""

from pathlib import Path

import click

from offline.settings import TrainSettings
from tidings.cli.options import with_settings
from tidings.cli.reading import read_and_report
from tidings.engine.settings import EngineSettings
from tidings.files.settings import FileSettings
from tidings.terminal import printable


@click.command("train")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out", required=True, metavar="DIR", type=click.Path(path_type=Path), help="Where to save the model.")
@with_settings(settings=TrainSettings, files=FileSettings, engine=EngineSettings)
def command(
    paths: tuple[Path, ...], out: Path, settings: TrainSettings, files: FileSettings, engine: EngineSettings
) -> None:
    """Fit a model on files or folders of articles and interactions."""
    from tidings.models.storage import check_destination

    check_destination(out)
    log = read_and_report(paths, files, to_learn=True)

    # Slow to import, so mistakes in the arguments are reported first.
    from offline.content.progress import printing_progress
    from offline.ranker.fitting import weighting_sentence
    from offline.training import train

    with printing_progress():
        model = train(list(log), settings, engine)
    model.save(out)
    click.echo(f"encoder: {model.info.encoder} ({model.info.encoder_reason})", err=True)
    if model.recipe == "learned":
        click.echo(f"ranker: {weighting_sentence(model)}", err=True)
    for option, is_given, encoder in (
        ("--word-vectors", bool(settings.word_vectors), "topicvec"),
        ("--sentence-model", settings.sentence_model != "auto", "sentence"),
    ):
        if is_given and model.info.encoder != encoder:
            click.echo(f"Warning: the model does not use {option}; for that, add `--encoder {encoder}`.", err=True)
    info = model.info
    content = f"{info.encoder} encoder, {model.cluster_count} {info.clusterer} clusters of {info.articles:,} articles"
    saved = f"Saved model {model.id} in {out}: {model.recipe} recipe, {content if model.embedder else 'no encoder'}"
    click.echo(printable(saved))
