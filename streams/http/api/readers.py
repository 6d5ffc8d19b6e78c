"""What is known of a reader, and erasing it."""

from typing import Annotated

from msgspec import Meta, Struct

from streams.http.serving.access import Role
from streams.http.serving.endpoints import endpoint
from streams.http.state.service import Service
from tidings.engine import lookups
from tidings.events import Article

RECENT_READS = 20


class Interest(Struct):
    cluster: int
    membership: Annotated[float, Meta(description="ln(1 + distinct articles read in the cluster).")]
    keywords: list[str]


class Interests(Struct):
    """An unknown reader has no reads and no interests."""

    user_id: str
    model: Annotated[str, Meta(description="Whose clusters these are.")]
    reads: Annotated[int, Meta(description="Distinct articles read.")]
    interests: Annotated[list[Interest], Meta(description="Strongest first.")]
    recent: Annotated[list[Article], Meta(description=f"The last {RECENT_READS} articles read, latest first.")]


@endpoint("GET", "/v1/users/{user_id}/interests", Role.READ)
async def interests(service: Service, user_id: str) -> Interests:
    """A reader's membership of each cluster, and their latest reads."""
    service.check_ready()
    reader = await service.replica.readers([user_id])
    service.check_ready()
    engine = service.replica.engine
    facts = lookups.reader_facts(engine, reader, service.replica.now(), recent=RECENT_READS)
    strongest = sorted(facts.membership.items(), key=lambda member: -member[1])
    return Interests(
        user_id,
        engine.model.id,
        facts.reads,
        [Interest(cluster, membership, engine.model.keywords[cluster]) for cluster, membership in strongest],
        facts.recent,
    )


@endpoint("DELETE", "/v1/users/{user_id}", Role.ADMIN, 204)
async def forget(service: Service, user_id: str) -> None:
    """Erase a reader's state and last list, and keep their events so far out of training and rebuilds."""
    service.check_store()
    await service.control.forget(user_id)
