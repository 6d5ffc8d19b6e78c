"""Selectors say which articles: in filters, rules, quotas, follows and mutes.

    {"section": ["sport", "culture"], "attributes.premium": false, "not": {"tags": "betting"}}

That is a `Where`, as users write it. `parse` turns it into a `Selector`, a tree that can be hashed.
"""

import math
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Any

from msgspec import Struct

from tidings.times import unix_seconds

Where = dict[str, Any]

ATTRIBUTE = "attributes."
TEXT_FIELDS = ("article_id", "section", "tags", "url")
TIME_FIELDS = ("published_at", "refreshed_at", "expires_at")
FIELDS = (*TEXT_FIELDS, *TIME_FIELDS, "priority", "evergreen")
MAX_DEPTH, MAX_CONDITIONS, MAX_VALUES, MAX_TEXT_LENGTH = 8, 100, 1000, 4096
_BOUNDS = ("gte", "gt", "lte", "lt")


class Truth(Enum):
    """Python's own True would be found in a set that holds the number 1."""

    FALSE = False
    TRUE = True


Term = str | float | Truth | None  # None stands for a field that is not set


class _Node(Struct, frozen=True, cache_hash=True):
    pass


class OneOf(_Node, frozen=True):
    field: str
    terms: frozenset[Term]


class Between(_Node, frozen=True):
    """Both ends are included."""

    field: str
    low: float
    high: float


class Not(_Node, frozen=True):
    part: "Selector"


class AllOf(_Node, frozen=True):
    parts: tuple["Selector", ...]


class AnyOf(_Node, frozen=True):
    parts: tuple["Selector", ...]


Condition = OneOf | Between
Selector = Condition | Not | AllOf | AnyOf
ANY_ARTICLE = AllOf(())


def parse(where: object) -> Selector:
    """Raises `ValueError` with the cause."""
    found = list(conditions_in(selector := _parse(where, MAX_DEPTH)))
    if len(found) > MAX_CONDITIONS or sum(len(each.terms) for each in found if type(each) is OneOf) > MAX_VALUES:
        raise ValueError(f"a selector has at most {MAX_CONDITIONS} conditions and {MAX_VALUES:,} values")
    return selector


def one_of(field: str, terms: Iterable[Term]) -> OneOf:
    return OneOf(field, frozenset(terms))


def all_of(*selectors: Selector) -> Selector:
    parts = tuple(each for each in selectors if each != ANY_ARTICLE)
    return parts[0] if len(parts) == 1 else AllOf(parts)


def conditions_in(selector: Selector, with_negated: bool = True) -> Iterator[Condition]:
    if isinstance(selector, Condition):
        yield selector
    elif not isinstance(selector, Not):
        for part in selector.parts:
            yield from conditions_in(part, with_negated)
    elif with_negated:
        yield from conditions_in(selector.part)


def fields_in(*selectors: Selector) -> list[str]:
    return list(dict.fromkeys(each.field for selector in selectors for each in conditions_in(selector)))


def term_of(value: str | float | bool | None) -> Term:
    return Truth(value) if isinstance(value, bool) else value


def check_field(field: str) -> None:
    if field not in FIELDS and not (field.startswith(ATTRIBUTE) and len(ATTRIBUTE) < len(field) <= MAX_TEXT_LENGTH):
        raise ValueError(
            f"no article has the field `{field:.80}`; there are {', '.join(FIELDS)}, "
            f"and the site's own, as in `{ATTRIBUTE}{field.rpartition('.')[2] or 'premium':.80}`"
        )


def _parse(where: object, depth: int) -> Selector:
    if not isinstance(where, dict):
        raise ValueError(f'a selector is an object, such as {{"section": "sport"}}, and not {where!r:.60}')
    if not depth or len(where) > MAX_CONDITIONS:
        raise ValueError(f"a selector is at most {MAX_DEPTH} levels deep, and has at most {MAX_CONDITIONS} conditions")
    parts: list[Selector] = []
    for key, value in where.items():
        if key == "not":
            parts.append(Not(_parse_part(value, depth)))
        elif key == "any":
            if not isinstance(value, list | tuple) or len(value) > MAX_CONDITIONS:
                raise ValueError(f"`any` takes an array of up to {MAX_CONDITIONS} selectors")
            parts.append(AnyOf(tuple(_parse_part(each, depth) for each in value)))
        else:
            check_field(str(key))
            parts.append(_between(key, value) if isinstance(value, dict) else _one_of(key, value))
    return all_of(*parts)


def _parse_part(where: object, depth: int) -> Selector:
    """Each part has a condition, so that the limit on conditions bounds the whole tree."""
    if next(conditions_in(part := _parse(where, depth - 1)), None) is None:
        raise ValueError("a selector inside `not` or `any` needs a condition")
    return part


def _one_of(field: str, values: object) -> OneOf:
    listed = values if isinstance(values, list | tuple) else [values]
    if len(listed) > MAX_VALUES:
        raise ValueError(f"`{field:.80}` has more than {MAX_VALUES:,} values")
    return one_of(field, (_term(field, value) for value in listed))


def _between(field: str, bounds: dict[str, object]) -> Between:
    if not bounds or bounds.keys() - _BOUNDS or field in (*TEXT_FIELDS, "evergreen"):
        raise ValueError(f"`{field:.80}` takes a value or an array or, if it is a number, an object of {_BOUNDS}")
    ends = {}
    for name, value in bounds.items():
        if not isinstance(end := _term(field, value), int | float):
            raise ValueError(f"`{field:.80}` needs a number as `{name}`, and not {value!r:.60}")
        ends[name] = float(end)
    low = max(ends.get("gte", -math.inf), math.nextafter(ends.get("gt", -math.inf), math.inf))
    return Between(field, low, min(ends.get("lte", math.inf), math.nextafter(ends.get("lt", math.inf), -math.inf)))


def _term(field: str, value: object) -> Term:
    if value is None:
        return None
    if isinstance(value, int | float) and not abs(value) < 2**63:  # it is stored as given, in 64 bits
        raise ValueError(f"`{field:.80}` cannot be so large a number")
    if field in TIME_FIELDS:
        return unix_seconds(value)
    if field == "article_id" and type(value) is int:
        return str(value)
    kinds = {"priority": (int, float), "evergreen": (bool,)}.get(field, (str,) if field in FIELDS else None)
    is_text = isinstance(value, str) and len(value) <= MAX_TEXT_LENGTH
    if (is_text or isinstance(value, int | float)) and (not kinds or type(value) in kinds):
        return term_of(value)  # type: ignore[arg-type]
    raise ValueError(f"`{field:.80}` cannot be {value!r:.60}")
