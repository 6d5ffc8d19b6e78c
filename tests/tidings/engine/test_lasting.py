from tidings.engine.query import Query
from tidings.engine.settings import DAY, HOUR
from tidings.events import Interaction


def test_a_refreshed_story_is_fresh_again_until_it_is_read_again(new_site):
    site = new_site()
    site.publish("blog", published_at=(published := site.now))
    site.see(Interaction("reader", "blog"), Interaction("critic", "blog", "dislike"))
    site.see(*[Interaction("bored", "blog", "impression")] * 9)
    site.now += 5 * HOUR
    site.publish("other")
    site.now += 0.2
    site.see(Interaction("quick", "blog"))
    site.now += 0.2
    site.publish("blog", published_at=published, refreshed_at=site.now)
    assert site.list_for("reader", Query(ranker="latest", max_age=HOUR)) == ["blog", "other"]
    assert site.list_for("bored")[0] == site.list_for("quick")[0] == "blog"
    assert site.list_for("critic") == ["other"]
    site.now += 0.2
    site.see(Interaction("reader", "blog"))
    assert site.list_for("reader") == ["other"]


def test_a_refresh_brings_back_a_story_that_had_aged_out(new_site):
    site = new_site(archive_articles=0)
    site.publish("old", published_at=site.now - 200 * DAY, refreshed_at=site.now - DAY)
    assert site.engine.catalogue.sweep(site.now) == []
    assert site.list_for("u") == ["old"]


def test_an_evergreen_story_outlasts_retention_and_is_not_called_new(new_site):
    site = new_site(archive_articles=0)
    site.publish("guide", evergreen=True)
    site.publish("report")
    site.now += 400 * DAY
    for number in range(200):
        site.publish(f"a{number}", published_at=site.now - 3 * DAY)
    assert site.engine.catalogue.sweep(site.now) == ["report"]
    (ranking,) = site.engine.rank(site.reader("u"), site.now, Query(explain=True))
    assert ranking.items[0].article_id == "guide"
    assert "New" not in [reason.text for reason in ranking.items[0].reasons]
    assert "guide" not in site.list_for("u", Query(ranker="latest")) + site.list_for("u", Query(max_age=5 * DAY))
    site.see(Interaction("u", "guide"))
    assert "guide" not in site.list_for("u")
