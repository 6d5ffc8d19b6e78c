"""What a doubt about a table goes by, and what it says."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from tidings.files.options import plain_name
from tidings.files.tables import cells
from tidings.files.tables.columns import IGNORE
from tidings.files.tables.table import Table
from tidings.files.text import MISSING

_FIRST_VALUES = 20


class Doubt(NamedTuple):
    cause: str
    option: Literal["columns", "rows"]
    remedy: Sequence[tuple[str, str]]
    """The pairs to add to that option if the doubt is right."""
    dismissal: Sequence[tuple[str, str]]
    """The pairs to add to `--columns` if it is wrong."""


@dataclass(frozen=True)
class Column:
    position: int
    name: str
    plain: str
    values: dict[str, None]
    """Its first different values, in order."""

    @classmethod
    def of(cls, table: Table, position: int) -> Self:
        texts = table.values(position)
        if texts and texts[0].startswith("["):
            texts = cells.items(texts[0]) or texts
        values = [text for text in dict.fromkeys(texts) if text not in MISSING][:_FIRST_VALUES]
        return cls(position, table.header[position], plain_name(table.header[position]), dict.fromkeys(values))

    @property
    def flags(self) -> list[bool | None]:
        return [cells.TRUTH.get(value.lower()) for value in self.values]

    def holds(self, pattern: re.Pattern[str]) -> bool:
        return all(map(pattern.fullmatch, self.values))

    def looks_like(self, meaning: str, field: str, source: str = "") -> Doubt:
        cause = f"the unused column {self.name!r} ({next(iter(self.values))!r:.40}) looks like {meaning}"
        return Doubt(cause, "columns", [(field, source or self.name)], [(IGNORE, self.name)])
