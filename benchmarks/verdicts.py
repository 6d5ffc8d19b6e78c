"""`python -m benchmarks.verdicts`: how often the verdict names a winner, when someone looks every day for a month.

Readers are very unequal. Their visits a day are log-normal, so that the busiest 1% make about a fifth of them, and each
has a click rate of their own. A visit shows six articles. One bot in each experiment clicks 3,000 times a day.
"""

from collections.abc import Sequence

import click
import numpy as np

from tidings.engine.settings import DAY
from tidings.experiments import Experiment, Variant
from tidings.results.counts import Counts
from tidings.results.verdict import judged

DAYS, BOX, BOT_CLICKS = 30, 6, 3000
MEDIAN_VISITS, CLICK_RATE = 0.1, 0.04


def first_winner(seed: int, readers: int, shares: Sequence[float], lift: float = 0) -> tuple[int, str] | None:
    """The day on which a winner is first named, and its name. The last variant has the lift."""
    rng, variants = (
        np.random.default_rng(seed),
        [Variant(name=str(number), share=each) for number, each in enumerate(shares)],
    )
    experiment = Experiment(name="", placement="", variants=tuple(variants), started_at=0)
    variant = rng.choice(len(shares), readers, p=experiment.shares)
    pace, rates = MEDIAN_VISITS * rng.lognormal(0, 1.5, readers), rng.beta(1.5, 1.5 / CLICK_RATE - 1.5, readers)
    pace[0], rates[0] = 2 * BOT_CLICKS / BOX, 0.5
    rates *= 1 + lift * (variant == len(shares) - 1)
    clicks, shown = np.zeros(readers, int), np.zeros(readers, int)
    for day in range(1, DAYS + 1):
        shown += (today := BOX * rng.poisson(pace))
        clicks += rng.binomial(today, rates)
        alike, sizes = np.unique(variant << 48 | clicks << 24 | shown, return_counts=True)
        counts = Counts()
        for key, size in zip(alike.tolist(), sizes.tolist(), strict=True):
            counts.count_reader("", key >> 48, key >> 24 & 0xFFFFFF, key & 0xFFFFFF, size)
        if winner := judged(experiment, list(counts.groups[""].values()), day * DAY)[1].winner:
            return day, winner
    return None


@click.command()
@click.option("--tests", default=1000, show_default=True, help="A/A tests of each kind. A tenth as many have a lift.")
def main(tests: int) -> None:
    for shares in ((1, 1), (9, 1), (1, 1, 1, 1)):
        wrong = sum(first_winner(seed, 5000, shares) is not None for seed in range(tests))
        click.echo(f"No difference, 5,000 readers split {shares}: {wrong} of {tests} ever named a winner")
    for readers in (10_000, 30_000, 100_000, 300_000):
        found = [first_winner(seed, readers, (1, 1), 0.1) for seed in range(tests // 10)]
        days = [each[0] for each in found if each and each[1] == "1"]
        wrong = sum(each is not None for each in found) - len(days)
        when = f"half of them by day {np.median(days):.0f}" if days else "never"
        click.echo(
            f"A 10% lift, {readers:,} readers: found in {len(days)} of {len(found)}, {when}; {wrong} named the loser"
        )


if __name__ == "__main__":
    main()
