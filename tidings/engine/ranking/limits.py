"""What a list must keep to, and whether a candidate can join it."""

import math
from typing import NamedTuple, Self

from tidings.engine.catalogue.quotas import NO_QUOTAS, QuotaTable, span_of
from tidings.engine.catalogue.stories import same_story
from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, inline
from tidings.engine.query import ListPolicy
from tidings.engine.ranking.scope import NO_ROWS


class ListLimits(NamedTuple):
    """A list policy in whole places, as kernels read it."""

    length: int
    distinct_stories: bool
    same_meaning: float
    most_of_a_cluster: int
    explore_places: int
    most_unread: int
    quotas: QuotaTable = NO_QUOTAS
    beside: Array = NO_ROWS  # in the page's other boxes

    @classmethod
    def of(cls, policy: ListPolicy, length: int, same_meaning: float = math.inf) -> Self:
        return cls(
            length,
            policy.distinct_stories,
            float(same_meaning),
            most_of_a_cluster=max(1, math.floor(length * policy.cluster_share + 1e-9)),
            explore_places=math.floor(length * policy.explore_share + 0.5),
            most_unread=math.ceil(length * policy.unread_share),
        )


@inline
def tally(quotas: QuotaTable, tallies: Array, row: int, step: int) -> None:
    for counter in quotas.counters[span_of(quotas, row)]:
        tallies[counter] += step


@inline
def fits(quotas: QuotaTable, tallies: Array, row: int) -> bool:
    has_room = True
    for counter in quotas.counters[span_of(quotas, row)]:
        has_room &= tallies[counter] < quotas.most[counter]
    return has_room


@inline
def adds_to(quotas: QuotaTable, row: int, wanted: int) -> bool:
    is_found = False
    for counter in quotas.counters[span_of(quotas, row)]:
        is_found |= counter == wanted
    return is_found


@inline
def shortfall(quotas: QuotaTable, tallies: Array) -> int:
    """The places by which the minima are missed."""
    places = 0
    for counter, least in enumerate(quotas.least):
        places += max(0, least - tallies[counter])
    return places


@inline
def repeats(tables: Tables, limits: ListLimits, rows: Array, chosen: Array, row: int) -> bool:
    if not limits.distinct_stories:
        return False
    for other in chosen:
        if same_story(tables.signatures, tables.vectors, row, rows[other], limits.same_meaning):
            return True
    for other_row in limits.beside:
        if same_story(tables.signatures, tables.vectors, row, other_row, limits.same_meaning):
            return True
    return False
