"""Every endpoint, and the one that describes them."""

from typing import Annotated

import msgspec

from streams.http.api import (
    browser,
    changes,
    dead_letters,
    events,
    experiments,
    health,
    lists,
    models,
    overview,
    pages,
    placements,
    previews,
    reader_lookup,
    readers,
    results,
    rules,
    site,
    stories,
)
from streams.http.serving.access import Role
from streams.http.serving.endpoints import Endpoint, Reply, endpoint
from streams.http.serving.openapi import document
from streams.http.state.service import Service


@endpoint("GET", "/openapi.json", Role.ANYONE)
async def openapi(service: Service) -> Annotated[Reply, "application/json"]:
    """This document."""
    return Reply(msgspec.json.encode(document(ENDPOINTS)))


_MODULES = (
    *(lists, readers, events, browser),
    *(stories, placements, previews, rules, experiments, results, changes),
    *(site, overview, reader_lookup, models, dead_letters, health, pages),
)
ENDPOINTS: list[Endpoint] = [
    *(each for module in _MODULES for each in vars(module).values() if isinstance(each, Endpoint)),
    openapi,
]
