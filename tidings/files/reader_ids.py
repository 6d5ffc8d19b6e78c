"""A file of readers' ids: one on each line, or a table with a `user_id` column."""

import csv
import re
from pathlib import Path

from tidings.errors import BadEventError
from tidings.events import MAX_ID_LENGTH
from tidings.files.entries import BadFileError
from tidings.files.opening import text_lines
from tidings.files.options import plain_name
from tidings.files.tables import cells
from tidings.files.tables.fields import usual_names

_DELIMITER = re.compile(r"[,;\t]")
_ONE_COLUMN = "a line has several columns; put a header on top that names one of them user_id"


def read_reader_ids(path: Path, encoding: str) -> list[str]:
    """Each once, in the file's order."""
    lines = [line.removeprefix("\ufeff") for line in text_lines(path, encoding)]
    first = next((line for line in lines if line.strip()), "")
    rows = csv.reader(lines, delimiter=next(iter(_DELIMITER.findall(first)), ","), skipinitialspace=True, strict=True)
    user_ids, column, is_first = dict[str, None](), None, True
    try:
        for row in filter(lambda row: "".join(row).strip(), rows):
            names = list(map(plain_name, row)) if is_first else []
            is_first = False
            if found := [name for name in (*usual_names("user_id", "interaction"), "id") if name in names]:
                column = names.index(found[0])
            elif column is None and any(map(str.strip, row[1:])):
                raise BadEventError(_ONE_COLUMN)
            elif user_id := cells.identifier("".join(row[column or 0 :][:1]).strip()):
                user_ids[_checked(user_id)] = None
    except (csv.Error, BadEventError) as error:
        raise BadFileError(path, rows.line_num, error) from None
    return list(user_ids)


def _checked(user_id: str) -> str:
    if len(user_id) > MAX_ID_LENGTH or "\0" in user_id or "\n" in user_id:
        raise BadEventError(f"{user_id!r:.40} is not an id; check the quotes, or give --encoding, such as utf-16")
    return user_id
