"""How a model was trained."""

from typing import Any

from msgspec import Struct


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
