"""The formats of a stored model, and how the fields of each become those of the next."""

from collections.abc import Callable
from typing import Any

FORMAT = 2
Fields = dict[str, Any]

# Format 1 knew its features by position alone. This was their order.
_FORMAT_1_FEATURES = """
    reads_3m reads_15m reads_1h reads_6h reads_3d opening_reads reads since_read unread authored dislikes age
    life_left shown click_rate recently_shown recent_click_rate appeal section_traffic section_output
    cluster_traffic section_share recent_section_share last_section membership cluster_share recent_cluster_share
    like_long_term like_short_term like_disliked like_last_read like_nearest_read like_any_read read_next read_soon
    read_later since_visit published_gap age_gap history away usual_age usual_reads focus visit site_traffic
"""


def _name_features(fields: Fields) -> Fields:
    return fields | {"ranker_features": _FORMAT_1_FEATURES.split() if "weights" in fields["ranker"] else []}


_UPGRADE_FROM: dict[int, Callable[[Fields], Fields]] = {1: _name_features}
READABLE_FORMATS = (*_UPGRADE_FROM, FORMAT)


def upgraded(fields: Fields, stored_format: int) -> Fields:
    """The id is one of the fields, so a model keeps it."""
    for older in range(stored_format, FORMAT):
        fields = _UPGRADE_FROM[older](fields)
    return fields
