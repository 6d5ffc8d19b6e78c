"""Lists as they go on the wire. A list's `request_id` starts with its model, so that clicks can be credited to it."""

from collections.abc import Sequence
from itertools import repeat

from tidings.engine.query import Ranking
from tidings.events import RankedList


def ranked_lists(
    user_ids: Sequence[str], rankings: Sequence[Ranking], model_id: str, version: int, now: float
) -> list[RankedList]:
    prefix = f"{model_id}-{version:x}-"
    return list(
        map(
            RankedList,
            user_ids,
            [f"{prefix}{position}" for position in range(len(user_ids))],
            repeat(version),
            repeat(now),
            [ranking.valid_until for ranking in rankings],
            repeat(model_id),
            [ranking.items for ranking in rankings],
        )
    )


def model_of(request_id: str) -> str:
    return request_id.partition("-")[0]
