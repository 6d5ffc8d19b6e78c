"""Parquet files, read by DuckDB."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import duckdb

from tidings.errors import TidingsError
from tidings.files.tables.table import SAMPLE_ROWS, Rows, Table

_AS_TEXT = {
    # Sixteen bytes that are not text are a UUID.
    "blob": "coalesce(try(decode({0})), if(octet_length({0}) = 16, hex({0})::UUID::VARCHAR, decode({0})))",
    # From 2**24 on, a float32 has lost digits. The exponent makes the cell's parser say so.
    "float": "if(abs({0}) >= 16777216, printf('%e', {0}), {0}::VARCHAR)",
    "map": "to_json({0})::VARCHAR",
}


def connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def open_table(path: Path) -> Table:
    database = connect()
    name = re.sub(r"[*?\[]", r"[\g<0>]", str(path.resolve()))  # a name, not a glob

    def select(cells: str, limit: str = "") -> Iterator[Any]:
        """The columns' descriptions, then the rows."""
        try:
            with database.cursor() as cursor:
                yield cursor.execute(f"SELECT {cells} FROM (FROM read_parquet(?) {limit})", [name]).description
                while rows := cursor.fetchmany(10_000):
                    yield from rows
        except duckdb.Error as error:
            cause = str(error).partition("\n")[0]
            if isinstance(error, duckdb.ConversionException):
                raise TidingsError(f"{path} has bytes that are not UTF-8 text ({cause}); export them as text") from None
            raise TidingsError(f"{path} is not a whole Parquet file ({cause}); export it again") from None

    described = enumerate(next(select("*", "LIMIT 0")), 1)
    leaves = [leaf for position, (label, kind, *_) in described for leaf in _leaves(label, f"#{position}", kind)]
    cells = [f"to_json({value})::VARCHAR" if is_list else value for _, value, is_list in leaves]

    def rows(wanted: Collection[int]) -> Rows:
        found = select(", ".join(f"coalesce({cell}, '')" if n in wanted else "''" for n, cell in enumerate(cells)))
        next(found)
        return enumerate(found, 1)

    # A column that nobody needs, such as images, must not stop the sample.
    _, *sample = select(", ".join(f"coalesce(try({cell}), '')" for cell in cells), f"LIMIT {SAMPLE_ROWS}")
    return Table(path, [label for label, _, _ in leaves], sample, rows, "row")


def _leaves(label: str, value: str, kind: Any, depth: int = 0) -> Iterator[tuple[str, str, bool]]:
    """The name of each plain part of a column, the SQL that gives it as text, and whether that is a list of texts."""
    if kind.id == "struct":
        for position, (part, part_kind) in enumerate(kind.children, 1):
            yield from _leaves(f"{label}.{part}", f"struct_extract_at({value}, {position})", part_kind, depth)
    elif kind.id in ("list", "array"):
        for name, item, is_list in _leaves(label, f"item{depth}", kind.children[0][1], depth + 1):
            items = f"list_transform({value}, lambda item{depth}: {item})"
            yield name, f"flatten({items})" if is_list else items, True
    else:
        yield label, _AS_TEXT.get(kind.id, "{0}::VARCHAR").format(value), False
