"""Counts of requests, in memory that all of a server's processes share, so that any of them can answer a scrape."""

import mmap
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric

_STATUSES = (200, 201, 202, 204, 400, 401, 403, 404, 409, 413, 414, 415, 500, 503)
_BUCKETS = (0.0005, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, float("inf"))
_STATUS_COLUMNS = {status: len(_BUCKETS) + place for place, status in enumerate(_STATUSES)}
_COLUMNS = len(_BUCKETS) + len(_STATUSES) + 1  # the last is the sum of the seconds


class RequestMetrics:
    """Make it before forking, and then tell each process its number. Each writes only its own rows."""

    def __init__(self, endpoints: Sequence[str], processes: int = 1) -> None:
        self.process = 0
        self._endpoints = list(endpoints)
        memory = mmap.mmap(-1, processes * len(endpoints) * _COLUMNS * 8)
        self._counts = np.frombuffer(memory).reshape(processes, len(endpoints), _COLUMNS)

    def recorder(self, endpoint: str) -> Callable[[int, float], None]:
        row = self._counts[self.process, self._endpoints.index(endpoint)].data.cast("B").cast("d")

        def record(status: int, seconds: float) -> None:
            row[_STATUS_COLUMNS[status]] += 1
            row[bisect_left(_BUCKETS, seconds)] += 1
            row[-1] += seconds

        return record

    def collect(self) -> Iterator[Metric]:
        requests = CounterMetricFamily("tidings_http_requests", "Requests answered.", labels=["endpoint", "status"])
        seconds = HistogramMetricFamily("tidings_http_seconds", "From a request to its answer.", labels=["endpoint"])
        bounds = [*map(str, _BUCKETS[:-1]), "+Inf"]
        for endpoint, row in zip(self._endpoints, self._counts.sum(axis=0), strict=True):
            for status, column in _STATUS_COLUMNS.items():
                if row[column]:
                    requests.add_metric([endpoint, str(status)], row[column])
            if row.any():
                seconds.add_metric([endpoint], list(zip(bounds, row[: len(bounds)].cumsum(), strict=True)), row[-1])
        yield from (requests, seconds)
