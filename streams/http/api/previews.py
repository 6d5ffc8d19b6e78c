"""A placement's list before it is saved, for a reader who does not exist."""

from dataclasses import replace
from typing import Annotated

from msgspec import Meta, Struct

from streams.http.api.options import OnPageOf, Read, text_of
from streams.http.serving.access import Role
from streams.http.serving.endpoints import endpoint
from streams.http.state.service import Service
from tidings.engine import lookups, newsdesk
from tidings.engine.lookups import ListItem
from tidings.engine.query import Query
from tidings.engine.reach import reach_of_query
from tidings.events import Label
from tidings.placements import Name, Placement


class Draft(Struct, kw_only=True, forbid_unknown_fields=True):
    """With neither `read` nor `interest`, the reader is a new visitor."""

    placement: Annotated[Placement, Meta(description="As a `PUT` would set it.")]
    name: Annotated[Name | None, Meta(description="The placement whose own rules apply too.")] = None
    read: Read = ()
    interest: Annotated[Label | None, Meta(description="A section, of which the reader has read a few stories.")] = None
    article_id: OnPageOf = None


class Preview(Struct):
    """It has no `request_id`, so it can count in no result."""

    items: list[ListItem]
    length: Annotated[int, Meta(description="Of a full list.")]
    matches: Annotated[int, Meta(description="The articles that its lists can hold now.")]
    warning: Annotated[str | None, Meta(description="Why it may not do what was meant.")]


@endpoint("POST", "/v1/preview", Role.EDITOR)
async def preview(service: Service, body: Draft) -> Preview:
    """A draft placement's list for an invented reader, with details and reasons. Nothing is stored."""
    asked = Query(explain=True, article_id=text_of(body.article_id) or None)
    query = replace(asked.placed("", body.placement.checked()), placement=body.name)
    async with service.batcher.heavy_turn():
        engine, now = await service.current_engine(), service.replica.now()
        read = [*(newsdesk.invented_reads(engine, body.interest, now) if body.interest else ()), *map(str, body.read)]
        items = lookups.detailed(engine, newsdesk.invented_list(engine, query, now, read))
        return Preview(items, query.n or engine.settings.list_length, *reach_of_query(engine, query, now))
