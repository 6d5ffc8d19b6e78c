"""What one request may ask of a list, and what it gets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.jit.kernel import Array
from tidings.events import Item
from tidings.models.info import Weighting

RankerName = Literal["default", "trending", "latest", "paper"]


@dataclass(frozen=True, kw_only=True)
class ListPolicy:
    """How scores become a list. The defaults take the best scores as they are; `Engine.policy` gives a ranker's own."""

    distinct_stories: bool = False
    cluster_share: float = 1
    explore_share: float = 0
    unread_share: float = 1  # the most that articles nobody has read may fill, while proven ones are left
    skip_noise: bool = False  # leave out articles that are in no cluster, unless they are pinned
    pins_and_boosts: bool = True  # blocks always hold


@dataclass(frozen=True)
class Query:
    """An article must be in one of `sections`, if any are given, and have one of `tags`, likewise."""

    n: int | None = None
    sections: Sequence[str] = ()
    tags: Sequence[str] = ()
    exclude_sections: Sequence[str] = ()
    exclude_tags: Sequence[str] = ()
    exclude_ids: Sequence[str] = ()
    max_age: float | None = None
    explain: bool = False
    ranker: RankerName | None = None  # None, like "default", is the one that the model was trained for
    policy: ListPolicy | None = None  # None is the ranker's own, under the engine's settings
    weighting: Weighting | None = None  # of the default ranker; None is the one in force
    context: tuple[tuple[str, str], ...] = ()  # labels, in place of the reader's latest

    def refused(self, catalogue: Catalogue, now: float) -> Array | None:
        """Which rows the filters leave out; None without filters."""
        excluded = (self.exclude_ids, self.exclude_sections, self.exclude_tags)
        if not (self.sections or self.tags or any(excluded) or self.max_age is not None):
            return None
        refused = catalogue.having(*excluded)
        if self.sections:
            refused |= ~catalogue.having(sections=self.sections)
        if self.tags:
            refused |= ~catalogue.having(tags=self.tags)
        if self.max_age is not None:
            refused |= catalogue.tables.listings["published"][: catalogue.size] < now - self.max_age
        return refused


EVERYTHING = Query()


class Ranking(Struct, gc=False):
    items: list[Item]
    valid_until: float
