"""For probes and Prometheus."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Struct
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from streams.http.api.results import todays_metrics
from streams.http.serving.access import Role
from streams.http.serving.endpoints import Reply, endpoint
from streams.http.state.service import Service
from tidings.engine import lookups
from tidings.errors import TidingsError
from tidings.state.models import model_age


class Health(Struct):
    status: str


class _Collected(Collector):
    def __init__(self, metrics: Iterable[Metric]) -> None:
        self._metrics = list(metrics)

    def collect(self) -> Iterable[Metric]:
        return self._metrics


@endpoint("GET", "/healthz", Role.ANYONE)
async def healthz(service: Service) -> Health:
    """The process answers."""
    return Health("ok")


@endpoint("GET", "/readyz", Role.ANYONE, errors={503: "Redis is out of reach, or is being rebuilt."})
async def readyz(service: Service) -> Health:
    """Lists can be served, with or without a model. They need no Kafka."""
    if not await _is_ready(service):
        raise TidingsError("Redis is out of reach or being rebuilt; see the server's log")  # this caller has no key
    return Health("ready")


@endpoint("GET", "/metrics", Role.READ)
async def metrics(service: Service) -> Annotated[Reply, "text/plain"]:
    """Prometheus metrics."""
    is_ready = await _is_ready(service)
    engine = service.replica.engine
    age = await model_age(service.control.store, engine.model.id) if is_ready else float("nan")
    gauges = {
        "ready": ("1 while lists can be served.", is_ready),
        "catalogue_articles": ("Articles in this server's catalogue.", lookups.catalogue_size(engine)),
        "model_age_seconds": ("Time since the serving model was published; NaN without one.", age),
    }
    own = [GaugeMetricFamily(f"tidings_http_{name}", text, value) for name, (text, value) in gauges.items()]
    registry = CollectorRegistry()
    registry.register(_Collected([*service.metrics.collect(), *own, *todays_metrics(service)]))
    return Reply(generate_latest(registry), b"text/plain; version=0.0.4; charset=utf-8")


async def _is_ready(service: Service) -> bool:
    try:
        await service.current_engine()
    except TidingsError:
        return False
    return True
