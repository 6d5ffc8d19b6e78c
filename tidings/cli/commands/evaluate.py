"""`tidings evaluate`."""

from pathlib import Path

import click

from offline.evaluation.settings import EvaluateSettings
from offline.settings import TrainSettings
from tidings.cli.options import with_settings
from tidings.cli.reading import read_and_report
from tidings.engine.settings import EngineSettings
from tidings.files.settings import FileSettings
from tidings.terminal import printable


@click.command("evaluate")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    default="report.html",
    show_default=True,
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Where to save the report. The same figures go beside it as JSON.",
)
@click.option(
    "--model",
    "folders",
    metavar="DIR",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A trained model, to test on the reads after its training. May be repeated.",
)
@click.option(
    "--trials",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The trials of `tidings tune`, to plot in the report.",
)
@with_settings(settings=EvaluateSettings, training=TrainSettings, engine=EngineSettings, files=FileSettings)
def command(
    paths: tuple[Path, ...],
    out: Path,
    folders: tuple[Path, ...],
    trials: Path | None,
    settings: EvaluateSettings,
    training: TrainSettings,
    engine: EngineSettings,
    files: FileSettings,
) -> None:
    """Measure recommendation quality beside baselines, and write a report.

    Without options it trains the learned recipe and the paper's four pairs, and runs the paper's protocol, a replay in
    time order and, where the log has them, the impressions.
    """
    from offline.evaluation.outputs import prepare_outputs
    from offline.evaluation.study import Study, recipes_to_compare
    from offline.report.page import figures_path, write_report
    from offline.report.terminal import print_report
    from offline.tuning.files import read_trials
    from tidings.models import Model

    if figures_path(out) == out:
        raise click.BadParameter("name the HTML file; the JSON is written beside it", param_hint="--out")
    prepare_outputs([figures_path(out), out], paths)
    study = Study(
        recipes_to_compare(settings.compare, training, has_models=bool(folders)),
        {f"model {folder}": Model.load(folder) for folder in folders},
        settings,
        engine,
        read_trials(trials) if trials else None,
        training.seed,
        on_step=lambda step: click.echo(printable(step), err=True),
    )
    log = read_and_report(paths, files, to_learn=True)
    report = study.run(list(log), f"{', '.join(path.resolve().name for path in paths)}: {log.summary()}")
    write_report(report, out)
    print_report(report)
    click.echo(printable(f"Saved {out} and {figures_path(out)}"))
