"""One reader as the console shows them. The id is in the query, because browsers drop `.` and `..` from a path."""

from typing import Annotated

from msgspec import Meta, Struct

from streams.http.api import readers
from streams.http.serving.access import Caller, Role
from streams.http.serving.endpoints import endpoint
from streams.http.state.service import Service
from tidings.engine import lookups
from tidings.engine.export import ReaderExport
from tidings.engine.kinds import BITS, READ
from tidings.events import Article, Id

SHOWN_READS = 200


class OneReader(Struct, frozen=True, forbid_unknown_fields=True):
    user_id: Annotated[Id, Meta(description="Any of the reader's ids.")]


class PastRead(Struct):
    article_id: str
    at: Annotated[int, Meta(description="Of the reader's latest interaction with it.")]
    article: Annotated[Article | None, Meta(description="Null if the catalogue has only its id.")]


class ReaderView(Struct):
    is_known: Annotated[bool, Meta(description="Whether anything is held about this id.")]
    reads: Annotated[int, Meta(description="Distinct articles read.")]
    recent: Annotated[list[PastRead], Meta(description=f"The last {SHOWN_READS}, latest first.")]
    interests: Annotated[list[readers.Interest], Meta(description="Strongest first.")]
    record: ReaderExport


@endpoint("GET", "/v1/reader", Role.ADMIN)
async def look_up_reader(service: Service, query: OneReader) -> ReaderView:
    """A reader's export, with their interests, and the headlines and times of their reads."""
    record: ReaderExport = await readers.export.function(service, query.user_id)
    tastes: readers.Interests = await readers.interests.function(service, query.user_id)
    reads = (each for each in reversed(record.interactions) if BITS.get(each.kind, 0) & READ)
    times = list({each.article_id: each.at for each in reads if each.article_id}.items())[:SHOWN_READS]
    recent = [PastRead(name, at, lookups.article(service.replica.engine, name)) for name, at in times]
    is_known = bool(record.interactions or record.merged_ids or record.preferences.at or record.context_digests)
    return ReaderView(is_known, tastes.reads, recent, tastes.interests, record)


@endpoint("DELETE", "/v1/reader", Role.ADMIN, 204)
async def erase_reader(service: Service, caller: Caller, query: OneReader) -> None:
    """Erase a reader, as `DELETE /v1/users/{id}` does."""
    await readers.forget.function(service, caller, query.user_id)
