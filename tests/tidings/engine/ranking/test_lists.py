"""The list rules, each on and off, and the reasons."""

import numpy as np
import pytest

from tidings.engine.ranking.network import LINEAR, Network
from tidings.engine.ranking.signals import FEATURE_NAMES, SIGNALS, F
from tidings.engine.ranking.weights import network_arrays
from tidings.engine.settings import DAY, HOUR
from tidings.rules import Rule


def fill(site, topic, count, readers):
    ids = [site.publish(f"{topic} {number}", topic, age=HOUR) for number in range(count)]
    for article_id in ids:
        site.crowd(readers, article_id)
    return ids


@pytest.mark.parametrize("distinct_stories", [True, False])
@pytest.mark.parametrize(
    "tellings",
    [
        [{"title": "Storm closes the harbour at Bergen"}, {"title": "UPDATE: Storm closes the harbour at Bergen!"}],
        [{"title": "国务院部署推进不动产统一登记工作"}, {"title": "国务院部署推进不动产统一登记工作(图)"}],
        [{"story": "storm"}, {"story": "storm"}],
    ],
)
def test_a_story_is_told_once(new_site, tellings, distinct_stories):
    site = new_site(distinct_stories=distinct_stories)
    fill(site, "food", 10, readers=1)
    for name, fields, readers in zip(("first", "second"), tellings, (20, 10), strict=True):
        site.crowd(readers, site.publish(name, **fields))
    ids = site.list_for("stranger")
    assert (len(ids), ids[0], "second" in ids) == (10, "first", not distinct_stories)


def test_headlines_on_one_pattern_are_different_stories(site):
    fill(site, "food", 10, readers=1)
    for city in ("Oslo", "Rome"):
        site.crowd(10, site.publish(city, title=f"Snow falls in {city}"))
    assert {"Oslo", "Rome"} <= set(site.list_for("stranger"))


def test_a_repeated_story_is_better_than_a_gap(site):
    assert len({site.publish(name, story="storm") for name in "abc"} & set(site.list_for("stranger"))) == 3


@pytest.mark.parametrize(("cluster_share", "sport_readers", "expected"), [(0.7, 3, 7), (1, 3, 10), (0.7, 150, 10)])
def test_one_cluster_gives_way_only_to_good_alternatives(new_site, cluster_share, sport_readers, expected):
    site = new_site(cluster_share=cluster_share)
    sport, _ = fill(site, "sport", 10, sport_readers), fill(site, "food", 5, readers=1)
    assert len(set(sport) & set(site.list_for("stranger"))) == expected


@pytest.mark.parametrize(("explore_share", "expected"), [(0, set()), (0.1, {"cold"}), (0.3, {"cold"})])
def test_a_cold_article_gets_a_place_with_readers_whom_it_suits(new_site, explore_share, expected):
    site = new_site(explore_share=explore_share)
    site.do("fan", site.publish("read", "sport"))
    popular = fill(site, "sport", 7, readers=30) + fill(site, "science", 7, readers=30)
    site.publish("cold", "sport", age=HOUR)
    site.publish("cold but foreign", "food")
    site.publish("unread but old", "sport", age=DAY)
    assert set(site.list_for("fan")) - set(popular) == expected


def test_exploration_passes_over_what_is_like_a_dislike(site):
    site.do("ann", site.publish("disliked", "food"), kind="dislike")
    fill(site, "sport", 10, readers=30)
    site.publish("cold", "food")
    assert ("cold" in site.list_for("ann"), "cold" in site.list_for("stranger")) == (False, True)


def test_no_rule_moves_a_pin(site):
    pinned = [site.publish(f"pinned {number}", story="one story", age=DAY) for number in range(10)]
    site.publish("cold", "food")
    site.engine.editorial.replace(Rule(rule_id=name, action="pin", until=2e9, article_id=name) for name in pinned)
    assert set(site.list_for("stranger")) == set(pinned)


@pytest.fixture
def paper(site):
    """For Ann, each article stands out in one way."""
    site.do("ann", site.publish("read", "science", age=DAY, section="lab", title="Comets"))
    site.do("ann", site.publish("disliked", "science", story="alike", age=DAY), kind="dislike")
    site.publish("alike", "science", story="read", age=2 * DAY)
    site.publish("same section", "unknown", age=2 * DAY, section="lab")
    site.crowd(2, "read", site.publish("follower", "unknown", age=2 * DAY))
    site.crowd(30, site.publish("popular", "unknown", age=2 * DAY))
    site.publish("fresh", "unknown", age=7 * HOUR)
    return site


def reasons_of(site):
    return {item.article_id: item.reasons for item in site.items("ann", explain=True)}


def test_reasons_say_what_is_true(paper):
    said = {name: {(r.signal, r.text, r.article_id) for r in reasons} for name, reasons in reasons_of(paper).items()}
    assert said == {
        "alike": {("similar", "Like “Comets”", "read"), ("interest", "You read about science", None)},
        "same section": {("section", "You read lab", None)},
        "follower": {("read_next", "Read by others after “Comets”", "read")},
        "popular": {("trending", "Trending", None)},
        "fresh": {("new", "New", None)},
    }


def test_a_reason_weighs_what_its_signal_adds_to_the_score(paper):
    rows, features = paper.engine.features(paper.reader("ann"), paper.now)
    added = (features - features.mean(axis=0)) * Network.built_in().weights[:, LINEAR]
    reasons = reasons_of(paper)
    for article_id, by_feature in zip(paper.engine.catalogue.ids[rows], added, strict=True):
        for reason in reasons[article_id]:
            assert reason.weight == pytest.approx(
                by_feature[[each for each in F if each.reason == reason.signal]].sum(), abs=1e-3
            )


def test_a_signal_that_the_model_ignores_is_never_a_reason(paper, new_site):
    network = Network.built_in()
    network.weights[np.array(SIGNALS["similar"])] = 0
    blind = new_site(new_site.model(ranker=network_arrays([network, network]), ranker_features=FEATURE_NAMES))
    blind.log = paper.log
    assert [reason.signal for reason in reasons_of(blind)["alike"]] == ["interest"]
