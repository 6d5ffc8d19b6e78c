"""A file of readers' ids: one on each line, or a table with a `user_id` column."""

import csv
import re
from pathlib import Path

from tidings.errors import BadEventError, TidingsError
from tidings.events import MAX_ID_LENGTH
from tidings.files.entries import BadFileError
from tidings.files.opening import text_lines
from tidings.files.options import plain_name
from tidings.files.tables import cells
from tidings.files.tables.fields import usual_names
from tidings.files.text import NO_READER

_LINES_ABOVE_HEADER = 30
_DELIMITERS = ",;\t|"
_NAMES = (*usual_names("user_id", "interaction"), "id")
_OTHER_HEADER = re.compile(r"e-?mail|subscriber|member|customer|account|[a-z ]+[ _]id", re.IGNORECASE)
_ONE_COLUMN = "a line has several columns; put a header on top that names one of them user_id"


def read_reader_ids(path: Path, encoding: str) -> tuple[list[str], int]:
    """Each once, in the file's order; and how many rows have no reader."""
    lines = [line.removeprefix("\ufeff") for line in text_lines(path, encoding)]
    start, delimiter, column = _after_header(lines)
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    user_ids, skipped = dict[str, None](), 0
    try:
        for row in filter(lambda row: "".join(row).strip(), rows):
            if column is None and any(map(str.strip, row[1:])):
                raise BadEventError(_ONE_COLUMN)
            if (cell := "".join(row[column or 0 :][:1]).strip()) in NO_READER:
                skipped += 1
            elif column is None or plain_name(cell) not in _NAMES:  # files joined end to end
                user_ids[_checked(cells.identifier(cell))] = None
    except (csv.Error, BadEventError) as error:
        raise BadFileError(path, start + rows.line_num, error) from None
    if not user_ids:
        raise TidingsError(f"{path} has no reader's id; check the export that made it")
    return list(user_ids), skipped


def _after_header(lines: list[str]) -> tuple[int, str, int | None]:
    """The first line of ids, the delimiter, and the column if a header names one. Notes may stand above a header."""
    first = next((number for number, line in enumerate(lines) if line.strip()), len(lines))
    for number, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        delimiter = max(_DELIMITERS, key=line.count)
        names = list(map(plain_name, next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])))
        may_be_header = number == first or len(names) > 1  # in a plain list, a reader may be called "user"
        if found := [name for name in _NAMES if name in names and may_be_header]:
            return number + 1, delimiter, names.index(found[0])
    top = "".join(lines[first : first + 1]).strip()
    return first + bool(_OTHER_HEADER.fullmatch(top.strip('"'))), max(",;\t", key=top.count), None  # an id may have a |


def _checked(user_id: str) -> str:
    if len(user_id) > MAX_ID_LENGTH or "\0" in user_id or "\n" in user_id:
        raise BadEventError(f"{user_id!r:.40} is not an id; check the quotes, or give --encoding, such as utf-16")
    return user_id
