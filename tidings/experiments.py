"""Experiments: a placement's readers, split among variants of it."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Annotated, Any, Literal, Self

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest, xxh32_hexdigest

from tidings.errors import BadEventError
from tidings.placements import ExploreShare, Filter, Length, Limits, MaxAge, Name, Placement, RankerName, Related

MAX_VARIANTS, MAX_EXPERIMENTS = 10, 200
EXTERNAL = "external"


class Variant(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The placement's fields that differ. The ranker `external` is the site's own box: its lists have no items."""

    name: Annotated[str, Meta(min_length=1, max_length=64)]
    share: Annotated[float, Meta(gt=0, le=1e6, description="Its part of the readers, against the others' shares.")] = 1
    n: Length | UnsetType = UNSET
    where: Filter | UnsetType = UNSET
    max_age: MaxAge | UnsetType = UNSET
    explore_share: ExploreShare | UnsetType = UNSET
    limits: Limits | UnsetType = UNSET
    related: Related | UnsetType = UNSET
    ranker: Literal[RankerName, "external"] | UnsetType = UNSET

    def changes(self) -> dict[str, Any]:
        fields = {name: getattr(self, name, UNSET) for name in Placement.__struct_fields__}
        return {name: value for name, value in fields.items() if value is not UNSET and value != EXTERNAL}

    def applied_to(self, placement: Placement) -> Placement:
        return replace(placement, **self.changes())


class Plan(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The first variant is the control."""

    placement: Name
    variants: Annotated[tuple[Variant, ...], Meta(min_length=2, max_length=MAX_VARIANTS)]

    def checked(self, placement: Placement) -> Self:
        """Raises `BadEventError` for what its types cannot refuse."""
        for number, variant in enumerate(self.variants):
            if variant.name in [earlier.name for earlier in self.variants[:number]]:
                raise BadEventError(f"Two variants have this name - at `$.variants[{number}].name`")
            try:
                variant.applied_to(placement).checked()
            except BadEventError as error:
                raise BadEventError(str(error).replace("`$.", f"`$.variants[{number}].")) from None
        return self


class Experiment(Plan, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=False, dict=True):
    name: str
    started_at: float
    stopped_at: float | None = None
    adopted: str | None = None

    @cached_property
    def run(self) -> str:
        """It tells this experiment from an earlier one of its name, and makes its split unlike any other's."""
        return xxh32_hexdigest(f"{self.name} {self.started_at:.6f}".encode())

    @cached_property
    def shares(self) -> list[float]:
        return [variant.share / sum(each.share for each in self.variants) for variant in self.variants]

    def variant_of(self, account: str) -> int:
        return bisect_right(self._bounds, xxh3_64_intdigest(account.encode(), int(self.run, 16)) / 2**64)

    @cached_property
    def _bounds(self) -> list[float]:
        return list(accumulate(self.shares[:-1]))
