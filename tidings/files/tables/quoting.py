"""The ways in which delimited files quote their cells, as `--quotes` names them."""

import csv
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from _csv import Reader

_SAMPLE_CHARACTERS = 200_000
_STYLES: dict[str, dict[str, Any]] = {
    "double": {},
    "single": {"quotechar": "'"},
    "backslash": {"escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE},
}


def reader(lines: Iterable[str], delimiter: str, style: str) -> "Reader":
    if style == "backslash":  # `csv` would also swallow the backslashes of \N and C:\news
        lone = re.compile(rf'(\\["\\\n{delimiter}])|\\')
        lines = (lone.sub(lambda found: found[1] or "\\\\", line) for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True, **_STYLES[style])


def sample(lines: Iterable[str]) -> list[str]:
    """The next lines, ending outside quotes if possible."""
    taken, size, quotes = [], 0, 0
    for line in lines:
        taken.append(line)
        size += len(line)
        quotes += line.count('"')
        if size > _SAMPLE_CHARACTERS * (1 + quotes % 2 * 10):
            break
    return taken


def style_of(lines: list[str], delimiter: str) -> str:
    """Standard CSV if the lines are that, and otherwise what DuckDB finds them to be."""
    try:
        list(reader(lines, delimiter, "double"))
    except csv.Error:
        return _sniffed("".join(lines), delimiter)
    return "double"


def _sniffed(text: str, delimiter: str) -> str:
    import duckdb  # slow to import, and seldom needed

    from tidings.files.tables.parquet import connect

    with tempfile.TemporaryDirectory() as folder, connect() as database:
        (file := Path(folder, "sample.csv")).write_text(text, "utf-8")
        query = "SELECT Quote, Escape FROM sniff_csv(?, delim = ?, skip = 0, all_varchar = true)"
        try:
            [(quote, escape)] = database.execute(query, [str(file), delimiter]).fetchall()
        except duckdb.InvalidInputException:
            return "double"  # reading it will name the line that is wrong
    if quote != '"' and delimiter == "\t":
        return "none"
    return "backslash" if escape == "\\" else "double"
