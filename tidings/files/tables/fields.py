"""The fields that a column can become. A further field of an event needs one line in `FIELDS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from tidings.files.tables import cells
from tidings.files.text import MISSING, NO_READER, NO_TEXT

Sort = Literal["article", "interaction"]


@dataclass(frozen=True)
class Field:
    of: Sort | Literal["both"]
    parse: Callable[[str], object] | Literal["time", "expiry", "kind"]
    """A function of the cell's text, or the name of a parser that depends on the settings."""
    names: str = ""
    """Its usual column names besides its own, the likeliest first."""
    missing: frozenset[str] = MISSING
    gather: Callable[[list[Any]], object] | None = None
    """Makes one value of a list's parsed items. Without it, a list is unnested into rows."""
    parse_item: Callable[[str], object] | None = None
    """For the items of a list, if not `parse`."""
    keyed: bool = False
    """An object, whose keys are mapped one by one: `--columns FIELD.KEY=COLUMN`."""


_PUBLISHED = "published publish_date published_date publication_date pub_date published_time publish_time"

FIELDS = {
    "user_id": Field("interaction", cells.identifier, "reader_id visitor_id user reader visitor", NO_READER),
    "article_id": Field("both", cells.identifier, "item_id news_id post_id content_id story_id"),
    "kind": Field("interaction", "kind", "event_type interaction_type event action type"),
    "at": Field("interaction", "time", "event_time clicked_at click_time"),
    "request_id": Field("interaction", cells.identifier),
    "clicked": Field("interaction", cells.truth, "is_clicked"),
    "shown_ids": Field("interaction", cells.identifier, gather=list),
    "context": Field("interaction", cells.label, keyed=True),
    "dwell_seconds": Field("interaction", cells.number),
    "title": Field("article", cells.label, "headline", NO_TEXT),
    "published_at": Field("article", "time", _PUBLISHED),
    "body": Field("article", cells.prose, "text content abstract summary description", NO_TEXT, gather="\n".join),
    "section": Field("article", cells.label, "category", gather=lambda sections: sections[0]),
    "url": Field("article", cells.one_line, "link"),
    "tags": Field("article", cells.tags, "keywords", gather=list, parse_item=cells.label),
    "expires_at": Field("article", "expiry", "expires"),
    "withdrawn": Field("article", cells.truth),
    "priority": Field("article", cells.whole_number),
    "attributes": Field("article", cells.attribute, gather=list, parse_item=cells.label, keyed=True),
    "refreshed_at": Field("article", "time"),
    "evergreen": Field("article", cells.truth),
}

TIME_FIELD: dict[Sort, str] = {"article": "published_at", "interaction": "at"}
ANY_TIME = "timestamp datetime created_at created date time ts"

# Names whose meaning depends on the sort of table. They come after a field's usual names.
_NAMES_BY_SORT = {
    ("article", "article_id"): "id",
    ("article", "published_at"): ANY_TIME,
    ("interaction", "article_id"): "article item",
    ("interaction", "at"): ANY_TIME,
}


def field_of(name: str) -> Field | None:
    """What `title` or, for a keyed field, `FIELD.KEY` stands for."""
    stem, _, key = name.partition(".")
    field = FIELDS.get(stem)
    return field if field and field.keyed == bool(key) else None


def usual_names(name: str, sort: Sort) -> list[str]:
    """In the form of `plain_name`."""
    names = f"{name} {FIELDS[name].names} {_NAMES_BY_SORT.get((sort, name), '')}" if name in FIELDS else ""
    return names.replace("_", "").split()
