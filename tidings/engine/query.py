"""What one request may ask of a list."""

from collections.abc import Sequence
from dataclasses import dataclass

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.jit.kernel import Array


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
