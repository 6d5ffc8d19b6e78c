"""The console's overview, for any other dashboard too."""

from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct

from streams.http.serving.access import Role
from streams.http.serving.endpoints import endpoint
from streams.http.state.service import Service
from streams.http.state.traffic import WINDOW_SECONDS, Second
from tidings.engine import lookups
from tidings.engine.lookups import ListItem, detailed
from tidings.state.readers import count_readers

_SHOWN_READERS = 12
_SHOWN_HEADLINES = 6


class Status(Struct):
    now: Annotated[float, Meta(description="The engine's time, which in a replay is the replay's.")]
    model: Annotated[str, Meta(description="`none` before the first training.")]
    articles: Annotated[int, Meta(description="Those that can be recommended now.")]
    readers: int
    latest_readers: list[str]
    lag: Annotated[int, Meta(description="Records that the workers have still to read.")]
    seconds: Annotated[list[Second], Meta(description=f"The last {WINDOW_SECONDS}, oldest first.")]
    notice: Annotated[str, Meta(description="Set by the demo, to say where its traffic comes from.")]


class Cluster(Struct):
    cluster: Annotated[int, Meta(description="-1 holds the articles that are in none.")]
    keywords: list[str]
    articles: int
    reads: Annotated[float, Meta(description="A count that halves every hour.")]
    place: Annotated[tuple[float, float], Meta(description="On a plane where alike clusters are near each other.")]
    headlines: list[ListItem]


class Clusters(Struct):
    """Those with an article that can be recommended now."""

    model: str
    clusters: list[Cluster]


@endpoint("GET", "/v1/status", Role.ADMIN)
async def status(service: Service) -> Status:
    """Throughput, lag and delay of all workers, and the size of the catalogue."""
    service.check_store()
    readers = await count_readers(service.control.store)
    engine, replica, traffic = await service.current_engine(), service.replica, service.traffic
    traffic.check_lag(service.control)
    latest = list(islice(reversed(replica.active), _SHOWN_READERS))
    articles = lookups.count_recommendable(engine, now := replica.now())
    return Status(now, engine.model.id, articles, readers, latest, traffic.lag, traffic.window(), service.notice)


@endpoint("GET", "/v1/clusters", Role.ADMIN)
async def clusters(service: Service) -> Clusters:
    """The serving model's clusters, with their keywords and leading headlines."""
    engine = await service.current_engine()
    keywords = [*engine.model.keywords, []]  # noise, whose number is -1, has none
    return Clusters(
        engine.model.id,
        [
            Cluster(number, keywords[number], articles, reads, place, detailed(engine, leaders))
            for number, articles, reads, place, leaders in lookups.clusters(
                engine, service.replica.now(), _SHOWN_HEADLINES
            )
        ],
    )
