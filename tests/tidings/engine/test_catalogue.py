import random

import pytest

from tidings.engine.lookups import trending
from tidings.engine.query import Query
from tidings.engine.settings import DAY, HOUR
from tidings.events import Interaction
from tidings.rules import Rule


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
    assert set(busy.list_for("new", Query(sections=["rare", "absent"]))) == {"a0", "a1", "a2"}
    assert set(busy.list_for("new", Query(tags=["old"], exclude_ids=["a1"]))) == {"a0", "a2"}
    assert set(busy.list_for("new", Query(exclude_sections=["news"]))) == {"a0", "a1", "a2"}
    assert set(busy.list_for("new", Query(max_age=150))) == {"a1497", "a1498", "a1499"}
    assert busy.list_for("new", Query(sections=["rare"], exclude_tags=["old"])) == []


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
    readers = busy.engine.readers(user_ids, list(map(busy.records.get, user_ids)), busy.now)
    for query in (Query(), Query(sections=["rare"])):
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


def test_made_up_ids_are_the_first_to_go_at_the_cap(new_site):
    site = new_site(max_articles=100)
    site.publish("real")
    site.now += 60
    site.see(*(Interaction("bot", f"made-up {number}") for number in range(500)))
    site.engine.catalogue.sweep(site.now)

    assert site.engine.catalogue.size <= 100
    assert site.list_for("u") == ["real"]


def test_counters_come_back_from_a_dump(busy, new_site):
    copy, catalogue = new_site(), busy.engine.catalogue
    copy.now, copy.records = busy.now, busy.records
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
