"""Editorial rules: pin, boost or block articles for a time."""

from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta, Struct

from tidings.events import MAX_LIST_LENGTH, Id, Label, Time, selector_at
from tidings.placements import Name
from tidings.selectors import Selector, Where, one_of

MAX_RULES = 200

Action = Literal["pin", "boost", "block"]
Factor = Annotated[float, Meta(ge=0.001, le=1000, description="A boost multiplies an article's odds by this.")]
Position = Annotated[
    Annotated[int, Meta(ge=1, le=MAX_LIST_LENGTH)] | None,
    Meta(description="A pin's place, from 1. In a shorter list it comes last."),
]
OnlyIn = Annotated[Name | None, Meta(description="The one placement that it is for. By default, it is for all lists.")]


class Rule(Struct, frozen=True, kw_only=True, omit_defaults=True, dict=True):
    """A block beats a pin, and the newest pin leads. Times are the wall clock's."""

    rule_id: Id
    action: Action
    until: Time
    created_at: float = 0
    starts_at: Time | None = None
    article_id: Id | None = None
    section: Label | None = None
    tag: Label | None = None
    where: Where | None = None
    placement: OnlyIn = None
    factor: Factor = 2
    position: Position = None

    def __post_init__(self) -> None:
        if sum(bool(target) for target in (self.article_id, self.section, self.tag, self.where)) != 1:
            raise ValueError("a rule needs exactly one of `article_id`, `section`, `tag` and `where`")
        if self.action == "pin" and not (self.article_id or self.where):
            raise ValueError("a pin needs an `article_id`, or a `where`")

    @cached_property
    def selector(self) -> Selector:
        shorthands = {"article_id": self.article_id, "section": self.section, "tags": self.tag}
        named = (one_of(field, [value]) for field, value in shorthands.items() if value)
        return next(named, None) or selector_at(self.where, "where")

    def is_in_force(self, wall: float) -> bool:
        return (self.starts_at or 0) <= wall < self.until
