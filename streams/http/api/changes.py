"""What the desk should know of: who changed what, and which fields of its events do nothing."""

from msgspec import Struct

from streams.http.serving.access import Role
from streams.http.serving.endpoints import endpoint
from streams.http.state.ignored import IgnoredField
from streams.http.state.service import Service
from tidings.state.changes import LoggedChange, list_changes


class Changes(Struct):
    """Newest first."""

    changes: list[LoggedChange]


class IgnoredFields(Struct):
    """Latest first."""

    fields: list[IgnoredField]


@endpoint("GET", "/v1/ignored-fields", Role.EDITOR)
async def ignored_fields(service: Service) -> IgnoredFields:
    """Unknown and ill-formed fields that records were applied without, since about when this server started."""
    await service.current_engine()
    return IgnoredFields(service.ignored.latest_first())


@endpoint("GET", "/v1/changes", Role.EDITOR)
async def changes(service: Service) -> Changes:
    """The latest changes to rules, placements, experiments and the like, with their time and key."""
    service.check_store()
    return Changes(await list_changes(service.control.store))
