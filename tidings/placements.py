"""Placements: the named kinds of list that a site's pages are made of."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self

import msgspec
from msgspec import Meta, Struct

from tidings.errors import BadEventError
from tidings.events import MAX_LIST_LENGTH, selector_at
from tidings.selectors import Selector, Where, check_field

MAX_PLACEMENTS, MAX_STREAMED, MAX_LIMITS = 100, 8, 8

RankerName = Literal["default", "trending", "latest", "paper"]
Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}\Z")]  # it becomes part of a topic's name
Length = Annotated[
    Annotated[int, Meta(ge=1, le=MAX_LIST_LENGTH)] | None,
    Meta(description="How many items. By default, the `list_length` setting."),
]
Filter = Annotated[Where | None, Meta(description="A selector: only these articles.")]
MaxAge = Annotated[
    Annotated[float, Meta(gt=0, le=1e10)] | None,
    Meta(description="Only articles published or refreshed within this many seconds."),
]
_Share = Annotated[float, Meta(ge=0, le=1)] | None
ExploreShare = Annotated[_Share, Meta(description="The share of the list that is kept for fresh, unread articles.")]
Related = Annotated[_Share, Meta(description="How closely the list keeps to the request's `article_id`.")]
_Places = Annotated[int, Meta(ge=0, le=MAX_LIST_LENGTH)] | None


class Quota(NamedTuple):
    """A limit as the engine takes it."""

    by: str | None
    where: Selector
    least: int
    most: int


class Limit(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """At most `max` articles for each value of the field `by`, or from `min` to `max` that match `where`."""

    by: str | None = None
    where: Where | None = None
    min: _Places = None
    max: _Places = None

    def quota(self, place: str) -> Quota:
        most = MAX_LIST_LENGTH if self.max is None else self.max
        causes = {
            "needs `by` or `where`": not (self.by or self.where),
            "needs `min` or `max`": self.min is None and self.max is None,
            "with `by` takes only `max`; give each minimum a limit with `where`": self.by and self.min,
            "cannot have a `min` above its `max`": (self.min or 0) > most,
        }
        if cause := next((cause for cause, holds in causes.items() if holds), None):
            raise BadEventError(f"A limit {cause} - at `$.{place}`")
        try:
            check_field(self.by or "section")
        except ValueError as error:
            raise BadEventError(f"{error} - at `$.{place}.by`") from None
        return Quota(self.by or None, selector_at(self.where, f"{place}.where"), self.min or 0, most)


Limits = Annotated[tuple[Limit, ...], Meta(max_length=MAX_LIMITS)]


class Placement(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, dict=True):
    """A kind of list. A request may set `n`, `related`, `max_age` and `explore_share`, and may narrow `where`."""

    n: Length = None
    where: Filter = None
    max_age: MaxAge = None
    explore_share: ExploreShare = None
    limits: Limits = ()
    related: Related = None
    ranker: RankerName = "default"
    stream: Annotated[bool, Meta(description="Workers also send its lists to the topic `recommendations.NAME`.")] = (
        False
    )

    @cached_property
    def selector(self) -> Selector:
        return selector_at(self.where, "where")

    @cached_property
    def quotas(self) -> tuple[Quota, ...]:
        return tuple(limit.quota(f"limits[{position}]") for position, limit in enumerate(self.limits))

    def checked(self) -> Self:
        """Raises `BadEventError` for what its types cannot refuse."""
        selector_at(self.where, "where")
        if any(quota.least > (self.n or MAX_LIST_LENGTH) for quota in self.quotas):
            raise BadEventError("A `min` cannot be above `n` - at `$.limits`")
        return self


def streamed(placements: Mapping[str, Placement]) -> list[str | None]:
    """Those whose lists workers send. None stands for the plain list."""
    return [None, *(name for name, placement in placements.items() if placement.stream)]


def checked_name(name: str) -> str:
    try:
        return str(msgspec.convert(name, Name))
    except msgspec.ValidationError:
        raise BadEventError("A name is up to 64 letters, digits, - and _ - at `$.name`") from None
