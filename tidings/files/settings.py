"""Which events to take from files, and how to understand tables."""

from typing import Annotated, Literal

from msgspec import Meta

from tidings.settings import Settings


class FileSettings(Settings, frozen=True, kw_only=True):
    subreddits: Annotated[str, Meta(description="From Reddit dumps, only these subreddits, comma-separated.")] = ""
    since: Annotated[str, Meta(description="Only events from this date or time on, such as 2021-09-01.")] = ""
    until: Annotated[str, Meta(description="Only events before this date or time.")] = ""
    limit: Annotated[int, Meta(ge=0, description="Only the earliest so many events; 0 is all.")] = 0
    columns: Annotated[str, Meta(description="Your tables' column names, such as 'title=Heading,at=Seen on'.")] = ""
    kinds: Annotated[str, Meta(description="Your tables' words for kinds, such as 'saved=like,ping=skip'.")] = ""
    rows: Annotated[str, Meta(description="Only these rows of tables, such as 'status=published,user_id!=0'.")] = ""
    id_pattern: Annotated[
        str, Meta(description="A regular expression whose group is the id within tables' article ids.")
    ] = ""
    records: Annotated[str, Meta(description="Where a JSON document has its records, such as data.posts.")] = ""
    quotes: Annotated[
        Literal["auto", "double", "single", "backslash", "none"],
        Meta(description="How CSV and TSV files quote cells; with none, a quote is ordinary text."),
    ] = "auto"
    date_order: Annotated[
        Literal["auto", "day-first", "month-first", "year-first"],
        Meta(description="How to read 01/02/2024 in a table; auto goes by the column's other dates."),
    ] = "auto"
    date_format: Annotated[str, Meta(description="A strptime format for tables' dates, if they need one.")] = ""
    time_zone: Annotated[str, Meta(description="The zone of times that name none, such as Europe/Paris.")] = "UTC"
    encoding: Annotated[str, Meta(description="The text encoding of tables, such as cp1252 or utf-16.")] = "utf-8-sig"
