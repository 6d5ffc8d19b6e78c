"""What frames every page of the console: whose key it is, the time, and what is wrong. Both answer without Redis."""

import time
from typing import Annotated, Literal

from msgspec import Meta, Struct

from streams.http.serving.access import Caller, Role
from streams.http.serving.endpoints import endpoint
from streams.http.state.checkup import FRESH_SECONDS
from streams.http.state.service import Service
from tidings.doctor.findings import Finding
from tidings.engine import lookups
from tidings.errors import UnavailableError
from tidings.results.counts import day_of


class Site(Struct):
    role: Annotated[Literal["editor", "admin"], Meta(description="What the caller may do.")]
    wall: Annotated[float, Meta(description="The server's clock, by which rules start and end.")]
    now: Annotated[float, Meta(description="The engine's time, which in a replay is the replay's.")]
    time_zone: Annotated[str, Meta(description="The setting `site_time_zone`.")]
    today: Annotated[str, Meta(description="The day of `now` there.")]
    model: Annotated[str, Meta(description="`none` before the first training.")]
    articles: Annotated[int, Meta(description="Those that can be recommended now.")]
    notice: Annotated[str, Meta(description="Set by the demo, to say where its traffic comes from.")]


class Check(Struct):
    status: Literal["ok", "warn", "FAIL"]
    subject: Annotated[str, Meta(description="As `tidings doctor` names it, such as `kafka`, `workers` or `trainer`.")]
    text: Annotated[str, Meta(description="Unless all is well, the cause and then the remedy.")]


class Checks(Struct):
    checks: list[Check]
    checked_at: Annotated[
        float | None, Meta(description=f"Null until the first round ends. One is kept {FRESH_SECONDS} s.")
    ]


@endpoint("GET", "/v1/site", Role.EDITOR)
async def site(service: Service, caller: Caller) -> Site:
    """The caller's role, the site's time, and the size of the catalogue."""
    engine, now = service.replica.engine, service.replica.now()
    zone, articles = engine.settings.site_time_zone, lookups.count_recommendable(engine, now)
    role: Literal["editor", "admin"] = "admin" if caller.may(Role.ADMIN) else "editor"
    return Site(role, time.time(), now, zone, day_of(now, zone), engine.model.id, articles, service.notice)


@endpoint("GET", "/v1/health", Role.EDITOR)
async def health(service: Service) -> Checks:
    """The quick checks of `tidings doctor`: Kafka, Redis, workers, their lag, and the trainer."""
    try:
        service.check_store()
    except UnavailableError as error:
        return Checks([Check("FAIL", "redis", str(error))], time.time())  # the other checks would only repeat it
    findings = list(await service.checkup.findings())
    try:
        service.check_ready()
    except UnavailableError as error:
        findings.append(Finding("FAIL", "redis", str(error)))
    return Checks([Check(*each) for each in findings], service.checkup.checked_at)
