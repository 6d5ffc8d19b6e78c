"""Advice for a table whose header lacks the columns that are needed."""

import re

from tidings.errors import TidingsError
from tidings.files.options import extended, words_of
from tidings.files.settings import FileSettings
from tidings.files.tables.columns import ColumnChoices
from tidings.files.tables.table import Table

# Words that suggest a field, the likeliest first. They only ever appear in advice.
_HINTS = {
    "title": "title headline heading",
    "body": "content body text",
    "user_id": "user visitor reader member subscriber customer anonymous userid uid client",
    "article_id": "article item news story post content url path location page",
}


def no_columns(table: Table, choices: ColumnChoices, settings: FileSettings) -> TidingsError:
    if any(re.match(r"[NU]\d{3,}(?:-[01])?(?: |$)", name) for name in table.header):
        return TidingsError(f"{table.path} looks like a file of MIND that was edited; give it as it was downloaded")
    found = choices.columns(table.header, "interaction")
    likely = {name: column for name in _HINTS if name not in found and (column := likely_column(table, name))}
    is_log = all(name in found or name in likely for name in ("user_id", "article_id"))
    advice: list[tuple[str, str]]
    if "title" in likely and not (is_log and "user_id" in likely):
        advice = [(name, likely[name]) for name in ("title", "body") if name in likely]
    elif is_log or "user_id" in found or "user_id" in likely:
        advice = [(name, likely.get(name, "COLUMN")) for name in ("user_id", "article_id") if name not in found]
    else:
        advice = [("title", "COLUMN")]
    nested = "".join(f"the {name} column is nested; " for name, column in advice[:1] if "." in column)
    return TidingsError(
        f"{table.path} has no header with a title column, or with user_id and article_id "
        f"(it starts {','.join(table.header)!r:.200}); {nested}"
        f"name your columns as in {extended(settings, 'columns', advice)}"
    )


def likely_column(table: Table, field: str) -> str | None:
    for hint in _HINTS[field].split():
        names = [name for name in table.header if hint in words_of(name) and len(name) < 60]
        if field == "article_id":
            names = [name for name in names if "title" not in words_of(name)]
        if names:
            return min(names, key=lambda name: ({"id", "ids"}.isdisjoint(words_of(name)), len(words_of(name))))
    return None
