"""Who changed what."""

from msgspec import Struct

from streams.http.serving.access import Role
from streams.http.serving.endpoints import endpoint
from streams.http.state.service import Service
from tidings.state.changes import LoggedChange, list_changes


class Changes(Struct):
    """Newest first."""

    changes: list[LoggedChange]


@endpoint("GET", "/v1/changes", Role.EDITOR)
async def changes(service: Service) -> Changes:
    """The latest changes to rules, placements, experiments and the like, with their time and key."""
    service.check_store()
    return Changes(await list_changes(service.control.store))
