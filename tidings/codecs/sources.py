"""The settings of a source: a topic that is someone else's, and that Tidings reads beside its own."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Fields = dict[str, str | dict[str, str]]
"""By an event's field, a JMESPath expression. `attributes` and `context` may have one for each of their names."""


class Source(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    topic: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
    preset: Literal["segment", "snowplow"] | None = None
    format: Literal["json", "avro", "snowplow"] | None = None
    skip: str = ""
    fields: Fields = {}
    kinds: dict[str, str] = {}
    deleted_id: str = "_key"


class Sources(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    articles: Source | None = None
    interactions: Source | None = None
