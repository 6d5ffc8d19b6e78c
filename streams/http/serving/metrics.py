"""Prometheus metrics of requests."""

import functools
from collections.abc import Callable, Iterable

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, disable_created_metrics
from prometheus_client.registry import Collector

_BUCKETS = (0.0005, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


class RequestMetrics:
    """With `all_processes`, from `multiprocess_mode`, any of a server's processes can answer a scrape for them all."""

    def __init__(self, all_processes: Collector | None = None) -> None:
        disable_created_metrics()  # multiprocess mode has none, and a scrape should look the same without it
        registry = CollectorRegistry()
        self._collector = all_processes or registry
        self._requests = Counter(
            "tidings_http_requests", "Requests answered.", ["endpoint", "status"], registry=registry
        )
        self._seconds = Histogram(
            "tidings_http_seconds", "From a request to its answer.", ["endpoint"], registry=registry, buckets=_BUCKETS
        )

    def recorder(self, endpoint: str) -> Callable[[int, float], None]:
        @functools.cache  # `labels` costs as much as the counting
        def series(status: int) -> tuple[Counter, Histogram]:
            return self._requests.labels(endpoint, status), self._seconds.labels(endpoint)

        def record(status: int, seconds: float) -> None:
            requests, durations = series(status)
            requests.inc()
            durations.observe(seconds)

        return record

    def collect(self) -> Iterable[Metric]:
        return self._collector.collect()
