"""Gathers the entries of every file into one log."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from tidings.errors import TidingsError
from tidings.events import Article, Event, Interaction
from tidings.files.entries import ARTICLES, TRAFFIC, UNDATED, Entry, ReadContext
from tidings.files.log import EventLog
from tidings.files.matching import Matches
from tidings.files.settings import FileSettings
from tidings.files.sorting import SortedEntries

TIME_OF_UNDATED_LOGS = datetime(2000, 1, 1, tzinfo=UTC).timestamp()
_BATCH = 1000


def read_events(paths: Sequence[Path], settings: FileSettings = FileSettings()) -> EventLog:  # noqa: B008
    """Read and check every file now, so that iterating the log raises no error about them."""
    # Imported here so that the command line can load this package's settings at no cost.
    from tqdm import tqdm

    from tidings.files.formats.choice import entries_of
    from tidings.files.opening import find_files
    from tidings.files.tables.columns import check_fields, check_options_used
    from tidings.files.times import time_range

    check_fields(settings)
    context = ReadContext(settings)
    builder = _LogBuilder(context, *time_range(settings))
    matches = Matches()
    with tqdm(desc="reading", unit=" events", unit_scale=True, disable=None, leave=False, delay=1) as progress:
        for path in find_files(paths):
            progress.set_postfix_str(ascii(path.name), refresh=False)
            for batch in _batches(entries_of(path, context)):
                builder.add(batch)
                matches.add(batch)
                progress.update(len(batch))
    check_options_used(context)
    return builder.finish(matches)


class _LogBuilder:
    """Sorts the entries inside the time range, and holds the undated ones back until all times are known."""

    def __init__(self, context: ReadContext, since: float, until: float) -> None:
        if since >= until:
            raise TidingsError("--since is not before --until; swap or widen them")
        self._context, self._since, self._until = context, since, until
        self._dated = SortedEntries(context.settings.limit or None)
        self._undated = SortedEntries()
        self._types: Counter[type[Event]] = Counter()
        self._first, self._last, self._last_kept = math.inf, -math.inf, -math.inf

    def add(self, batch: list[Entry]) -> None:
        times = [time for time, _, _ in batch]
        first, last = min(times, default=math.inf), max(times, default=-math.inf)
        if first == UNDATED:
            self._undated.add([entry for entry in batch if entry[0] == UNDATED])
            self.add([entry for entry in batch if entry[0] != UNDATED])
            return
        self._first, self._last = min(self._first, first), max(self._last, last)
        if first < self._since or last >= self._until:
            inside = [entry for entry in batch if self._since <= entry[0] < self._until]
            self._context.skipped["outside the time range"] += len(batch) - len(inside)
            self.add(inside)
            return
        self._last_kept = max(self._last_kept, last)
        types = [type(event) for _, _, event in batch]
        self._types.update({each: types.count(each) for each in set(types)})
        self._dated.add(batch)

    def finish(self, matches: Matches) -> EventLog:
        has_dates = self._first <= self._last
        for batch in _batches(self._place_undated()):
            self.add(batch)
        context, limit = self._context, self._context.settings.limit
        if 0 < limit < self._types.total():
            context.skipped["past the limit"] = self._types.total() - limit
            self._types.clear()
            for self._last_kept, _, event in islice(self._dated, limit):  # noqa: B020
                self._types[type(event)] += 1
        start = next((time for time, _, _ in self._dated), TIME_OF_UNDATED_LOGS)
        counts = Counter({f"{event_type.__name__.lower()}s": count for event_type, count in self._types.items()})
        end, skipped, assumed = max(start, self._last_kept), context.skipped, context.assumed
        return EventLog(self._dated, start, end, counts, skipped, assumed, context.readings, matches, has_dates)

    def _place_undated(self) -> Iterator[Entry]:
        """Articles of tables go to their first mention, their interactions to the end, and the rest to the start."""
        first, last = (self._first, self._last) if self._first <= self._last else (TIME_OF_UNDATED_LOGS,) * 2
        mentions = self._first_mentions()
        has_traffic = bool(self._context.readers_with_history)
        for _, precedence, event in self._undated:
            time = last if precedence == TRAFFIC else first
            if precedence == ARTICLES and isinstance(event, Article):
                time = mentions.get(event.article_id, first)
                if has_traffic and event.article_id in self._context.shown_only and event.article_id not in mentions:
                    self._context.skipped["articles that nobody was shown"] += 1
                    continue
            self._context.assumed["without a time"] += 1
            yield time, precedence, _dated(event, time, self._context)

    def _first_mentions(self) -> dict[str, float]:
        wanted = {event.article_id for _, _, event in self._undated if isinstance(event, Article)}
        mentions: dict[str, float] = {}
        for time, _, event in self._dated if wanted else ():
            if isinstance(event, Article | Interaction) and event.article_id in wanted:
                mentions.setdefault(event.article_id, time)
        return mentions


def _dated(event: Event, time: float, context: ReadContext) -> Event:
    if not isinstance(event, Article):
        return replace(event, at=time)
    if event.title is None or event.article_id in context.given_a_date:
        return event  # an update
    context.given_a_date.add(event.article_id)
    return replace(event, published_at=time)


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    remaining = iter(entries)
    return iter(lambda: list(islice(remaining, _BATCH)), [])
