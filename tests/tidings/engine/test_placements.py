from collections import Counter
from itertools import product

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidings.engine.placing import page
from tidings.engine.query import Query
from tidings.engine.settings import DAY, HOUR
from tidings.events import Interaction
from tidings.placements import Placement
from tidings.rules import Rule

PREMIUM = {"attributes.premium": True}


def placed(name="front", **fields):
    return Query().placed(name, msgspec.convert(fields, Placement).checked())


def rules(site, *each):
    site.engine.editorial.replace(
        Rule(rule_id=str(age), until=4e9, created_at=age, **one) for age, one in enumerate(each)
    )


def best_possible(counts, n, per_section, least, most):
    """The most premium articles up to `least`, and then the longest list, by trying every count for every section."""
    choices = [
        [(free, paid) for free in range(frees + 1) for paid in range(paids + 1) if free + paid <= per_section]
        for frees, paids in counts
    ]
    totals = ((sum(paid for _, paid in each), sum(map(sum, each))) for each in product(*choices))
    return max((min(paid, least), length) for paid, length in totals if paid <= most and length <= n)


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.booleans(), st.booleans()), max_size=14),
    st.integers(1, 7),
    st.integers(1, 2),
    st.tuples(st.integers(0, 3), st.integers(0, 3)).map(sorted),
    st.sampled_from(["default", "trending", "latest"]),
)
def test_maxima_hold_and_minima_and_length_are_the_best_that_the_catalogue_allows(
    new_site, articles, n, per_section, bounds, ranker
):
    site, (least, most) = new_site(), (min(bounds[0], n), bounds[1])
    for number, (section, is_premium, is_read) in enumerate(articles):
        site.now += 60
        site.publish(str(number), section=f"s{section}", attributes={"premium": is_premium})
        site.see(Interaction("u" if is_read and number % 2 else "other", str(number)))
    unread = Counter(each[:2] for number, each in enumerate(articles) if not (each[2] and number % 2))
    limits = [{"by": "section", "max": per_section}, {"where": PREMIUM, "min": least, "max": most}]
    listed = site.list_for("u", placed(n=n, limits=limits, ranker=ranker))
    shown, counts = [articles[int(name)] for name in listed], [(unread[s, False], unread[s, True]) for s in range(4)]
    paid = sum(is_premium for _, is_premium, _ in shown)
    assert len(set(listed)) == len(listed)
    assert max(Counter(section for section, _, _ in shown).values(), default=0) <= per_section
    assert paid <= most
    assert (min(paid, least), len(shown)) == best_possible(counts, n, per_section, least, most)


@pytest.mark.parametrize("ranker", ["default", "trending", "latest", "paper"])
def test_quotas_reach_articles_that_are_on_no_leaderboard(new_site, ranker):
    site = new_site()
    for number in range(300):
        site.publish(f"culture{number}", section="culture", published_at=site.now - 40 * DAY - number)
    site.publish("paid", section="money", attributes={"premium": True}, published_at=site.now - 60 * DAY)
    site.publish("free", section="money", published_at=site.now - 61 * DAY)
    for number in range(1500):
        site.publish(f"sport{number}", section="sport", published_at=site.now - number)
    site.see(*(Interaction("u", f"culture{number}") for number in range(298)))
    limits = [{"by": "section", "max": 2}, {"where": PREMIUM, "min": 1}]
    listed = site.list_for("u", placed(n=6, limits=limits, ranker=ranker))
    assert len(listed) == 6
    assert {"paid", "free", "culture298", "culture299"} < set(listed)


def test_a_maximum_counts_each_of_an_articles_values_and_follows_edits(new_site):
    site = new_site()
    for name, tags in {"a": ("x", "y"), "b": ("y",), "c": ("x",), "d": (), "e": ()}.items():
        site.now -= HOUR
        site.publish(name, tags=tags)
    site.now += DAY
    query = placed(limits=[{"by": "tags", "max": 1}], ranker="latest", n=3)
    assert site.list_for("u", query) == ["a", "d", "e"]
    site.publish("a", tags=("x",))
    assert site.list_for("u", query) == ["a", "b", "d"]


@pytest.fixture
def sport(new_site):
    site = new_site()
    for number in range(12):
        site.publish(f"a{number}", section="sport" if number < 8 else "news", published_at=site.now - HOUR * number)
    return site


def test_pins_take_their_positions_beat_quotas_and_count_towards_them(sport):
    pins = [("a7", 3), ("a6", 3), ("a5", None), ("a11", 50)]
    rules(sport, *({"action": "pin", "article_id": name, "position": at, "placement": "front"} for name, at in pins))
    query = placed(n=6, ranker="latest", limits=[{"by": "section", "max": 3}])
    (ranking,) = sport.engine.rank(sport.reader("u"), sport.now, query)
    assert [item.article_id for item in ranking.items] == ["a5", "a8", "a6", "a7", "a9", "a11"]
    assert (scores := [item.score for item in ranking.items]) == sorted(scores, reverse=True)
    assert sport.list_for("u", placed("other", n=2, ranker="latest")) == ["a0", "a1"]


def test_a_pin_by_a_selector_is_on_the_newest_match_alone(sport):
    rules(sport, {"action": "pin", "where": {"section": "news"}})
    assert sport.list_for("u", placed(n=3, ranker="latest")) == ["a8", "a0", "a1"]
    sport.publish("embargoed", section="news", published_at=sport.now + HOUR)
    assert sport.list_for("u", placed(n=2, ranker="latest")) == ["a8", "a0"]
    sport.now += 2 * HOUR
    assert sport.list_for("u", placed(n=2, ranker="latest")) == ["embargoed", "a0"]


def test_a_block_beats_a_mute_which_beats_a_pin(sport):
    rules(
        sport,
        *({"action": "pin", "article_id": f"a{n}"} for n in (7, 9, 10)),
        {"action": "block", "where": {"article_id": "a10"}},
    )
    sport.roster.apply(
        Interaction("u", kind="preferences", at=1, mute=({"section": "sport"},), follow=({"section": "news"},))
    )
    assert sport.list_for("u", placed(ranker="latest")) == ["a9", "a8", "a11"]


def test_a_page_repeats_no_story_and_keeps_a_pin_for_its_box(sport):
    sport.publish("copy", title=sport.engine.catalogue.article("a0").title, published_at=sport.now - 1)
    sport.publish("copy of the pin", title=sport.engine.catalogue.article("a1").title, published_at=sport.now - 2)
    rules(sport, {"action": "pin", "article_id": "a1", "placement": "second", "position": 2})
    sport.engine.placements = dict.fromkeys(("first", "second"), Placement(n=2, ranker="latest"))
    lists = page(
        sport.engine, sport.reader("u"), sport.now, [Query(placement=name) for name in sport.engine.placements]
    )
    assert [[item.article_id for item in each.items] for each in lists] == [["a0", "a2"], ["a3", "a1"]]


@pytest.mark.parametrize("ranker", ["default", "trending", "latest"])
def test_a_follow_brings_in_what_no_leaderboard_has_and_says_so(new_site, ranker):
    site = new_site()
    site.publish("column", attributes={"author": "Night desk"}, published_at=site.now - HOUR)
    for number in range(300):
        site.publish(f"a{number}", published_at=site.now - number)
    assert "column" not in site.list_for("u", Query(ranker=ranker))
    site.roster.apply(
        Interaction("u", kind="preferences", at=1, follow=({"attributes.author": ["Night desk", "Other"]},))
    )
    (ranking,) = site.engine.rank(site.reader("u"), site.now, Query(explain=True, ranker=ranker))
    assert [item.reasons[0].text for item in ranking.items if item.article_id == "column"] == ["You follow Night desk"]


def test_each_reader_of_a_large_batch_gets_their_own_mutes(sport):
    user_ids = [f"u{number}" for number in range(700)]
    for number in range(0, 700, 3):
        sport.roster.apply(
            Interaction(f"u{number}", kind="preferences", at=1, mute=({"article_id": f"a{number % 11}"},))
        )
    lists = sport.engine.rank(sport.roster.readers(user_ids), sport.now, Query(n=12))
    for number, ranking in enumerate(lists):
        missing = {f"a{each}" for each in range(12)} - {item.article_id for item in ranking.items}
        assert missing == (set() if number % 3 else {f"a{number % 11}"})
    given = sport.engine.order(sport.reader("u3"), ["a3", "a4", "unknown"], sport.now)
    assert [item.article_id for item in given.items] == ["a4", "unknown"]
