"""Turns interactions that name a list into counts. An impression and a click each count once for a list and article."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import msgpack
from xxhash import xxh32_intdigest

from tidings.codecs.lists import source_of
from tidings.engine.settings import HOUR
from tidings.events import MAX_LIST_LENGTH, Interaction
from tidings.experiments import Experiment
from tidings.playground import is_playground
from tidings.results.counts import Counts, DayCounts, Row, RowCounts, StoryCounts, bump, day_of
from tidings.results.ledger import Ledger, SeenList, Slot, Trial

LONGEST_READ = HOUR  # a tab left open counts for no more


class Known(NamedTuple):
    """What a `request_id` may name. Anyone can make one up."""

    models: Container[str] = ()
    placements: Container[str] = ()
    experiments: Mapping[str, Experiment] = {}  # by run, stopped ones too


def countable(events: Iterable[Interaction]) -> list[Interaction]:
    return [
        event
        for event in events
        if (event.request_id or event.dwell_seconds)
        and event.kind in ("impression", "click")
        and not is_playground(event.user_id)
        and (not event.request_id or source_of(event.request_id))
    ]


@dataclass
class Counting:
    """For one batch. It changes the ledgers that it is given, which are by account."""

    known: Known
    zone: str
    ledgers: dict[str, Ledger]
    counts: Counts = field(default_factory=Counts)
    _marked: tuple[int, int] = (0, 0)  # the last reader and row, which most impressions share with the one before

    def count(self, events: Sequence[Interaction], accounts: Sequence[str]) -> None:
        """`events` are `countable`, in time order, and each has its time."""
        by_list = defaultdict[tuple[str, str], list[Interaction]](list)
        for event, account in zip(events, accounts, strict=True):
            if event.request_id and account not in self.ledgers:
                self.ledgers[account] = Ledger()
            if ledger := self.ledgers.get(account):
                if event.request_id and event.kind == "click":
                    ledger.last_click = event.request_id
                by_list[account, event.request_id or ledger.last_click].append(event)
        for (account, request_id), some in by_list.items():
            self._count_list(account, request_id, some)
        for account in {account for account, _ in by_list}:
            self.ledgers[account].trim()

    def merge(self, other_id: str, account: str) -> None:
        """In an experiment, all that a reader did under either id counts for their account's variant."""
        if other_id == account or not (other := self.ledgers.pop(other_id, None)):
            return
        ledger = self.ledgers.setdefault(account, Ledger())
        older, newer = sorted((other, ledger), key=lambda each: each.at)
        ledger.at, ledger.last_click = newer.at, newer.last_click or older.last_click
        ledger.lists = dict(sorted((older.lists | newer.lists).items(), key=lambda each: not each[1].is_closed))
        ledger.marks = older.marks + newer.marks
        ledger.trim()
        for run, trial in other.trials.items():
            if self._is_running(run):
                self.counts.count_reader(run, trial.variant, trial.clicks, trial.impressions, -1)
                self._add_to_trial(account, run, trial.clicks, trial.impressions)

    def _count_list(self, account: str, request_id: str, events: Sequence[Interaction]) -> None:
        if not (found := self._row_of(request_id)):
            return
        (row, run), ledger = found, self.ledgers[account]
        seen = ledger.lists.setdefault(xxh32_intdigest(request_id.encode()), SeenList())
        slots, clicks = seen.slots(), 0
        shown = before = sum(slot.position > 0 for slot in slots.values())
        for event in events:
            key, at = xxh32_intdigest(event.article_id.encode()), event.at or 0
            slot, is_impression = slots.get(key), event.kind == "impression"
            if slot is None:
                if not event.request_id or len(slots) >= MAX_LIST_LENGTH or (is_impression and seen.is_closed):
                    continue
                slot = slots[key] = Slot()
            if is_impression and not (slot.position or seen.is_closed):
                slot.position, shown = event.position or shown + 1, shown + 1
                self._count_impression(ledger, row, event, slot, shown == 1)
            elif not is_impression and (event.request_id or slot.is_clicked):
                clicks += not slot.is_clicked
                self._count_click(row, event, slot)
            ledger.at = max(ledger.at, at)
        seen.packed = msgpack.encode(slots)
        if (clicks or shown > before) and self._is_running(run):
            self._add_to_trial(account, run, clicks, shown - before)

    def _count_impression(self, ledger: Ledger, row: Row, event: Interaction, slot: Slot, is_first: bool) -> None:
        day, counts, story = self._counts_at(row, event)
        bump(counts.impressions, slot.position)
        story.impressions, story.times = story.impressions + 1, story.times + (event.at or 0)
        counts.lists += is_first
        is_unmarked, self._marked = self._marked != (id(ledger), id(counts)), (id(ledger), id(counts))
        if is_unmarked and ledger.mark(xxh32_intdigest(f"{day}{row}".encode())):
            of_day, counts.readers = self.counts.days[day], counts.readers + 1
            of_day.readers += ledger.mark(xxh32_intdigest(day.encode()))
            is_new = ledger.mark(xxh32_intdigest(f"{day}.{row.placement}".encode()))
            of_day.readers_by_placement[row.placement] = of_day.readers_by_placement.get(row.placement, 0) + is_new

    def _count_click(self, row: Row, event: Interaction, slot: Slot) -> None:
        seconds = min(event.dwell_seconds or 0, LONGEST_READ)
        if slot.is_clicked and seconds <= slot.seconds:
            return
        _, counts, story = self._counts_at(row, event)
        if not slot.is_clicked:
            bump(counts.clicks, slot.position or event.position or 0)
            story.clicks += 1
        counts.seconds += seconds - slot.seconds
        slot.is_clicked, slot.seconds = True, seconds

    def _counts_at(self, row: Row, event: Interaction) -> tuple[str, RowCounts, StoryCounts]:
        day = day_of(event.at or 0, self.zone)
        rows = (self.counts.days.get(day) or self.counts.days.setdefault(day, DayCounts())).rows
        counts = rows.get(row) or rows.setdefault(row, RowCounts())
        return (
            day,
            counts,
            counts.stories.get(event.article_id) or counts.stories.setdefault(event.article_id, StoryCounts()),
        )

    def _add_to_trial(self, account: str, run: str, clicks: int, impressions: int) -> None:
        ledger = self.ledgers[account]
        if run not in ledger.trials:
            ledger.trials = {each: trial for each, trial in ledger.trials.items() if self._is_running(each)}
            ledger.trials[run] = Trial(self.known.experiments[run].variant_of(account))
        trial = ledger.trials[run]
        self.counts.count_reader(run, trial.variant, trial.clicks, trial.impressions, -1)
        trial.clicks, trial.impressions = trial.clicks + clicks, trial.impressions + impressions
        self.counts.count_reader(run, trial.variant, trial.clicks, trial.impressions, 1)

    def _is_running(self, run: str) -> bool:
        return run in self.known.experiments and not self.known.experiments[run].stopped_at

    def _row_of(self, request_id: str) -> tuple[Row, str] | None:
        """With the run of its experiment."""
        source = source_of(request_id)
        if not source or (source.placement and source.placement not in self.known.placements):
            return None
        model = source.model if source.model in self.known.models else "other"
        experiment = self.known.experiments.get(source.run)
        if not experiment or experiment.placement != source.placement or source.variant >= len(experiment.variants):
            return Row(source.placement, "", "", model), ""
        return Row(source.placement, experiment.name, experiment.variants[source.variant].name, model), source.run
