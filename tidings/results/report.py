"""A day's counts as figures that people read. A finished day is stored in this form."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from heapq import nlargest
from itertools import zip_longest
from typing import Annotated
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import asdict

from tidings.engine import lookups
from tidings.engine.engine import Engine
from tidings.engine.settings import HOUR
from tidings.results.counts import DayCounts, RowCounts

KEPT_DAYS = 400
TOP_STORIES = 10
_MOST_DAY_BYTES = 900_000  # it is one Kafka record
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Position(Struct):
    position: int
    impressions: int
    clicks: int
    click_rate: float | None


class Story(Struct):
    article_id: str
    impressions: int
    clicks: int
    age_hours: Annotated[float | None, Meta(description="On average, when it was shown.")]
    title: str | None = None


class Totals(Struct, kw_only=True):
    lists: Annotated[int, Meta(description="Those with an impression.")] = 0
    impressions: Annotated[int, Meta(description="Articles shown, once for each list.")] = 0
    clicks: Annotated[int, Meta(description="Once for each list and article.")] = 0
    click_rate: float | None = None
    reading_seconds: Annotated[float, Meta(description="After those clicks.")] = 0


class Figures(Totals, kw_only=True):
    readers: Annotated[int, Meta(description="Those with an impression.")] = 0
    median_age_hours: Annotated[float | None, Meta(description="Of the articles shown.")] = None
    new_articles_shown: Annotated[float | None, Meta(description="The share of the day's new articles.")] = None
    positions: list[Position] = []
    stories: Annotated[list[Story], Meta(description=f"The {TOP_STORIES} that were shown most.")] = []


class RowFigures(Figures, kw_only=True):
    """Of one placement, variant and model. The plain list has no placement."""

    placement: str | None
    experiment: str | None
    variant: str | None
    model: str


class Day(Figures, kw_only=True):
    day: str
    rows: list[RowFigures] = []


_CSV_LABELS = ("placement", "experiment", "variant", "model")
_CSV_NUMBERS = [name for name in Figures.__struct_fields__ if name not in ("positions", "stories")]
CSV_HEADER = ",".join(["day", *_CSV_LABELS, *_CSV_NUMBERS]) + csv.excel.lineterminator


class StoredDay(Struct):
    whole: Day
    by_placement: dict[str, Figures]

    @property
    def weight(self) -> tuple[int, float]:
        """Of two counts of one day, the heavier has seen more of it."""
        return self.whole.impressions + self.whole.clicks, self.whole.reading_seconds

    def shrink_to_fit(self) -> None:
        """The least busy rows and placements lose their stories and positions, and if need be, rows go."""
        excess = len(msgspec.json.encode(self)) - _MOST_DAY_BYTES
        for figures in sorted([*self.whole.rows, *self.by_placement.values()], key=lambda each: each.impressions):
            if excess > 0:
                excess -= len(msgspec.json.encode([figures.stories, figures.positions])) - len("[[],[]]")
                figures.stories, figures.positions = [], []
        if excess > 0:
            self.whole.rows.sort(key=lambda row: -row.impressions)
        while excess > 0 and self.whole.rows:
            excess -= len(msgspec.json.encode(self.whole.rows.pop()))

    def of(self, placement: str | None) -> Day | None:
        if placement is None:
            return self.whole
        rows = [row for row in self.whole.rows if row.placement == placement]
        return Day(**asdict(self.by_placement[placement]), day=self.whole.day, rows=rows) if rows else None


def summarised(engine: Engine, day: str, counts: DayCounts) -> StoredDay:
    start, end = (
        datetime.combine(date.fromisoformat(day) + timedelta(days), time(), ZoneInfo(engine.settings.site_time_zone))
        for days in (0, 1)
    )
    new = set(lookups.published_between(engine, start.timestamp(), end.timestamp()))
    dates = lookups.dates_of(engine, list({name for each in counts.rows.values() for name in each.stories}))

    def figures(rows: Iterable[RowCounts], readers: int) -> Figures:
        total = RowCounts()
        for each in rows:
            total.add(each)
        return _figures(total, readers, dates, new)

    rows = [
        RowFigures(
            **asdict(figures([each], each.readers)),
            placement=row.placement or None,
            experiment=row.experiment or None,
            variant=row.variant or None,
            model=row.model,
        )
        for row, each in sorted(counts.rows.items())
    ]
    by_placement = {
        name: figures(
            (each for row, each in counts.rows.items() if row.placement == name),
            counts.readers_by_placement.get(name, 0),
        )
        for name in {row.placement for row in counts.rows}
    }
    return StoredDay(Day(**asdict(figures(counts.rows.values(), counts.readers)), day=day, rows=rows), by_placement)


def totals_of(figures: Sequence[Totals]) -> Totals:
    sums = {
        name: sum(getattr(each, name) for each in figures) for name in Totals.__struct_fields__ if name != "click_rate"
    }
    return Totals(**sums, click_rate=rate(sums["clicks"], sums["impressions"]))


def as_csv(day: Day) -> str:
    """A line for each placement, variant and model, to go under `CSV_HEADER`."""
    writer = csv.writer(text := io.StringIO())
    for row in day.rows:
        names = (getattr(row, name) or "" for name in _CSV_LABELS)
        cells = (f"'{name}" if name.lstrip(" ").startswith(_FORMULA_STARTS) else name for name in names)
        writer.writerow([day.day, *cells, *(getattr(row, name) for name in _CSV_NUMBERS)])
    return text.getvalue()


def rate(part: float, whole: float) -> float | None:
    return round(part / whole, 6) if whole else None


def _figures(counts: RowCounts, readers: int, dates: Mapping[str, float], new: set[str]) -> Figures:
    shown = {name: story for name, story in counts.stories.items() if story.impressions}
    ages = {
        name: max(0.0, story.times / story.impressions - dates[name]) / HOUR
        for name, story in shown.items()
        if name in dates
    }
    median = (
        np.quantile([*ages.values()], 0.5, weights=[shown[name].impressions for name in ages], method="inverted_cdf")
        if ages
        else None
    )
    top = nlargest(TOP_STORIES, shown, key=lambda name: (shown[name].impressions, shown[name].clicks, name))
    by_position = list(enumerate(zip_longest(counts.impressions, counts.clicks, fillvalue=0)))[1:]
    return Figures(
        lists=counts.lists,
        impressions=sum(counts.impressions),
        clicks=sum(counts.clicks),
        click_rate=rate(sum(counts.clicks), sum(counts.impressions)),
        reading_seconds=round(counts.seconds, 1),
        readers=readers,
        median_age_hours=None if median is None else round(float(median), 2),
        new_articles_shown=rate(len(new & shown.keys()), len(new)),
        positions=[Position(place, seen, clicks, rate(clicks, seen)) for place, (seen, clicks) in by_position],
        stories=[
            Story(name, shown[name].impressions, shown[name].clicks, round(ages[name], 2) if name in ages else None)
            for name in top
        ],
    )
