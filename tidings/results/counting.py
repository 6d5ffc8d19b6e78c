"""Turns interactions that name a list into counts. An impression and a click each count once for a list and article."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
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
    running: Container[str] = ()  # runs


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

    def count(self, events: Sequence[Interaction], accounts: Sequence[str]) -> None:
        """`events` are `countable`, in time order, and each has its time."""
        by_account = defaultdict[str, list[tuple[str, Interaction]]](list)
        for event, account in zip(events, accounts, strict=True):
            if event.request_id and account not in self.ledgers:
                self.ledgers[account] = Ledger()
            if ledger := self.ledgers.get(account):
                if event.request_id and event.kind == "click":
                    ledger.note_click(_hashed(event.article_id), event.request_id)
                request_id = event.request_id or ledger.clicks.get(_hashed(event.article_id), "")
                by_account[account].append((request_id, event))
        for account, own in by_account.items():
            for request_id, run in groupby(own, itemgetter(0)):
                self._count_list(account, request_id, [event for _, event in run])

    def merge(self, other_id: str, account: str) -> None:
        """In an experiment, all that a reader did under either id counts for their account's variant."""
        if other_id == account or not (other := self.ledgers.pop(other_id, None)):
            return
        ledger = self.ledgers.setdefault(account, Ledger())
        older, newer = sorted((other, ledger), key=lambda each: each.at)
        ledger.at, ledger.clicks = newer.at, older.clicks | newer.clicks
        ledger.lists = dict(sorted((older.lists | newer.lists).items(), key=lambda each: not each[1].is_closed))
        ledger.marks = older.marks + newer.marks
        ledger.trim()
        for run, trial in other.trials.items():
            if run in self.known.running:
                self.counts.count_reader(run, trial.variant, trial.clicks, trial.impressions, -1)
                self._add_to_trial(account, run, trial.clicks, trial.impressions)

    def _count_list(self, account: str, request_id: str, events: Sequence[Interaction]) -> None:
        if not (found := self._row_of(request_id)):
            return
        row, run = found
        ledger = self.ledgers[account]
        if not (seen := ledger.lists.get(_hashed(request_id))):
            ledger.trim()  # at each new list, so that it is the same however events fall into batches
            seen = ledger.lists[_hashed(request_id)] = SeenList()
        slots, days, clicks = seen.slots(), set(), 0
        shown = before = sum(slot.position > 0 for slot in slots.values())
        for event in events:
            key, is_impression = _hashed(event.article_id), event.kind == "impression"
            if (slot := slots.get(key)) is None:
                if not event.request_id or len(slots) >= MAX_LIST_LENGTH or (is_impression and seen.is_closed):
                    continue
                slot = slots[key] = Slot()
            if is_impression and not (slot.position or seen.is_closed):
                shown += 1
                slot.position = event.position or shown
                days.add(self._count_impression(row, event, slot, is_first=shown == 1))
            elif not is_impression and (event.request_id or slot.is_clicked):
                clicks += not slot.is_clicked
                self._count_click(row, event, slot)
        seen.packed, ledger.at = msgpack.encode(slots), max(ledger.at, events[-1].at or 0)
        for day in days:
            self._count_reader(ledger, day, row)
        if (clicks or shown > before) and run in self.known.running:
            self._add_to_trial(account, run, clicks, shown - before)

    def _count_impression(self, row: Row, event: Interaction, slot: Slot, is_first: bool) -> str:
        """Returns its day."""
        day, counts, story = self._counts_at(row, event)
        bump(counts.impressions, slot.position)
        story.impressions += 1
        story.times += event.at or 0
        counts.lists += is_first
        return day

    def _count_reader(self, ledger: Ledger, day: str, row: Row) -> None:
        counts = self.counts.days[day]
        if ledger.mark(_hashed(f"{day}{row}")):
            counts.rows[row].readers += 1
            counts.readers += ledger.mark(_hashed(day))
            is_new = ledger.mark(_hashed(f"{day}.{row.placement}"))
            counts.readers_by_placement[row.placement] = counts.readers_by_placement.get(row.placement, 0) + is_new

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
            ledger.trials = {each: trial for each, trial in ledger.trials.items() if each in self.known.running}
            ledger.trials[run] = Trial(self.known.experiments[run].variant_of(account))
        trial = ledger.trials[run]
        self.counts.count_reader(run, trial.variant, trial.clicks, trial.impressions, -1)
        trial.clicks, trial.impressions = trial.clicks + clicks, trial.impressions + impressions
        self.counts.count_reader(run, trial.variant, trial.clicks, trial.impressions, 1)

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


def _hashed(text: str) -> int:
    return xxh32_intdigest(text.encode())
