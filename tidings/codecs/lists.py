"""Lists as they go on the wire. A list's `request_id` starts with its model, so that clicks can be credited to it."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import attrgetter

from tidings.engine.query import Ranking
from tidings.events import Item, RankedList

_ARTICLE_ID = attrgetter("article_id")


def ranked_lists(
    user_ids: Sequence[str],
    rankings: Sequence[Ranking],
    model_id: str,
    version: int,
    now: float,
    placement: str | None = None,
) -> list[RankedList]:
    prefix, suffix = f"{model_id}-{version:x}-", f".{placement}" if placement else ""
    return list(
        map(
            RankedList,
            user_ids,
            [f"{prefix}{position}{suffix}" for position in range(len(user_ids))],
            repeat(version),
            repeat(now),
            [ranking.valid_until for ranking in rankings],
            repeat(model_id),
            [ranking.items for ranking in rankings],
            repeat(placement),
        )
    )


def articles_in(items: Sequence[Item]) -> Iterable[str]:
    """Those that a list offers, and those that its reasons quote."""
    if not items or items[0].reasons is None:
        return map(_ARTICLE_ID, items)
    quoted = (reason.article_id for item in items for reason in item.reasons or ())
    return [*map(_ARTICLE_ID, items), *filter(None, quoted)]


def model_of(request_id: str) -> str:
    return request_id.partition("-")[0]
