"""What can be set about retraining."""

from typing import Annotated

from msgspec import Meta

from tidings.settings import Settings


class RetrainSettings(Settings, frozen=True, kw_only=True):
    interval_hours: Annotated[
        float, Meta(gt=0, le=8760, description="Time between trainings. A site that has doubled is trained sooner.")
    ] = 6
    min_articles: Annotated[int, Meta(ge=5, description="Articles that a training waits for.")] = 50
    window_days: Annotated[
        float, Meta(gt=0, le=36_500, description="Days of events to train on, counted back from the latest event.")
    ] = 30
    window_articles: Annotated[int, Meta(ge=5, description="Most articles to train on.")] = 50_000
    window_interactions: Annotated[int, Meta(ge=1, description="Most interactions to train on.")] = 1_000_000
    min_test_reads: Annotated[
        int,
        Meta(ge=1, le=2000, description="Fewest recent reads on which a candidate is compared with the active model."),
    ] = 200
    hold_hours: Annotated[float, Meta(ge=0, le=8760, description="Time without training after a rollback.")] = 24
    tune: Annotated[bool, Meta(description="Search the training settings first, as `tidings tune` does.")] = False
    timeout_hours: Annotated[
        float, Meta(gt=0, le=8760, description="A training that takes longer, tuning aside, is stopped.")
    ] = 3
    check_seconds: Annotated[float, Meta(gt=0, le=60, description="How often to see whether a training is due.")] = 10

    def __post_init__(self) -> None:
        if self.min_articles > self.window_articles:
            raise ValueError("`min_articles` is at most `window_articles`")


class PruneSettings(Settings, frozen=True, kw_only=True):
    spare_models: Annotated[
        int, Meta(ge=0, le=100, description="Models to keep besides the active one and the one for a rollback.")
    ] = 3
