"""Editorial rules: pin, boost or block articles until a given time."""

from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from tidings.events import Id, Label, Time

MAX_RULES = 200


class Rule(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Names one article, section or tag. A block beats a pin, and the newest pin leads. Times are the wall clock's."""

    rule_id: Id
    action: Literal["pin", "boost", "block"]
    until: Time
    created_at: float = 0
    article_id: Id | None = None
    section: Label | None = None
    tag: Label | None = None
    factor: Annotated[float, Meta(ge=0.001, le=1000, description="A boost multiplies an article's odds by this.")] = 2

    def __post_init__(self) -> None:
        if sum(bool(target) for target in (self.article_id, self.section, self.tag)) != 1:
            raise ValueError("a rule needs exactly one of `article_id`, `section` and `tag`")
        if self.action == "pin" and not self.article_id:
            raise ValueError("a pin needs an `article_id`")


class RuleTargets(NamedTuple):
    """An article matches if it has any of these."""

    ids: set[str]
    sections: set[str]
    tags: set[str]


def targets_of(rules: Iterable[Rule]) -> RuleTargets:
    targets = RuleTargets(set(), set(), set())
    for rule in rules:
        for names, name in zip(targets, (rule.article_id, rule.section, rule.tag), strict=True):
            if name:
                names.add(name)
    return targets
