"""A worker's Prometheus metrics."""

import logging
from collections.abc import Mapping

from prometheus_client import Counter, Gauge, Histogram

from tidings.results.counts import Counts
from tidings.state.journal import BatchStats

EVENTS = Counter("tidings_events", "Events counted by this worker.", ["type"])
LISTS = Counter("tidings_lists", "Lists confirmed on the topic.", ["cause", "model"])
DEAD_LETTERS = Counter("tidings_dead_letters", "Records sent to the dead-letter topic.")
IMPRESSIONS = Counter("tidings_list_impressions", "Impressions that named one of a model's lists.", ["model"])
CLICKS = Counter("tidings_list_reads", "Clicks on a model's lists, once for each list and article.", ["model"])
RECOVERIES = Counter("tidings_recoveries", "Times that the worker had to find its place again.")
LAG = Gauge("tidings_lag_records", "Records that this worker has yet to read.")
LOST = Gauge("tidings_lost_records", "Records that Kafka dropped before Redis had them.")
LIVE_NDCG = Gauge("tidings_live_ndcg", "nDCG@10 that each weighting would have had on recent reads.", ["weighting"])
UNEMBEDDED = Gauge("tidings_unembedded_articles", "Articles that are stored, and wait to be embedded.")
ARTICLES = Gauge("tidings_catalogue_articles", "Articles in the catalogue.")
MODEL_AGE = Gauge("tidings_model_age_seconds", "Time since the serving model was published; NaN without one.")
DELAY = Histogram(
    "tidings_delay_seconds",
    "From a batch's oldest record to its being applied.",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 300),
)
_MOST_REPORTED = 200  # attributes can have any name
_reported: set[str] = set()
log = logging.getLogger(__name__)


def report_dropped(causes: Mapping[str, str]) -> None:
    """Once for each field, since a producer that sends one of another shape sends it with every record."""
    for name in causes.keys() - _reported if len(_reported) < _MOST_REPORTED else ():
        _reported.add(name)
        log.warning("records are applied without their `%s`: %s", name, causes[name])


def record(stats: BatchStats, counts: Counts | None = None) -> None:
    EVENTS.labels("article" if stats.articles else "interaction").inc(stats.articles or stats.interactions)
    DELAY.observe(stats.delay)
    report_dropped(stats.ignored)
    for day in counts.days.values() if counts else ():
        for row, each in day.rows.items():
            IMPRESSIONS.labels(row.model).inc(sum(each.impressions))
            CLICKS.labels(row.model).inc(sum(each.clicks))
