"""What can be set about the search."""

from typing import Annotated

from msgspec import Meta

from tidings.settings import Settings


class TuneSettings(Settings, frozen=True, kw_only=True):
    tune_seconds: Annotated[
        float, Meta(gt=0, le=604_800, description="Time for the search; a trial still running then is stopped.")
    ] = 600
    tune_trials: Annotated[int, Meta(ge=1, le=10_000, description="Most trials, if time remains.")] = 100
    tune_keep: Annotated[
        str, Meta(description="Settings that the search leaves as given, such as 'encoder,clusterer'.")
    ] = ""
