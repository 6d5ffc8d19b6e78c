"""The events of a set of files, in time order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

from tidings.events import Event
from tidings.files.entries import Entry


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

    def __len__(self) -> int:
        return self.counts.total()

    def __iter__(self) -> Iterator[Event]:
        return map(itemgetter(2), islice(self.entries, len(self)))

    def timed(self) -> Iterator[tuple[float, Event]]:
        """Each event after its time, which an update of an article does not carry itself."""
        return map(itemgetter(0, 2), islice(self.entries, len(self)))

    def summary(self) -> str:
        return summarise(read=self.counts or {"events": 0}, skipped=self.skipped, kept=self.assumed)


def summarise(**groups: Mapping[str, int]) -> str:
    """`read 2 articles, 5 interactions; skipped 1 by deleted accounts or bots`"""
    return "; ".join(
        f"{verb} " + ", ".join(f"{count:,} {what}" for what, count in sorted(counts.items()))
        for verb, counts in groups.items()
        if counts
    )
