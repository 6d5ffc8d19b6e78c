"""A table's header and rows, as text."""

import csv
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from tidings.errors import BadEventError, TidingsError
from tidings.files.entries import BadFileError
from tidings.files.opening import MAX_LINE_LENGTH, text_lines
from tidings.files.settings import FileSettings
from tidings.files.tables.columns import Columns, match_columns

Rows = Iterator[tuple[int, Sequence[str]]]
"""Each row after the number of its line."""

_LINES_ABOVE_HEADER = 30
_SAMPLE_CHARACTERS = 200_000
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    columns: Columns
    rows: Callable[[], Rows]


def open_table(path: Path, settings: FileSettings) -> Table:
    return _parquet(path, settings) if path.suffix.lower() == ".parquet" else _delimited(path, settings)


def _delimited(path: Path, settings: FileSettings) -> Table:
    above, delimiter, header, columns = _find_header(path, settings)
    dialect = _quoting(islice(text_lines(path, settings.encoding), above, None), delimiter)
    csv.field_size_limit(MAX_LINE_LENGTH)

    def rows() -> Rows:
        lines = islice(text_lines(path, settings.encoding), above + 1, None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True, **dialect)
        number = above + 2
        try:
            for row in reader:
                yield number, row
                number = above + 2 + reader.line_num
        except csv.Error as error:
            raise BadFileError(path, number, f'{error}; close each quoted cell, and write " inside it as ""') from None

    return Table(header, columns, rows)


def _find_header(path: Path, settings: FileSettings) -> tuple[int, str, list[str], Columns]:
    """The first line that names the columns we need. Spreadsheets often have a title and notes above it."""
    lines = [line[:_SAMPLE_CHARACTERS] for line in islice(text_lines(path, settings.encoding), _LINES_ABOVE_HEADER)]
    for above, line in enumerate(lines):
        delimiter = max(_DELIMITERS, key=re.sub(r'"[^"]*"', "", line).count)
        header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        try:
            if columns := match_columns(header, settings.columns):
                return above, delimiter, header, columns
        except BadEventError as error:
            raise BadFileError(path, above + 1, error) from None
    raise _no_columns(path, next((line.strip() for line in lines if line.strip()), ""))


def _quoting(lines: Iterator[str], delimiter: str) -> dict[str, Any]:
    """Arguments for `csv.reader`, which, unlike DuckDB's reader, knows the line that each row is on."""
    sample = ""
    for line in lines:
        sample += line
        if (len(sample) > _SAMPLE_CHARACTERS and sample.count('"') % 2 == 0) or len(sample) > 2 * _SAMPLE_CHARACTERS:
            break
    if '"' not in sample:
        return {}
    with tempfile.TemporaryDirectory() as folder, _connect() as database:
        (file := Path(folder, "sample.csv")).write_text(sample, "utf-8")
        query = "SELECT Quote, Escape FROM sniff_csv(?, delim = ?, skip = 0, all_varchar = true)"
        try:
            [(quote, escape)] = database.execute(query, [str(file), delimiter]).fetchall()
        except duckdb.InvalidInputException:
            return {}  # reading it will name the line that is wrong
    if quote != '"' and delimiter == "\t":
        return {"quoting": csv.QUOTE_NONE}
    return {"escapechar": escape} if escape == "\\" else {}


def _parquet(path: Path, settings: FileSettings) -> Table:
    def select(query: str) -> Iterator[tuple[str, ...]]:
        try:
            with _connect() as database:
                database.execute(query, [re.sub(r"[*?\[]", r"[\g<0>]", str(path.resolve()))])  # a name, not a glob
                while rows := database.fetchmany(10_000):
                    yield from rows
        except duckdb.Error as error:
            cause = str(error).partition("\n")[0]
            raise TidingsError(f"{path} is not a whole Parquet file ({cause}); export it again") from None

    header = [name for name, *_ in select("DESCRIBE FROM read_parquet(?)")]
    if not (columns := match_columns(header, settings.columns)):
        raise _no_columns(path, ",".join(header))
    cells = ", ".join(
        f"coalesce(#{position + 1}::VARCHAR, '')" if position in columns.values() else "''"
        for position in range(len(header))
    )
    return Table(header, columns, lambda: enumerate(select(f"SELECT {cells} FROM read_parquet(?)"), 1))


def _connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def _no_columns(path: Path, first_line: str) -> TidingsError:
    return TidingsError(
        f"{path} has no header with a title column, or with user_id and article_id (it starts {first_line!r:.120}); "
        "name your columns as in --columns 'title=Heading,user_id=Member'"
    )
