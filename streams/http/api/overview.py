"""What the console shows, for any other dashboard too."""

from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct

from streams.http.serving.access import Role
from streams.http.serving.endpoints import endpoint
from streams.http.state.service import Service
from streams.http.state.traffic import WINDOW_SECONDS, Second
from tidings.brokers.broker import Partition, Record
from tidings.brokers.settings import Topic
from tidings.engine import lookups
from tidings.engine.lookups import ListItem, detailed
from tidings.models.info import ModelInfo
from tidings.registry.decisions import list_decisions
from tidings.state.decisions import Decision
from tidings.state.models import list_models
from tidings.state.readers import count_readers

_SHOWN_READERS = 12
_SHOWN_HEADLINES = 6
_SHOWN_DECISIONS = 50
_SHOWN_LETTERS = 50
_SHOWN_BYTES = 500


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


class Feedback(Struct):
    """Of a model's lists in the last few days: their impressions, and their clicks."""

    impressions: int
    reads: int


class PublishedModel(Struct):
    id: str
    serving: bool
    published_at: float
    size: Annotated[int, Meta(description="In bytes.")]
    info: ModelInfo
    feedback: Feedback


class Models(Struct):
    """Newest first."""

    models: list[PublishedModel]
    decisions: list[Decision]


class DeadLetter(Struct):
    at: float
    cause: str
    source: Annotated[str, Meta(description="topic/partition/offset")]
    value: Annotated[str, Meta(description=f"The record's first {_SHOWN_BYTES} bytes.")]


class DeadLetters(Struct):
    total: Annotated[int, Meta(description="How many the topic holds.")]
    latest: Annotated[list[DeadLetter], Meta(description="Newest first.")]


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


@endpoint("GET", "/v1/models", Role.ADMIN)
async def models(service: Service) -> Models:
    """The published models, and the decisions that put them in service or kept them out."""
    serving, store = (await service.current_engine()).model.id, service.control.store
    published = [
        PublishedModel(
            each.id, each.id == serving, each.published_at, each.size, each.info, _feedback(service, each.id)
        )
        for each in reversed(await list_models(store))
    ]
    return Models(published, (await list_decisions(store))[::-1][:_SHOWN_DECISIONS])


@endpoint("GET", "/v1/dead-letters", Role.ADMIN)
async def dead_letters(service: Service) -> DeadLetters:
    """The latest records that workers refused, with their causes."""
    broker = service.control.broker
    _, starts, ends = await broker.offsets(Topic.DEAD_LETTER)
    letters: list[DeadLetter] = []
    for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
        async for records in broker.read(Partition(Topic.DEAD_LETTER, number), max(start, end - _SHOWN_LETTERS), end):
            letters += map(_letter, records)
    return DeadLetters(sum(ends) - sum(starts), sorted(letters, key=lambda letter: letter.at)[::-1][:_SHOWN_LETTERS])


def _feedback(service: Service, model_id: str) -> Feedback:
    rows = [
        each for day in service.replica.counts.days.values() for row, each in day.rows.items() if row.model == model_id
    ]
    return Feedback(sum(sum(each.impressions) for each in rows), sum(sum(each.clicks) for each in rows))


def _letter(record: Record) -> DeadLetter:
    headers = {name: (value or b"").decode(errors="replace") for name, value in record.headers}
    source = "/".join(headers.get(name, "?") for name in ("topic", "partition", "offset"))
    value = (record.value or b"")[:_SHOWN_BYTES].decode(errors="replace")
    return DeadLetter(record.timestamp / 1000, headers.get("cause", ""), source, value)
