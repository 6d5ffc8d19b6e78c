"""Lists as they go on the wire. A list's `request_id` says where it came from, so that clicks can be credited.

It is MODEL-VERSION-NUMBER, then .PLACEMENT if it has one, and then .RUN.VARIANT in an experiment.
"""

import re
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from tidings.engine.query import Query, Ranking
from tidings.events import Item, RankedList

_ARTICLE_ID = attrgetter("article_id")
_REQUEST_ID = re.compile(r"(\w+)-[0-9a-f]{13,14}-\d+(?:\.([\w-]+)(?:\.(\w+)\.(\d))?)?", re.ASCII)


class ListSource(NamedTuple):
    model: str
    placement: str
    run: str
    variant: int


def ranked_lists(
    user_ids: Sequence[str], rankings: Sequence[Ranking], model_id: str, version: int, now: float
) -> list[RankedList]:
    prefix = f"{model_id}-{version:x}-"
    return [
        RankedList(
            user_id,
            f"{prefix}{number}{suffix_of(query) if query.placement else ''}",
            version,
            now,
            ranking.valid_until,
            model_id,
            ranking.items,
            query.placement,
            query.arm.name if query.arm else None,
        )
        for number, (user_id, ranking) in enumerate(zip(user_ids, rankings, strict=True))
        for query in [ranking.query]
    ]


def suffix_of(query: Query) -> str:
    return f".{query.placement}.{query.arm.run}.{query.arm.number}" if query.arm else f".{query.placement or ''}"


def source_of(request_id: str) -> ListSource | None:
    """None for an id that Tidings did not make."""
    found = _REQUEST_ID.fullmatch(request_id)
    return ListSource(found[1], found[2] or "", found[3] or "", int(found[4] or 0)) if found else None


def articles_in(items: Sequence[Item]) -> Iterable[str]:
    """Those that a list offers, and those that its reasons quote."""
    if not items or items[0].reasons is None:
        return map(_ARTICLE_ID, items)
    quoted = (reason.article_id for item in items for reason in item.reasons or ())
    return [*map(_ARTICLE_ID, items), *filter(None, quoted)]
