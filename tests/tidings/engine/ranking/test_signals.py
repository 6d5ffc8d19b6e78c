"""The built-in weights, on sites where one signal is all that differs."""

import math

import numpy as np
import pytest

from tidings.engine.settings import DAY, HOUR


def test_a_new_reader_gets_what_is_popular_and_fresh(site):
    for name, age in (("popular", HOUR), ("fresh", 60), ("stale", 5 * DAY)):
        site.publish(name, age=age)
    site.crowd(20, "popular")
    assert site.list_for("stranger") == ["popular", "fresh", "stale"]


def test_each_reader_gets_their_own_topic(site):
    for topic in site.topics:
        site.do(f"{topic} fan", *(site.publish(f"old {topic} {n}", topic, age=DAY) for n in range(4)))
        site.publish(f"new {topic}", topic)
    assert [site.list_for(f"{topic} fan")[0] for topic in site.topics] == [f"new {topic}" for topic in site.topics]


def test_a_niche_interest_is_reached_behind_hundreds_of_likelier_articles(site):
    site.do("cook", *(site.publish(f"recipe {n}", "food", age=DAY) for n in range(4)))
    site.publish("wanted", "food", age=HOUR)
    for number in range(300):
        site.crowd(1, site.publish(f"match {number}"))
    assert "wanted" in site.list_for("cook")


def test_of_two_interests_the_later_counts_for_more(site):
    for topics, user_id in ((("sport", "food"), "to food"), (("food", "sport"), "to sport")):
        for topic in topics:
            site.now += 60
            site.do(user_id, *(site.publish(f"{user_id} {topic} {n}", topic) for n in range(5)))
    candidates = site.publish("sport", "sport"), site.publish("food", "food")
    assert [next(iter(site.scores(user_id, *candidates))) for user_id in ("to food", "to sport")] == ["food", "sport"]


def test_what_others_read_next_comes_first(site):
    first, second, elsewhere, other = (site.publish(name, "unknown") for name in "abcd")
    site.crowd(5, first, second)
    site.crowd(6, elsewhere, other)
    site.do("ann", first)
    assert site.list_for("ann")[0] == second


def test_a_share_weighs_more_than_a_click(site):
    site.do("ann", site.publish("clicked", "unknown"))
    site.do("bo", site.publish("shared", "unknown"), kind="share")
    assert site.list_for("stranger") == ["shared", "clicked"]


def test_an_article_that_is_shown_and_passed_over_falls(site):
    passed_over, unshown = site.publish("passed over", "unknown"), site.publish("unshown", "unknown")
    for number in range(100):
        site.do(f"reader {number}", passed_over, kind="impression")
    assert site.list_for("stranger") == [unshown, passed_over]


def test_a_bot_cannot_make_an_article_trend(site):
    pushed, liked = site.publish("pushed", "unknown"), site.publish("liked", "unknown")
    site.crowd(3, liked)
    for kind in ("click", "comment", "like", "share") * 250:
        site.now += 0.01
        site.do("bot", pushed, kind=kind)
    assert site.list_for("stranger") == [liked, pushed]


def test_a_bot_that_reads_everything_soon_counts_for_nothing(site):
    site.do("bot", *(site.publish(f"a{number}", "unknown") for number in range(40)))
    site.do("ann", site.publish("read by a person", "unknown"))
    scores = site.scores("stranger", "a0", "a39", "read by a person")
    assert scores["a39"] < scores["a0"] - 2
    assert scores["a0"] == scores["read by a person"]


def test_a_dislike_lowers_similar_articles_for_that_reader_alone(site):
    candidates = site.publish("sport", "sport"), site.publish("food", "food")
    disliked = site.publish("disliked", "sport")
    before = site.scores("ann", *candidates)
    site.do("ann", disliked, kind="dislike")
    after = site.scores("ann", *candidates)
    assert after["sport"] < before["sport"] - 1
    assert after["food"] == pytest.approx(before["food"], abs=0.5)
    assert site.scores("bo", *candidates) == before


def test_many_dislikes_lower_an_article_for_everyone(site):
    disliked, other = site.publish("disliked", "unknown"), site.publish("other", "unknown")
    for number in range(10):
        site.do(f"critic {number}", disliked, kind="dislike")
    assert site.list_for("stranger") == [other, disliked]


def test_the_paper_recipe_scores_membership_times_rarity_and_leaves_noise_out(new_site):
    site = new_site(new_site.model(recipe="paper", ranker={"rarity": np.array([1, 1, 1, 3, 1])}))
    site.do("ann", *(site.publish(f"match {n}", "sport") for n in range(3)), site.publish("recipe", "food"))
    for topic in ("sport", "food", "science", "unknown"):
        site.crowd(50 * (topic == "science"), site.publish(topic, topic))
    sport, food = math.log(4), 3 * math.log(2)
    expected = {"food": food / math.hypot(sport, food), "sport": sport / math.hypot(sport, food), "science": 0}
    assert {item.article_id: item.score for item in site.items("ann")} == pytest.approx(expected, abs=2e-4)


def test_the_paper_recipe_fills_a_list_from_the_strongest_cluster(new_site):
    site = new_site(new_site.model(recipe="paper"))
    site.do("cook", site.publish("read", "food"))
    for number in range(20):
        site.publish(f"food {number}", "food", age=DAY)
    for number in range(100):
        site.publish(f"sport {number}")
    assert [article_id.split()[0] for article_id in site.list_for("cook")] == ["food"] * 10
