"""Several rankers and list policies over one catalogue."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidings.engine.catalogue import catalogue
from tidings.engine.query import ListPolicy, Query
from tidings.engine.settings import DAY, HOUR
from tidings.events import Item
from tidings.rules import Rule
from tidings.selectors import parse


@pytest.fixture
def mixed(site):
    site.do("ann", site.publish("read", "food", age=DAY))
    site.publish("recipe", "food", age=DAY)
    site.crowd(40, site.publish("popular", age=2 * HOUR))
    site.crowd(1, site.publish("newest", "unknown", age=60))
    return site


def test_each_call_chooses_its_ranker(mixed):
    expected = {
        "trending": ["popular", "newest", "recipe"],
        "latest": ["newest", "popular", "recipe"],
        "paper": ["recipe", "popular"],
        "default": mixed.list_for("ann"),
    }
    for ranker in [*expected] * 2:
        assert mixed.list_for("ann", ranker=ranker) == expected[ranker]


@pytest.mark.parametrize(
    ("ranker", "first", "score", "signal"),
    [
        ("trending", "popular", math.log(40), "trending"),
        ("latest", "newest", -1 / 60, "new"),
        ("paper", "recipe", 1, "interest"),
    ],
)
def test_a_ranker_explains_its_list_and_orders_given_candidates(mixed, ranker, first, score, signal):
    item = mixed.items("ann", ranker=ranker, explain=True)[0]
    assert (item.article_id, item.score, item.reasons[0].signal) == (first, pytest.approx(score, abs=1e-3), signal)
    ordered = mixed.engine.order(mixed.reader("ann"), ["recipe", "newest", "popular"], mixed.now, Query(ranker=ranker))
    assert ordered.items[0] == Item(first, item.score)


def test_the_default_ranker_of_a_paper_model_is_the_papers(mixed, new_site):
    paper = new_site(new_site.model(recipe="paper"))
    paper.log = mixed.log
    assert paper.items("ann") == paper.items("ann", ranker="default") == mixed.items("ann", ranker="paper")
    assert paper.items("ann", ranker="trending") == mixed.items("ann", ranker="trending")


@pytest.mark.parametrize("ranker", ["default", "trending"])
def test_each_call_chooses_its_policy(site, ranker):
    for number in range(12):
        site.crowd(40 - number, site.publish(f"a{number}", story="one" if number < 2 else None, age=HOUR))
    site.publish("cold")
    usual = replace(site.engine.policy(ranker), explore_share=0)
    for policy, expected in [
        (usual, set()),
        (replace(usual, explore_share=0.1), {"cold"}),
        (ListPolicy(), {"a1"}),
    ]:
        assert {"a1", "cold"} & set(site.list_for("stranger", ranker=ranker, policy=policy)) == expected


@given(st.integers(0, 2**32 - 1), st.sampled_from([1, 10, 70]), st.sampled_from([1, 0.01, 50]))
def test_trending_and_latest_are_exact(new_site, seed, length, factor):
    rng, site, ages, reads = np.random.default_rng(seed), new_site(distinct_stories=False), {}, {}
    for number in range(150):
        name, age = f"a{number}", float(rng.uniform(0, 2 * DAY))
        ages[site.publish(name, age=age, section=f"s{number % 5}")] = age
        reads[name] = 0
    for _ in range(200):
        site.now += 7
        site.crowd(1, name := f"a{rng.integers(120)}")
        reads[name] += 2 ** ((site.now - 1_700_000_000) / HOUR)
    site.engine.editorial.replace([Rule(rule_id="r", action="boost", until=4e9, section="s1", factor=factor)])
    boost = {name: math.log(factor) * (int(name[1:]) % 5 == 1) for name in ages}
    keys = {
        "latest": lambda name: boost[name] - ages[name] / HOUR,
        "trending": lambda name: (math.log(reads[name]) if reads[name] else -1e3 - ages[name] / HOUR) + boost[name],
    }
    for ranker, key in keys.items():
        best = [name for name in sorted(ages, key=key, reverse=True) if ranker == "latest" or reads[name]]
        assert site.list_for("stranger", ranker=ranker, n=length) == best[:length]
        narrow = [name for name in best if int(name[1:]) % 5 == 2][:length]
        assert (
            site.list_for("stranger", ranker=ranker, n=length, where=parse({"section": "s2"}))[: len(narrow)] == narrow
        )


def test_latest_sees_an_edit_before_the_leaderboards_do(site, monkeypatch):
    monkeypatch.setattr(catalogue, "_ROWS_PER_STALE_PLACE", 1)
    for number in range(100):
        site.publish(f"a{number}", age=HOUR + number)
    assert site.list_for("stranger", ranker="latest", n=2) == ["a0", "a1"]
    site.publish("a99", age=1)
    assert site.list_for("stranger", ranker="latest", n=2) == ["a99", "a0"]


@pytest.mark.parametrize("ranker", ["trending", "latest"])
def test_an_exact_list_has_pins_first_and_nothing_that_was_read(site, ranker):
    names = [site.publish(f"a{number}", age=HOUR + number) for number in range(100)]
    site.do("keen", *names[:95])
    site.engine.editorial.replace([Rule(rule_id="r", action="pin", until=4e9, article_id="a99")])
    assert site.list_for("keen", ranker=ranker) == ["a99", *names[95:99]]
    assert site.list_for("stranger", ranker=ranker, n=2) == ["a99", "a0"]


def test_the_example_in_the_docs_prints_what_it_says(capsys):
    page = (Path(__file__).parents[4] / "docs" / "ranking.md").read_text()
    example = page.split("```python\n")[1].split("```")[0]
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == [line[2:] for line in example.splitlines() if line.startswith("# ")]
