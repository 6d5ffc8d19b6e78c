"""An experiment's figures, and what they amount to, in a sentence."""

import math
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from tidings.engine.settings import DAY
from tidings.experiments import Experiment
from tidings.results.counts import Group
from tidings.results.estimates import ERROR_RATE, Mean, Sample, critical_value, is_split_as_planned, lift, samples
from tidings.results.report import rate

LEAST_READERS, LEAST_CLICKS = 30, 30  # in each variant, and in all; with fewer, a mean is far from normal
WORTH_FINDING = 0.1
_POWER = 0.84  # in standard errors: four chances in five


class Lift(Struct):
    """Over the control: 0.1 is 10% more. The interval holds at 95%, however often it is looked at."""

    estimate: Annotated[float | None, Meta(description="Null while the control has no clicks.")]
    low: float
    high: Annotated[float | None, Meta(description="Null while there is no telling.")]


class VariantResult(Struct):
    name: str
    share: Annotated[float, Meta(description="Of the readers, as planned.")]
    readers: Annotated[int, Meta(description="Those with an impression.")]
    impressions: int
    clicks: int
    clicks_per_reader: float | None
    click_rate: float | None
    lift: Annotated[Lift | None, Meta(description="In clicks per reader, with the heaviest 1% capped. It decides.")]
    click_rate_lift: Lift | None


class Verdict(Struct):
    winner: str | None
    sentence: str
    split_as_planned: bool
    readers_needed: Annotated[
        int | None, Meta(description="Roughly how many more would settle it. Null if unknown.")
    ] = None
    days_needed: Annotated[float | None, Meta(description="For those, at the pace so far.")] = None


def judged(experiment: Experiment, groups: Sequence[Group], wall: float) -> tuple[list[VariantResult], Verdict]:
    found, error_rate = samples(groups, len(experiment.variants)), ERROR_RATE / (len(experiment.variants) - 1)
    has_enough = (
        min(each.readers for each in found) >= LEAST_READERS and sum(each.clicks for each in groups) >= LEAST_CLICKS
    )
    results = []
    for number, (variant, sample) in enumerate(zip(experiment.variants, found, strict=True)):
        own, control = [group for group in groups if group.variant == number], found[0]
        clicks, shown = sum(group.clicks for group in own), sum(group.impressions for group in own)
        critical = critical_value(_balanced(sample, control), error_rate)
        lifts = [
            _lift(*pair, critical) if number and has_enough else None
            for pair in zip(sample[1:], control[1:], strict=True)
        ]
        sums = sample.readers, shown, clicks, rate(clicks, sample.readers), rate(clicks, shown)
        results.append(VariantResult(variant.name, experiment.shares[number], *sums, *lifts))
    if not is_split_as_planned([each.readers for each in found], experiment.shares):
        return results, Verdict(None, _uneven(results), False)
    if not has_enough:
        needs = f"a verdict needs {LEAST_READERS} readers in each variant, and {LEAST_CLICKS} clicks"
        return results, Verdict(
            None, f"{'It was stopped too early' if experiment.stopped_at else 'It is too early'} to say: {needs}.", True
        )
    return results, _won(results) or _undecided(experiment, results, _growth_needed(found, error_rate), wall)


def _won(results: Sequence[VariantResult]) -> Verdict | None:
    control, lifts = results[0], {each.name: each.lift for each in results[1:] if each.lift}
    if better := [name for name, each in lifts.items() if each.low > 0]:
        best = max(better, key=lambda name: (lifts[name].estimate or 0, lifts[name].low))
        sentence = f"“{best}” wins: its readers click {_amount(lifts[best])} than those of “{control.name}”."
        if others := " and ".join(f"“{name}”" for name in better if name != best):
            sentence += f" It leads {others}, which also beat “{control.name}”, but that lead may be chance."
        return Verdict(best, sentence, True, 0, 0)
    if all(each.high is not None and each.high < 0 for each in lifts.values()):
        best = max(lifts, key=lambda name: lifts[name].estimate or 0)
        return Verdict(
            control.name, f"“{control.name}” wins: readers of “{best}” click {_amount(lifts[best])}.", True, 0, 0
        )
    return None


def _undecided(experiment: Experiment, results: Sequence[VariantResult], growth: float | None, wall: float) -> Verdict:
    lifts = {each.name: each.lift for each in results[1:] if each.lift}
    best = max(lifts, key=lambda name: lifts[name].estimate or 0)
    low, high = lifts[best].low, lifts[best].high
    reach = f"anything from {_percent(low)} to {'far more' if high is None else _percent(high)}"
    so_far = f"against “{results[0].name}”, readers of “{best}” may click {reach}."
    if low > -WORTH_FINDING and all(each.high is not None and each.high < WORTH_FINDING for each in lifts.values()):
        return Verdict(None, f"There is no winner, and no gain of {WORTH_FINDING:.0%} to find: {so_far}", True, 0, 0)
    if experiment.stopped_at or growth is None:
        return Verdict(None, f"There is no winner{'' if experiment.stopped_at else ' yet'}: {so_far}", True)
    readers = math.ceil((growth - 1) * sum(each.readers for each in results))
    days = round((growth - 1) * max(0.0, wall - experiment.started_at) / DAY, 1)
    time = "under a day" if days < 1 else f"about {math.ceil(days):,} day{'s' * (days > 1)}"
    sentence = (
        f"There is no winner yet: {so_far} It needs about {readers:,} more readers, which is {time} at this pace."
    )
    return Verdict(None, sentence, True, readers, days)


def _growth_needed(found: Sequence[Sample], error_rate: float) -> float | None:
    """By how much the readers must multiply to show the leader's lift, or one that is worth finding."""
    control, leader = found[0], max(found[1:], key=lambda each: each.clicks_per_reader.value)
    ours, theirs = leader.clicks_per_reader, control.clicks_per_reader
    if not (gap := max(abs(ours.value - theirs.value), WORTH_FINDING * theirs.value)):
        return None
    growth = 1.0
    for _ in range(5):  # the critical value grows slowly with the readers
        critical = critical_value(growth * _balanced(leader, control), error_rate)
        growth = max(1.1, (critical + _POWER) ** 2 * (ours.variance + theirs.variance) / gap**2)
    return growth


def _balanced(first: Sample, second: Sample) -> float:
    """The readers of an even split that would say as much."""
    return 4 * first.readers * second.readers / max(1, first.readers + second.readers)


def _lift(mean: Mean, control: Mean, critical: float) -> Lift:
    return Lift(*(each and round(each, 4) for each in lift(mean, control, critical)))  # type: ignore[arg-type]


def _amount(of: Lift) -> str:
    if of.estimate is None or of.high is None:
        return f"at least {of.low:.0%} more"
    least, most = sorted((abs(of.low), abs(of.high)))
    return f"{_percent(of.estimate)} (very likely between {least:.0%} and {most:.0%})"


def _percent(change: float) -> str:
    return f"{abs(change):.0%} {'less' if change < 0 else 'more'}"


def _uneven(results: Sequence[VariantResult]) -> str:
    total = sum(each.readers for each in results)
    short = min(results, key=lambda each: each.readers / each.share)
    return (
        f"These figures cannot be trusted: “{short.name}” has {short.readers / total:.0%} of the readers, where "
        f"{short.share:.0%} was planned. Check that every variant sends its impressions with the request_id."
    )
