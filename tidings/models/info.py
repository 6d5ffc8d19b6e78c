"""How a model was trained."""

from typing import Any, Literal

from msgspec import Struct

Weighting = Literal["learned", "built-in", "trending"]
"""Which weights the default ranker's network has."""


class WeightingScores(Struct, frozen=True):
    """nDCG@10 on the same reads, which the learned weights had not seen."""

    reads: int
    scores: dict[Weighting, float]
    chosen: Weighting

    def sentence(self) -> str:
        figures = ", ".join(f"{name} {score:.3f}" for name, score in self.scores.items())
        return f"nDCG@10 on {self.reads:,} reads: {figures}; it ranks with the {self.chosen} weights"


class ModelInfo(Struct, frozen=True, kw_only=True):
    """Every field has a default, so that a model from before a field existed still opens."""

    encoder: str = ""
    encoder_reason: str = ""
    encoder_scores: dict[str, float] = {}
    projection_scores: dict[str, float] = {}
    clusterer: str = ""
    settings: dict[str, Any] = {}
    """The training settings by name, for the record. No code decides by them."""
    articles: int = 0
    interactions: int = 0
    words: int = 0
    topics: int = 0
    noise_share: float = 0
    trained_until: float | None = None
    """The time of the latest event that training saw."""
    weightings: WeightingScores | None = None
