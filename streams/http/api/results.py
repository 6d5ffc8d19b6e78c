"""The results by day, as JSON, CSV and Prometheus metrics."""

from collections.abc import AsyncIterator, Iterator
from datetime import date, timedelta
from typing import Annotated, cast

from msgspec import Meta, Raw, Struct, json
from prometheus_client.core import CounterMetricFamily, Metric

from streams.http.serving.access import Role
from streams.http.serving.endpoints import Reply, endpoint
from streams.http.serving.problems import ProblemError
from streams.http.state.service import Service
from tidings.engine import lookups
from tidings.placements import Name
from tidings.results.counts import DayCounts, Row, day_of
from tidings.results.report import CSV_HEADER, Day, Totals, as_csv, totals_of
from tidings.state.days import days_between

_USUAL_SPAN = timedelta(31)


class Span(Struct, frozen=True, forbid_unknown_fields=True):
    placement: Annotated[Name | None, Meta(description="Only this placement's lists.")] = None
    since: Annotated[date | None, Meta(description="The first day, such as 2026-03-02. By default, a month back.")] = (
        None
    )
    until: Annotated[date | None, Meta(description="The last day.")] = None


class Report(Struct):
    time_zone: Annotated[str, Meta(description="The setting `site_time_zone`.")]
    today: str
    total: Totals
    days: Annotated[list[Day], Meta(description="Oldest first. A day with no impression and no click is left out.")]


@endpoint("GET", "/v1/report", Role.EDITOR)
async def report(service: Service, query: Span) -> Report:
    """What readers did with the lists that they were shown, by day, and in each day by placement, variant and model."""
    totals, encoded = [], []
    async for day in _days(service, query):
        stories = [story for figures in (day, *day.rows) for story in figures.stories]
        titles = lookups.titles(service.replica.engine, [story.article_id for story in stories])
        for story, title in zip(stories, titles, strict=True):
            story.title = title
        totals.append(totals_of([day]))
        encoded.append(Raw(json.encode(day)))  # one at a time, so that lists go on in between
    zone = service.replica.settings.site_time_zone
    return Report(zone, day_of(service.replica.now(), zone), totals_of(totals), cast("list[Day]", encoded))


@endpoint("GET", "/v1/report.csv", Role.EDITOR)
async def report_as_csv(service: Service, query: Span) -> Annotated[Reply, "text/csv"]:
    """The same for a spreadsheet, with a line for each day, placement, variant and model."""
    saved = [(b"content-disposition", b'attachment; filename="tidings-results.csv"')]
    text = CSV_HEADER + "".join([as_csv(day) async for day in _days(service, query)])
    return Reply(text.encode("utf-8-sig"), b"text/csv; charset=utf-8", 200, saved)


def todays_metrics(service: Service) -> Iterator[Metric]:
    """They start again at midnight, which Prometheus takes for a counter's reset."""
    replica = service.replica
    rows = replica.counts.days.get(day_of(replica.now(), replica.settings.site_time_zone), DayCounts()).rows
    for name in ("lists", "impressions", "clicks", "readers", "seconds"):
        shown = "reading_seconds" if name == "seconds" else name
        family = CounterMetricFamily(
            f"tidings_results_{shown}", f"Today's {shown}, of all workers.", labels=Row._fields
        )
        for row, counts in rows.items():
            family.add_metric(row, sum(value) if isinstance(value := getattr(counts, name), list) else value)
        yield family


async def _days(service: Service, span: Span) -> AsyncIterator[Day]:
    if span.since and span.until and span.until < span.since:
        raise ProblemError(400, "until: this day is before `since`", "until")
    zone = (await service.current_engine()).settings.site_time_zone
    last = max(span.until or date.fromisoformat(day_of(service.replica.now(), zone)), date.min + _USUAL_SPAN)
    since, until = (span.since or last - _USUAL_SPAN).isoformat(), (span.until or date.max).isoformat()
    async for stored in days_between(service.replica, since, until):
        if day := stored.of(span.placement):
            yield day
