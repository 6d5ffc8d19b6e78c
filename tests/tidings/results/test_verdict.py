import numpy as np
import pytest

from benchmarks.verdicts import first_winner
from tidings.engine.settings import DAY
from tidings.experiments import Experiment, Variant
from tidings.results.counts import Counts
from tidings.results.verdict import judged


def experiment(*shares, name="x"):
    variants = tuple(Variant(name="abc"[number], share=share) for number, share in enumerate(shares))
    return Experiment(name=name, placement="front", variants=variants, started_at=0)


def judge(*clicks_by_variant):
    counts = Counts()
    for variant, clicks in enumerate(clicks_by_variant):
        for each in clicks:
            counts.count_reader("", variant, each, max(10, each), 1)
    return judged(experiment(*[1] * len(clicks_by_variant)), list(counts.groups.get("", {}).values()), DAY)


def test_equal_variants_seldom_get_a_winner_and_a_better_one_is_found():
    assert sum(first_winner(seed, 1000, (3, 1, 1)) is not None for seed in range(40)) <= 2
    assert {first_winner(seed, 5000, (1, 1), 0.6)[1] for seed in range(5)} == {"1"}


def test_a_split_follows_the_shares_and_no_other_experiment():
    first, second = (
        np.array([each.variant_of(str(n)) for n in range(10_000)])
        for each in (experiment(9, 1), experiment(1, 1, name="y"))
    )
    assert (first.mean(), second[first == 1].mean()) == pytest.approx((0.1, 0.5), rel=0.1)


@pytest.mark.parametrize(
    ("clicks", "winner", "words"),
    [
        (([], []), None, "It is too early"),
        (([0] * 200, [0, 1] * 100), "b", "its readers click at least"),
        (([1, 2] * 200, [0, 1] * 200), "a", "“a” wins: readers of “b” click 67% less (very likely between"),
        (([0, 1] * 200, [1, 2] * 200, [1, 3] * 200), "c", "It leads “b”, which also beat “a”"),
        (([0, 1] * 200, [0, 1] * 200 + [90_000]), None, "more readers, which is about"),
        (([0, 1] * 9000, [0, 1] * 9000), None, "no gain of 10% to find"),
        (([0, 1] * 200, [3] * 100), None, "“b” has 20% of the readers, where 50% was planned"),
    ],
)
def test_the_sentence(clicks, winner, words):
    verdict = judge(*clicks)[1]
    assert verdict.winner == winner
    assert words in verdict.sentence


def test_an_interval_holds_the_lift_and_narrows_with_readers():
    few, many = (judge([0, 1, 2] * count, [0, 1, 3] * count)[0][1] for count in (100, 10_000))
    assert few.lift.low < many.lift.low < many.lift.estimate == 0.3333 < many.lift.high < few.lift.high
    assert many.click_rate_lift == many.lift
