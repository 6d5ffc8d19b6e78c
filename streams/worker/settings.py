"""What an operator can change about a worker."""

from typing import Annotated

from msgspec import Meta

from tidings.settings import Settings


class WorkerSettings(Settings, frozen=True, kw_only=True):
    batch_size: Annotated[int, Meta(ge=1, le=100_000, description="Most interactions in one batch.")] = 4000
    push_rate: Annotated[
        int, Meta(ge=0, description="Most lists a second that are ranked again for pushes; 0 turns pushes off.")
    ] = 30_000
