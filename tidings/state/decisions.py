"""Why each model went live or did not: what trainers and operators decided, with the figures."""

import time
from typing import Any, Literal, cast

from msgspec import Struct, field

from tidings.models.info import Weighting
from tidings.state import layout
from tidings.state.tables import ControlTable


class Scores(Struct, frozen=True):
    """nDCG@10 on the same reads, which neither model was trained on."""

    reads: int
    since: float
    candidate: float
    active: float
    low: float
    high: float
    """With `low`, a paired 95% interval of the candidate's score less the active model's."""


class Sizes(Struct, frozen=True):
    """How far a site has grown: the records ever sent to its topics, and the articles that it has now."""

    article_records: int
    interaction_records: int
    catalogue: int


class Training(Struct, frozen=True):
    """The window that a trainer read. Its times are the events' own."""

    start: float
    end: float
    articles: int
    interactions: int
    bad_records: int
    erased_records: int
    sizes: Sizes
    seconds: float


class Decision(Struct, frozen=True, omit_defaults=True):
    outcome: Literal["promoted", "declined", "failed", "demoted", "activated", "rolled back"]
    """The first three are a trainer's, the next a worker's, and the last two an operator's."""
    reason: str
    model: str | None = None
    """The candidate, or the model that the operator chose."""
    previous: str | None = None
    """The model that was active."""
    scores: Scores | None = None
    training: Training | None = None
    at: float = field(default_factory=time.time)

    @property
    def is_operators(self) -> bool:
        return self.outcome in ("activated", "rolled back")


DECISIONS = ControlTable(layout.DECISIONS, Decision)
DEMOTIONS: ControlTable[Weighting] = ControlTable(layout.DEMOTIONS, cast(Any, Weighting))
