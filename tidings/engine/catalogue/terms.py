"""An index of the articles' fields, which finds the rows that meet a selector's condition."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from tidings.engine.jit.kernel import Array
from tidings.events import Article
from tidings.selectors import ATTRIBUTE, FIELDS, Between, Condition, Term, Truth, term_of

USUAL_PRIORITY = 3
_DEFAULTS = {"priority": USUAL_PRIORITY, "evergreen": False}


def terms_of(article: Article, field: str) -> tuple[Term, ...]:
    """A field's values, or None alone if it is not set."""
    if field.startswith(ATTRIBUTE):
        value = article.attributes.get(field[len(ATTRIBUTE) :]) if article.attributes else None
    else:
        value = getattr(article, field) or _DEFAULTS.get(field)
    return (value or (None,)) if isinstance(value, tuple) else (term_of(value),)


def type_name(value: object) -> str:
    return (
        "a boolean" if isinstance(value, bool | Truth) else "a number" if isinstance(value, int | float) else "a text"
    )


def changed_fields(before: Article, after: Article) -> Iterator[str]:
    attributes = (ATTRIBUTE + key for key in {*(before.attributes or ()), *(after.attributes or ())})
    return (field for field in (*FIELDS, *attributes) if terms_of(before, field) != terms_of(after, field))


def meets(article: Article | None, condition: Condition) -> bool:
    if article is None:
        return False
    if isinstance(condition, Between):
        return condition.low <= _number_of(article, condition.field) <= condition.high
    return not condition.terms.isdisjoint(terms_of(article, condition.field))


class TermIndex:
    """A field is indexed from when a selector first names it, so that image addresses and the like cost nothing."""

    def __init__(self, articles: Array) -> None:
        self._articles = articles
        self._rows_by_term: dict[str, defaultdict[Term, set[int]]] = {}
        self._numbers: dict[str, Array] = {}
        self._attributes = defaultdict[str, Counter[str]](Counter)  # by key: how many articles have each type there

    def note(self, row: int, before: Article | None, after: Article) -> None:
        for attributes, step in ((before.attributes if before else None, -1), (after.attributes, 1)):
            for key, value in attributes.items() if attributes else ():
                self._attributes[key][type_name(value)] += step
        for field, rows_by_term in self._rows_by_term.items():
            for term in terms_of(before, field) if before else ():
                rows_by_term[term].discard(row)
                if not rows_by_term[term]:
                    del rows_by_term[term]
            for term in terms_of(after, field):
                rows_by_term[term].add(row)
        for field, numbers in self._numbers.items():
            numbers[row] = _number_of(after, field)

    def fields(self) -> list[str]:
        return [*FIELDS, *(ATTRIBUTE + key for key, types in self._attributes.items() if types.total())]

    def has(self, field: str) -> bool:
        return field in FIELDS or bool(self.types(field))

    def types(self, field: str) -> Mapping[str, int]:
        """How many articles have an attribute as a text, a number and a boolean."""
        key = field.removeprefix(ATTRIBUTE)
        return +self._attributes[key] if field not in FIELDS and key in self._attributes else {}

    def texts(self, field: str) -> list[str]:
        return [term for term in self._indexed(field) if isinstance(term, str)] if self.has(field) else []

    def matching(self, condition: Condition) -> Array:
        """A mask of all rows."""
        mask, field = np.zeros(len(self._articles), bool), condition.field
        if not self.has(field):
            return self._articles.astype(bool) if meets(Article(""), condition) else mask
        if isinstance(condition, Between):
            if field not in self._numbers:
                self._numbers[field] = np.array(
                    [_number_of(each, field) if each else np.nan for each in self._articles]
                )
            return (condition.low <= self._numbers[field]) & (self._numbers[field] <= condition.high)
        for rows in filter(None, map(self._indexed(field).get, condition.terms)):
            mask[np.fromiter(rows, np.int32, len(rows))] = True
        return mask

    def _indexed(self, field: str) -> defaultdict[Term, set[int]]:
        if field not in self._rows_by_term:
            rows_by_term = self._rows_by_term[field] = defaultdict(set)
            for row, article in enumerate(self._articles.tolist()):
                for term in terms_of(article, field) if article else ():
                    rows_by_term[term].add(row)
        return self._rows_by_term[field]


def _number_of(article: Article, field: str) -> float:
    term = terms_of(article, field)[0]
    return float(term) if isinstance(term, int | float) else np.nan
