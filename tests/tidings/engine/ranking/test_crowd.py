"""Fatigue, factors, context, attention and priority, under the built-in weights."""

import random

import numpy as np
import pytest

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.ranking.network import LINEAR, Network
from tidings.engine.ranking.signals import FEATURE_NAMES, F
from tidings.engine.ranking.weights import network_arrays
from tidings.engine.settings import HOUR


def test_a_box_moves_on_after_five_showings_however_popular_its_stories(site):
    for number in range(20):
        site.crowd(1000 if number < 6 else 3, site.publish(str(number), site.topics[number % 4], age=HOUR))
    first = site.list_for("ann", n=6)
    for _ in range(5):
        site.do("ann", *first, kind="impression")
    assert len(set(first) & set(site.list_for("ann", n=6))) <= 3
    assert site.list_for("bo", n=6) == first


def test_factors_find_who_reads_what_and_survive_a_checkpoint(site):
    rng, groups = random.Random(0), [[site.publish(f"{group}{n}", "none") for n in range(60)] for group in "xy"]
    for reader in range(1500):
        site.do(f"u{reader}", *rng.sample(groups[reader % 2], 5))
    site.do("ann", *groups[0][:5])
    reader = site.reader("ann")
    _, features = site.engine.features(reader, site.now, site.engine.catalogue.rows_of(groups[0][5:] + groups[1][5:]))
    own, others = features[:, F.FACTORS_LONG].reshape(2, -1)
    assert np.mean(own[:, None] > others) > 0.95

    restored = Catalogue(4, site.engine.settings)
    restored.restore(counted := site.engine.catalogue.counted())
    assert all(table.tobytes() == counted[name].tobytes() for name, table in restored.counted().items())


def test_a_context_gets_what_is_read_there(site):
    for number in range(200):
        site.crowd(20, site.publish(f"national {number}"), context={"region": f"r{number % 20}"})
    for region in ("north", "south"):
        site.crowd(15, site.publish(region, age=HOUR), context={"region": region})
    for number in range(100):
        site.publish(f"newer {number}")
    site.do("ann", "national 0", kind="impression", context={"region": "north"})

    assert site.list_for("ann")[0] == "north"
    assert site.list_for("ann", context=(("region", "south"),))[0] == "south"
    assert {"north", "south"}.isdisjoint(site.list_for("stranger"))


@pytest.mark.parametrize("is_time_sent_later", [False, True])
def test_bait_sinks(site, is_time_sent_later):
    for name, readers, seconds in (("bait", 100, 3), ("solid", 50, 90)):
        site.publish(name)
        for reader in range(readers):
            site.do(f"{name} {reader}", *[name] * is_time_sent_later)
            site.do(f"{name} {reader}", name, dwell_seconds=seconds)
    assert site.list_for("stranger") == ["solid", "bait"]


def test_a_bounce_says_less_of_a_reader_and_the_longest_time_counts(site):
    for topic, times in (("sport", [60, 2]), ("food", [2])):
        for number in range(3):
            for seconds in times:
                site.do("ann", site.publish(f"{topic} {number}", topic), dwell_seconds=seconds)
        site.publish(topic, topic)
    assert site.list_for("ann") == ["sport", "food"]
    assert list(site.reader("ann").membership(0)) == [site.topics.index("sport")]


def test_the_desk_has_a_say(site):
    for priority in (1, 5, 3):
        site.publish(str(priority), priority=priority)
    site.publish("none")
    scores = site.scores("ann", "1", "3", "5", "none")
    assert scores["5"] > scores["3"] == scores["none"] > scores["1"]


def test_no_list_fills_with_unread_stories_while_proven_ones_exist(new_site):
    network = Network.built_in()
    network.weights[F.UNREAD, LINEAR] = 20
    site = new_site(new_site.model(ranker=network_arrays([network] * 2), ranker_features=FEATURE_NAMES))
    for number in range(20):
        site.publish(f"unread {number}", site.topics[number % 4])
        site.crowd(5, site.publish(f"proven {number}", site.topics[number % 4]))
    assert sum(name.startswith("proven") for name in site.list_for("ann")) == 5


def test_a_candidate_is_placed_against_the_way_that_the_reader_goes_through_time(site):
    names = [site.publish(name, age=hours * HOUR) for hours, name in enumerate("abcd")]
    site.do("ann", "b", "c")
    site.do("bo", "c", "b")
    site.do("cy", "b")
    for reader, same_way in ("ann", [-1, 1]), ("bo", [1, -1]), ("cy", [0, 0]):
        _, features = site.engine.features(site.reader(reader), site.now, site.engine.catalogue.rows_of(names[::3]))
        assert (features[:, F.NEWER].tolist(), features[:, F.SAME_WAY].tolist()) == ([1, 0], same_way)


def test_a_sections_share_of_the_output_does_not_grow_with_the_site(site):
    names = [site.publish(str(number), section="rare" if number < 25 else "usual") for number in range(100)]
    _, features = site.engine.features(site.reader("ann"), site.now, site.engine.catalogue.rows_of(names[::99]))
    assert np.exp(features[:, F.SECTION_OUTPUT_SHARE]) == pytest.approx([0.25, 0.75], abs=0.02)
