"""What one request may ask of a list, and what it gets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from msgspec import Struct

from tidings.events import Item
from tidings.models.info import Weighting
from tidings.placements import Placement, Quota, RankerName
from tidings.selectors import ANY_ARTICLE, Selector, all_of, fields_in


@dataclass(frozen=True, kw_only=True)
class ListPolicy:
    """How scores become a list. The defaults take the best scores as they are; `Engine.policy` gives a ranker's own."""

    distinct_stories: bool = False
    cluster_share: float = 1
    explore_share: float = 0
    unread_share: float = 1  # the most that articles nobody has read may fill, while proven ones are left
    skip_noise: bool = False  # leave out articles that are in no cluster, unless they are pinned
    pins_and_boosts: bool = True  # blocks always hold


class Arm(NamedTuple):
    """The variant of an experiment that a list is from."""

    run: str
    number: int
    name: str
    is_external: bool


@dataclass(frozen=True, kw_only=True)
class Query:
    n: int | None = None
    where: Selector = ANY_ARTICLE
    exclude_ids: Sequence[str] = ()
    beside: Sequence[str] = ()  # the articles in the page's other boxes, whose stories are not to be repeated
    max_age: float | None = None
    explain: bool = False
    ranker: RankerName | None = None  # None, like "default", is the one that the model was trained for
    policy: ListPolicy | None = None  # None is the ranker's own, under the engine's settings
    explore_share: float | None = None  # in place of the policy's
    weighting: Weighting | None = None  # of the default ranker; None is the one in force
    context: tuple[tuple[str, str], ...] = ()  # labels, in place of the reader's latest
    article_id: str | None = None  # on whose page the list stands
    related: float | None = None  # None is the ranker's own
    placement: str | None = None  # whose rules apply
    quotas: tuple[Quota, ...] = ()
    arm: Arm | None = None
    sees_playground: bool = False  # whether the playground's headlines may be in it

    def placed(self, name: str, placement: Placement) -> Self:
        """As that placement's list. What this query sets stands, and its selector narrows the placement's."""
        return replace(
            self,
            n=self.n or placement.n,
            where=all_of(placement.selector, self.where),
            max_age=self.max_age or placement.max_age,
            ranker=placement.ranker,
            explore_share=placement.explore_share if self.explore_share is None else self.explore_share,
            related=placement.related if self.related is None else self.related,
            placement=name,
            quotas=placement.quotas,
        )

    def fields(self) -> list[str]:
        """Those of an article that it names."""
        selected = fields_in(self.where, *(quota.where for quota in self.quotas))
        return list(dict.fromkeys([*selected, *(quota.by for quota in self.quotas if quota.by)]))


EVERYTHING = Query()


class Ranking(Struct, gc=False):
    items: list[Item]
    valid_until: float
    query: Query = EVERYTHING  # what it answers, with its placement and variant worked in
