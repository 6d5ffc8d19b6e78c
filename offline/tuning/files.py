"""The two files of a search: settings for `train`, and trials for the report."""

from pathlib import Path

import msgspec

from offline.evaluation.results import Tuning
from offline.settings import TrainSettings
from offline.tuning.space import BY_CLUSTERER
from tidings.errors import TidingsError


def trials_path(settings_path: Path) -> Path:
    return settings_path.with_suffix(".trials.json")


def write_tuning(tuning: Tuning, path: Path) -> None:
    """The settings file holds what the search chose, and whatever else differs from the defaults."""
    best, defaults = msgspec.structs.asdict(tuning.best), TrainSettings()
    always = ("recipe", "encoder", "topic_count", "clusterer", *BY_CLUSTERER[tuning.best.clusterer])
    values = {name: value for name, value in best.items() if name in always or value != getattr(defaults, name)}
    heading = f"# Chosen from {len(tuning.trials)} trials of `tidings tune`, by {tuning.metric} on validation data.\n"
    path.write_bytes(heading.encode() + msgspec.toml.encode(values))
    trials_path(path).write_bytes(msgspec.json.format(msgspec.json.encode(tuning)) + b"\n")


def read_trials(path: Path) -> Tuning:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=Tuning)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise TidingsError(
            f"{path} holds no trials ({error}); give the .trials.json that `tidings tune` wrote"
        ) from None
