"""The events of a set of files, in time order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from operator import itemgetter
from pathlib import Path

from tidings.events import Event
from tidings.files.entries import Entry
from tidings.files.matching import Matches


@dataclass(frozen=True)
class EventLog:
    """Can be iterated any number of times. `start` and `end` are the times of its first and last event."""

    entries: Iterable[Entry]
    start: float
    end: float
    counts: Counter[str]
    """Of "articles", "interactions" and "requests"."""
    skipped: Counter[str]
    """Records left out, by cause."""
    assumed: Counter[str]
    """Records kept with something filled in, by what they lacked."""
    readings: Mapping[str, Sequence[Path]]
    """Each way in which files were read, and those files."""
    matches: Matches
    has_dates: bool

    def __len__(self) -> int:
        return self.counts.total()

    def __iter__(self) -> Iterator[Event]:
        return map(itemgetter(2), islice(self.entries, len(self)))

    def timed(self) -> Iterator[tuple[float, Event]]:
        """Each event after its time, which an update of an article does not carry itself."""
        return map(itemgetter(0, 2), islice(self.entries, len(self)))

    def summary(self) -> str:
        return summarise(read=self.counts or {"events": 0}, skipped=self.skipped, **self.assumptions())

    def assumptions(self) -> dict[str, Counter[str]]:
        """`assumed` under a verb that is true of it: it is counted before the limit and the time range apply."""
        is_cut = self.skipped["past the limit"] or self.skipped["outside the time range"]
        return {"the whole input has" if is_cut else "kept": self.assumed}

    def report(self) -> Iterator[str]:
        """Lines from which a person can tell whether the files were understood."""
        for reading, (path, *others) in self.readings.items():
            yield f"{path}{f' and {len(others):,} more' if others else ''}: {reading}"
        yield self.summary()
        if self.counts:
            start, end = (f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S}" for time in (self.start, self.end))
            yield f"dated {start} to {end} UTC" if self.has_dates else f"no event has a date, so all are put at {start}"
            yield str(self.matches)


def summarise(**groups: Mapping[str, int]) -> str:
    """`read 2 articles, 5 interactions; skipped 1 by deleted accounts or bots`"""
    return "; ".join(
        f"{verb} " + ", ".join(f"{count:,} {what}" for what, count in sorted(counts.items()))
        for verb, counts in groups.items()
        if counts
    )
