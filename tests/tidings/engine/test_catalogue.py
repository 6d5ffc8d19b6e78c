import random

import pytest

from tidings.engine.catalogue.retention import MOST_UNKNOWN
from tidings.engine.lookups import trending
from tidings.engine.query import Query
from tidings.engine.settings import DAY, HOUR
from tidings.events import Interaction
from tidings.rules import Rule
from tidings.selectors import parse


@pytest.fixture
def busy(new_site):
    """Far more articles than the leaderboards hold; the oldest three are alone in their section and tag."""
    site, rng = new_site(archive_articles=1000), random.Random(0)
    for number in range(1500):
        site.now += 60
        is_rare = number < 3
        site.publish(f"a{number}", number % 4, section="rare" if is_rare else "news", tags=("old",) if is_rare else ())
        site.see(Interaction(f"u{rng.randrange(200)}", f"a{rng.randint(max(0, number - 20), number)}"))
    return site


def rule(action, **target):
    return Rule(rule_id=action, action=action, until=4e9, **target)


def test_a_narrow_filter_finds_articles_that_are_on_no_leaderboard(busy):
    assert set(busy.list_for("new", Query(where=parse({"section": ["rare", "absent"]})))) == {"a0", "a1", "a2"}
    assert set(busy.list_for("new", Query(where=parse({"tags": "old"}), exclude_ids=["a1"]))) == {"a0", "a2"}
    assert set(busy.list_for("new", Query(where=parse({"not": {"section": "news"}})))) == {"a0", "a1", "a2"}
    assert set(busy.list_for("new", Query(max_age=150))) == {"a1497", "a1498", "a1499"}
    assert busy.list_for("new", Query(where=parse({"section": "rare", "not": {"tags": "old"}}))) == []


def test_a_reader_who_has_read_nearly_everything_gets_the_rest(busy):
    busy.see(*(Interaction("keen", f"a{number}") for number in range(10, 1500)))
    assert set(busy.list_for("keen")) == {f"a{number}" for number in range(10)}


def test_rules_pin_boost_and_block(busy):
    best = busy.list_for("new")[0]
    busy.engine.editorial.replace([rule("pin", article_id="a700"), rule("block", article_id=best)])
    assert busy.list_for("new")[0] == "a700"
    assert best not in busy.list_for("new")

    busy.see(Interaction("reader", "a700"))
    assert "a700" not in busy.list_for("reader")

    busy.engine.editorial.replace([rule("pin", article_id="a700"), rule("block", section="news")])
    assert set(busy.list_for("new")) == {"a0", "a1", "a2"}

    busy.engine.editorial.replace([])
    second = busy.list_for("new")[5]
    busy.engine.editorial.replace([rule("boost", article_id=second, factor=1000)])
    assert busy.list_for("new")[0] == second


def test_embargo_and_expiry_follow_the_time_that_is_asked(busy):
    busy.publish("scoop", published_at=busy.now + HOUR, expires_at=busy.now + HOUR + 600)
    assert "scoop" not in busy.list_for("new")
    busy.now += HOUR
    (ranking,) = busy.engine.rank(busy.reader("new"), busy.now)
    assert "scoop" in [item.article_id for item in ranking.items]
    assert ranking.valid_until == busy.now + 600
    busy.now += 600
    assert "scoop" not in busy.list_for("new")


def test_sweeping_keeps_what_is_within_retention_as_it_was(busy):
    busy.now += 89.5 * DAY
    before = busy.list_for("u7"), busy.facts("a1400"), busy.reader("u7").membership(0)
    dropped = busy.engine.catalogue.sweep(busy.now)

    assert "a0" in dropped
    assert busy.engine.catalogue.size == 1500 - len(dropped) == 1000
    assert (busy.list_for("u7"), busy.facts("a1400"), busy.reader("u7").membership(0)) == before


@pytest.mark.parametrize(("archive", "clusters"), [(0, []), (1, [2])])
def test_a_read_of_a_long_idle_article_counts_while_the_archive_has_room(new_site, archive, clusters):
    site = new_site(archive_articles=archive)
    site.publish("old", cluster=2)
    site.now += 400 * DAY
    site.engine.catalogue.sweep(site.now)
    site.see(Interaction("u", "old"))

    assert list(site.reader("u").membership(0)) == clusters
    assert site.list_for("someone else") == []


def test_a_large_batch_gives_each_reader_the_list_that_they_would_get_alone(busy):
    user_ids = [f"u{number % 250}" for number in range(1300)]
    readers = busy.engine.readers(user_ids, list(map(busy.roster.records.get, user_ids)), busy.now)
    for query in (Query(), Query(where=parse({"section": "rare"}))):
        alone = {user_id: busy.engine.rank(busy.reader(user_id), busy.now, query)[0] for user_id in set(user_ids)}
        assert busy.engine.rank(readers, busy.now, query) == list(map(alone.get, user_ids))


def test_trending_from_the_board_is_what_a_search_of_everything_gives(busy):
    def ids(**query):
        return [item.article_id for item in trending(busy.engine, busy.now, Query(**query))]

    best = ids(n=100)
    assert ids(n=10) == best[:10]
    busy.engine.editorial.replace([rule("block", article_id=best[0])])
    busy.publish(best[1], withdrawn=True)
    assert ids(n=5, exclude_ids=[best[2]]) == best[3:8]


def test_made_up_ids_have_their_own_room(new_site):
    site = new_site(max_articles=100)
    site.publish("real")
    site.see(Interaction("ada", "on its way"), Interaction("bob", "on its way"))
    for batch in range(15):
        site.now += 60
        site.see(*(Interaction("bot", f"made-up {batch} {number}", "impression") for number in range(4000)))
        site.engine.catalogue.sweep(site.now)
        assert site.engine.catalogue.size <= MOST_UNKNOWN + 1

    assert site.list_for("u") == ["real"]
    assert site.facts("on its way")["reads"] == 2


@pytest.mark.parametrize("first_date", [-400 * DAY, -100 * DAY, -9 * HOUR, 30 * DAY])
def test_a_corrected_date_is_as_if_it_had_been_right(new_site, first_date):
    site = new_site()
    for number in range(5000):
        site.publish(str(number), published_at=site.now - HOUR - number)
    site.publish("story", published_at=site.now + first_date)
    site.list_for("u")
    site.publish("story")

    assert site.list_for("u")[0] == site.list_for("u", Query(ranker="latest"))[0] == "story"


def test_an_early_click_does_not_close_an_article(new_site):
    site = new_site()
    site.see(Interaction("broken clock", "a", at=site.now - 89 * DAY))
    site.publish("a")
    site.now += 5 * DAY

    assert (site.list_for("u"), site.list_for("broken clock")) == (["a"], [])


@pytest.mark.parametrize("gap", [0, 0.2], ids=["at once", "five a second"])
def test_a_flood_of_undated_articles_is_not_breaking_news(new_site, gap):
    site = new_site()
    site.publish("earlier", published_at=site.now - 5 * HOUR)
    site.publish("breaking", published_at=None)
    site.now += 3
    for number in range(400):
        site.now += gap
        site.publish(str(number), published_at=None)
        site.list_for("u")

    assert site.list_for("u")[:2] == site.list_for("u", Query(ranker="latest"))[:2] == ["breaking", "earlier"]
    assert len(site.list_for("u", Query(max_age=HOUR))) == 10


@pytest.mark.parametrize("others", [0, 200], ids=["of one story", "in a cycle"])
def test_one_ids_impressions_count_as_one(new_site, others):
    site, calm = new_site(), new_site()
    for each, times in ((site, 300), (calm, 1)):
        for name in ("top", "next"):
            each.publish(name)
        each.see(*(Interaction("bot", name, "impression") for name in ["top", *map(str, range(others))] * times))

    assert site.engine.rank(site.reader("u"), site.now) == calm.engine.rank(calm.reader("u"), calm.now)
    assert site.facts("top")["shown"] == 300


def test_rules_follow_edits_as_if_applied_afresh(new_site):
    site, rng = new_site(), random.Random(0)
    rules = [
        Rule(rule_id=str(number), action=action, until=2e9, **{field: value})
        for number, (action, field, value) in enumerate(
            [("boost", "section", "x"), ("boost", "tag", "y"), ("block", "tag", "z"), ("pin", "article_id", "3")]
        )
    ]
    site.engine.editorial.replace(rules)
    for _ in range(200):
        site.publish(str(rng.randrange(12)), section=rng.choice("xyz"), tags=tuple(rng.sample("xyz", rng.randrange(3))))
        followed = site.engine.rank(site.reader("u"), site.now)
        if rng.random() < 0.3:
            site.engine.editorial.replace(rules)
            assert site.engine.rank(site.reader("u"), site.now) == followed


def test_counters_come_back_from_a_dump(busy, new_site):
    copy, catalogue = new_site(), busy.engine.catalogue
    copy.now, copy.roster = busy.now, busy.roster
    copy.engine.catalogue.restore(catalogue.counted())
    for number, article in reversed(list(enumerate(catalogue.articles[: catalogue.size]))):
        fields = {name: getattr(article, name) for name in ("published_at", "section", "tags")}
        copy.publish(article.article_id, number % 4, **fields)

    assert [copy.list_for(f"u{n}") for n in range(20)] == [busy.list_for(f"u{n}") for n in range(20)]


def test_given_candidates_are_all_ordered_with_unknown_ones_last(busy):
    busy.see(Interaction("u", "a1499"))
    items = busy.engine.order(busy.reader("u"), ["nobody knows", "a0", "a1499", "a0"], busy.now).items
    assert [item.article_id for item in items] == ["a1499", "a0", "nobody knows"]
    assert items[0].score > items[1].score > items[2].score
