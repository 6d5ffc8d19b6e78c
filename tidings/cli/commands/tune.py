"""`tidings tune`."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from offline.settings import TrainSettings
from offline.tuning.settings import TuneSettings
from offline.tuning.space import BY_CLUSTERER, kept_settings
from tidings.cli.options import with_settings
from tidings.cli.reading import read_and_report
from tidings.files.settings import FileSettings
from tidings.terminal import printable


@click.command("tune")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    default="tuned.toml",
    show_default=True,
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Where to save the best settings. The trials go beside them.",
)
@with_settings(settings=TuneSettings, start=TrainSettings, files=FileSettings)
def command(
    paths: tuple[Path, ...], out: Path, settings: TuneSettings, start: TrainSettings, files: FileSettings
) -> None:
    """Search encoders, topic counts and clusterers for the settings that recommend best.

    The search starts from the training settings given, and never sees the data on which `tidings evaluate` tests.
    """
    from tqdm import tqdm

    from offline.evaluation.outputs import prepare_outputs
    from offline.evaluation.protocols.splits import without_test_data
    from offline.evaluation.results import Trial
    from offline.evaluation.timeline import Timeline
    from offline.tuning.files import trials_path, write_tuning
    from offline.tuning.search import tune

    kept_settings(settings.tune_keep)
    prepare_outputs([trials_path(out), out], paths)
    log = read_and_report(paths, files, to_learn=True)
    events = without_test_data(Timeline(list(log)))

    def show(metric: str, trial: Trial) -> None:
        result = f"failed: {trial.failure}" if trial.failure else f"{metric} {trial.quality:.3f}"
        tqdm.write(printable(f"{_described(trial.settings)}: {result} ({trial.seconds:.1f} s)"), sys.stderr)

    with _clock(settings.tune_seconds):
        tuning = tune(events, start, settings, show)
    write_tuning(tuning, out)
    verdict = "none clearly beat the start" if tuning.best == tuning.trials[0].settings else "the best"
    click.echo(f"Of {len(tuning.trials)} trials, {verdict}: {_described(tuning.best)}")
    click.echo(printable(f"Saved {out} for `tidings train --config`, and {trials_path(out)} for `evaluate --trials`"))


@contextmanager
def _clock(seconds: float) -> Iterator[None]:
    """A bar that keeps moving through a long trial."""
    from tqdm import tqdm

    shape, done = "Tuning {bar} {elapsed} of " + tqdm.format_interval(seconds), threading.Event()
    with tqdm(total=seconds, bar_format=shape, leave=False, disable=None) as bar:

        def tick() -> None:
            while not done.wait(1):
                bar.update(min(1, seconds - bar.n))

        threading.Thread(target=tick).start()
        try:
            yield
        finally:
            done.set()


def _described(settings: TrainSettings) -> str:
    names = ("topic_count", *BY_CLUSTERER[settings.clusterer])
    return f"{settings.encoder}+{settings.clusterer} " + " ".join(
        f"{name}={getattr(settings, name):.4g}" for name in names
    )
