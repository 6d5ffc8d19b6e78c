"""How fast to replay."""

import math
from typing import Annotated

from msgspec import Meta

from tidings.settings import Settings


class ReplaySettings(Settings, frozen=True, kw_only=True):
    speed: Annotated[
        float | str, Meta(description="1 is real time, 60 is an hour a minute, and max (or 0) is flat out.")
    ] = "max"
    longest_wait: Annotated[
        float, Meta(ge=0, description="Seconds to wait for the next event at most; the rest of an idle gap is skipped.")
    ] = 10.0

    def __post_init__(self) -> None:
        if not self.multiple > 0:
            raise ValueError("`speed` is a positive multiple of real time, or max")

    @property
    def multiple(self) -> float:
        """Of real time; infinite when flat out."""
        speed = str(self.speed).lower()
        try:
            return math.inf if speed == "max" else float(speed.removesuffix("x")) or math.inf
        except ValueError:
            return math.nan
