"""Matches a table's column names to the fields of events."""

import re
from collections.abc import Sequence

from tidings.errors import BadEventError, TidingsError
from tidings.files.entries import ReadContext

Columns = dict[str, int]
"""Each field's position in a row."""

# A field's usual names, the likeliest first.
_ARTICLE_ID = "article_id item_id news_id post_id content_id story_id"
_PUBLISHED = "published_at published publish_date published_date publication_date pub_date published_time publish_time"
_ANY_TIME = "timestamp datetime created_at created date time ts"
_ARTICLE = {
    "title": "title headline",
    "body": "body text content abstract summary description",
    "section": "section category",
    "url": "url link",
    "tags": "tags keywords",
    "expires_at": "expires_at expires",
    "withdrawn": "withdrawn",
}
_ARTICLE_TABLE = _ARTICLE | {"article_id": f"{_ARTICLE_ID} id", "published_at": f"{_PUBLISHED} {_ANY_TIME}"}
_INTERACTION_TABLE = _ARTICLE | {
    "user_id": "user_id reader_id visitor_id user reader visitor",
    "article_id": f"{_ARTICLE_ID} article item",
    "kind": "kind event_type interaction_type event action type",
    "at": f"at event_time clicked_at click_time {_ANY_TIME}",
    "request_id": "request_id",
    "published_at": _PUBLISHED,
}


def plain_name(name: str) -> str:
    """The same for `Article ID`, `articleId` and `article_id`."""
    return re.sub(r"[\W_]+", "", name).casefold()


def pairs(flag: str, setting: str) -> list[tuple[str, str]]:
    """The two sides of each `a=b` in a comma-separated setting."""
    parts = [part.partition("=") for part in setting.split(",") if part.strip()]
    if not all(left.strip() and right.strip() for left, _, right in parts):
        raise TidingsError(f"{flag} takes pairs like a=b,c=d, not {setting!r}")
    return [(left.strip(), right.strip()) for left, _, right in parts]


def match_columns(header: Sequence[str], mapping: str) -> Columns | None:
    """The columns of an interaction table or of an article table, or None if this is the header of neither."""
    names = [plain_name(name) for name in header]
    chosen = [(field, plain_name(name)) for field, name in _mapping(mapping)]
    taken = {name for _, name in chosen}
    for usual_names, needed in ((_INTERACTION_TABLE, {"user_id", "article_id"}), (_ARTICLE_TABLE, {"title"})):
        columns: Columns = {}
        for field, usual in usual_names.items():
            candidates = [name for chosen_field, name in chosen if chosen_field == field]
            candidates += [name for name in usual.replace("_", "").split() if name not in taken]
            if found := next((name for name in candidates if name in names), None):
                columns[field] = names.index(found)
        if needed <= columns.keys():
            if twice := [header[position] for position in columns.values() if names.count(names[position]) > 1]:
                raise BadEventError(f"two columns are named {twice[0]!r}; rename one")
            return columns
    return None


def check_mapping_used(context: ReadContext) -> None:
    """A mistyped name would otherwise silently leave a field empty."""
    for field, name in _mapping(context.settings.columns):
        if context.column_names and plain_name(name) not in context.column_names:
            raise TidingsError(f"no table has the column {name!r} that --columns gives for {field}; check its spelling")


def _mapping(setting: str) -> list[tuple[str, str]]:
    mapping = pairs("--columns", setting)
    if unknown := [field for field, _ in mapping if field not in _INTERACTION_TABLE]:
        raise TidingsError(
            f"--columns takes FIELD=COLUMN, and {unknown[0]!r} is none of {', '.join(_INTERACTION_TABLE)}"
        )
    return mapping
