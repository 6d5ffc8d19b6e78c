"""The rows that each selector matches, as a bit for each row. They are kept, and mended as articles are edited."""

import functools
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.terms import meets
from tidings.engine.jit.kernel import Array, inline
from tidings.selectors import AllOf, AnyOf, Condition, Not, OneOf, Selector

_KEPT_BYTES = 64_000_000
_BYTES_PER_TERM = 200
_MOST_MENDED = 200  # past so many edited rows, the index is quicker


@dataclass(slots=True)
class Matched:
    bits: Array
    revision: int  # of the catalogue
    touched_in: int  # the last revision that edited a row that is or was in it
    size: int

    def has(self, rows: Array) -> Array:
        found: Array = (self.bits[rows >> 3] >> (rows & 7) & 1).astype(bool)
        return found


@inline
def has_bit(bits: Array, row: int) -> bool:
    return bool(bits[row >> 3] >> (row & 7) & 1)


def without(bits: Array, rows: Array) -> Array:
    bits, rows = bits.copy(), rows[rows != MISSING]
    np.bitwise_and.at(bits, rows >> 3, ~(1 << (rows & 7)).astype(np.uint8))
    return bits


class Selections:
    """A row that holds no article may have either bit."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._kept = LRUCache[Selector, Matched](_KEPT_BYTES, lambda selection: selection.size)

    def of(self, selector: Selector) -> Matched:
        catalogue, old = self.catalogue, self._kept.get(selector)
        if old and old.revision == catalogue.revision:
            return old
        edited = catalogue.edited_since(old.revision) if old else None
        if old and edited is not None and len(edited) <= _MOST_MENDED and isinstance(selector, Condition):
            bits = self._mended(old.bits, selector, edited)
        else:
            bits = self._matching(selector)
        size = len(bits) + _BYTES_PER_TERM * (5 + len(selector.terms) if isinstance(selector, OneOf) else 5)
        new = self._kept[selector] = Matched(bits, catalogue.revision, catalogue.revision, size)
        if old and edited is not None and not (old.has(edited) | new.has(edited)).any():
            new.touched_in = old.touched_in
        return new

    def rows(self, selector: Selector) -> Array:
        mask = np.unpackbits(self.of(selector).bits, count=self.catalogue.size, bitorder="little")
        return np.flatnonzero(mask.view(bool)).astype(np.int32)

    def _matching(self, selector: Selector) -> Array:
        capacity = len(self.catalogue.articles)
        if isinstance(selector, Not):
            return ~self.of(selector.part).bits
        if isinstance(selector, AllOf | AnyOf):
            combine, start = (np.bitwise_and, 255) if isinstance(selector, AllOf) else (np.bitwise_or, 0)
            parts = (self.of(part).bits for part in selector.parts)
            return functools.reduce(combine, parts, np.full(-(-capacity // 8), start, np.uint8))
        if isinstance(selector, OneOf) and selector.field == "article_id":
            rows, mask = (
                self.catalogue.rows_of(term for term in selector.terms if isinstance(term, str)),
                np.zeros(capacity, bool),
            )
            mask[rows[rows != MISSING]] = True
        else:
            mask = self.catalogue.terms.matching(selector)
        return np.packbits(mask, bitorder="little")

    def _mended(self, bits: Array, condition: Condition, edited: Array) -> Array:
        bits = bits.copy()
        for row in edited.tolist():
            others = int(bits[row >> 3]) & ~(1 << (row & 7))
            bits[row >> 3] = others | meets(self.catalogue.articles[row], condition) << (row & 7)
        return bits
