"""Placements. They go through the control topic, so workers know them too and a restart keeps them."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from streams.http.serving.access import Caller, Role
from streams.http.serving.endpoints import endpoint
from streams.http.serving.problems import ProblemError
from streams.http.state.service import Service
from tidings.engine.query import EVERYTHING
from tidings.engine.reach import reach_of_query
from tidings.errors import BadEventError
from tidings.placements import MAX_PLACEMENTS, MAX_STREAMED, Placement, checked_name
from tidings.state.placements import PLACEMENTS

_UNKNOWN = {404: "No placement has this name."}
_FULL = {409: f"There are {MAX_PLACEMENTS} placements, or {MAX_STREAMED} streamed; or it does not fit its experiment."}


class PlacementState(Placement, frozen=True, kw_only=True, omit_defaults=False):
    """A placement. It can be sent back as it is, since a `PUT` passes over `name`, `matches` and `warning`."""

    name: str = ""
    matches: Annotated[int, Meta(description="The articles that its lists can hold now.")] = 0
    warning: Annotated[str | None, Meta(description="Why it may not do what was meant.")] = None


class Placements(Struct):
    """By name."""

    placements: list[PlacementState]


@endpoint("GET", "/v1/placements", Role.EDITOR)
async def list_placements(service: Service) -> Placements:
    """Every placement."""
    placements = (await service.current_engine()).placements
    return Placements([_state(service, name, placements[name]) for name in sorted(placements)])


@endpoint("GET", "/v1/placements/{name}", Role.EDITOR, errors=_UNKNOWN)
async def get_placement(service: Service, name: str) -> PlacementState:
    """One placement."""
    return _state(service, name, await known_placement(service, name))


@endpoint("PUT", "/v1/placements/{name}", Role.EDITOR, errors=_FULL)
async def set_placement(service: Service, caller: Caller, name: str, body: PlacementState) -> PlacementState:
    """Make a placement, or replace it whole. It is in force when this answers."""
    checked_name(name)
    placement = Placement(**{each: getattr(body, each) for each in Placement.__struct_fields__}).checked()
    service.check_store()
    if experiment := service.replica.engine.experiments.get(name):
        try:
            experiment.checked(placement)
        except BadEventError as error:
            raise ProblemError(409, f"it does not fit the experiment {experiment.name}, which runs: {error}") from None
    async with service.control_lock:
        after = await PLACEMENTS.all(service.control.store) | {name: placement}
        if len(after) > MAX_PLACEMENTS or sum(each.stream for each in after.values()) > MAX_STREAMED:
            raise ProblemError(409, f"there can be {MAX_PLACEMENTS} placements, and {MAX_STREAMED} of them streamed")
        await service.change(
            caller, f"Set the placement {name}", await service.control.placement_records(name, placement)
        )
    state = _state(service, name, placement)
    mixed = experiment and f"the experiment {experiment.name} now mixes figures from before and after this change"
    return replace(state, warning=state.warning or mixed or None)


@endpoint("DELETE", "/v1/placements/{name}", Role.EDITOR, 204, _UNKNOWN | {409: "An experiment runs on it."})
async def delete_placement(service: Service, caller: Caller, name: str) -> None:
    """Delete a placement. Requests that name it then get a 404."""
    await known_placement(service, name)
    if experiment := service.replica.engine.experiments.get(name):
        raise ProblemError(409, f"the experiment {experiment.name} runs on this placement; stop it first")
    await service.change(caller, f"Deleted the placement {name}", await service.control.placement_records(name, None))


async def known_placement(service: Service, name: str) -> Placement:
    if (placement := (await service.current_engine()).placements.get(name)) is None:
        raise ProblemError(404, "name: no placement has this name", "name")
    return placement


def _state(service: Service, name: str, placement: Placement) -> PlacementState:
    reach = reach_of_query(service.replica.engine, EVERYTHING.placed(name, placement), service.replica.now())
    return PlacementState(**asdict(placement), name=name, matches=reach.matches, warning=reach.warning)
