"""What every kind of table is reduced to."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tidings.files.entries import BadFileError

SAMPLE_ROWS = 200

Rows = Iterator[tuple[int, Sequence[str]]]
"""Each row, as wide as the header, after its number."""


@dataclass(frozen=True)
class Table:
    """Every cell is text. A list is a JSON array of texts, and each part of a struct is a column, as in `title.raw`."""

    path: Path
    header: Sequence[str]
    sample: Sequence[Sequence[str]]
    """The first rows."""
    rows: Callable[[Collection[int]], Rows]
    """Takes the positions of the columns that are needed. Other cells may be left empty."""
    unit: str = "line"

    def error(self, number: int, problem: object) -> BadFileError:
        return BadFileError(self.path, number, problem, self.unit)

    def values(self, position: int) -> list[str]:
        """A column's cells in the sample."""
        return [row[position].strip() for row in self.sample]
