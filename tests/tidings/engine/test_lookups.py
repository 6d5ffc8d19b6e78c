import pytest

from tests.support.planted import PlantedSite
from tidings.engine import lookups
from tidings.engine.engine import Engine
from tidings.engine.query import Query
from tidings.engine.settings import EngineSettings
from tidings.events import Article, Item
from tidings.models import Embeddings, Model
from tidings.rules import Rule

NOW = 1.7e9
TITLES = ["Ferry strike ends", "Ferry strike ends!", "Ferry fares rise", "Quiz of the week"]


def untrained_engine(titles, **settings):
    engine = Engine(Model.untrained(), EngineSettings(**settings))
    articles = [Article(title, title, NOW - age) for age, title in enumerate(titles)]
    engine.catalogue.put(articles, Embeddings.blank(len(titles)), NOW)
    return engine


def ids(items):
    return [item.article_id for item in items]


def test_before_a_model_similar_goes_by_the_headline():
    assert ids(lookups.similar(untrained_engine(TITLES), TITLES[0], NOW, Query(n=1))) == ["Ferry fares rise"]
    assert ids(lookups.similar(untrained_engine(TITLES, distinct_stories=False), TITLES[0], NOW)) == TITLES[1:]


def test_a_retelling_is_used_only_to_fill_the_list():
    engine = untrained_engine(TITLES)
    assert ids(lookups.trending(engine, NOW, Query(n=3))) == [TITLES[0], *TITLES[2:]]
    assert ids(lookups.trending(engine, NOW, Query(n=4))) == TITLES


def test_an_empty_catalogue():
    engine = Engine(Model.untrained(), EngineSettings())
    assert lookups.trending(engine, NOW) == lookups.clusters(engine, NOW, 3) == []
    assert lookups.hidden(engine, ["unknown"], NOW) == set()


def test_before_a_model_all_articles_are_in_no_cluster():
    (noise,) = lookups.clusters(untrained_engine(TITLES), NOW, 2)
    assert (noise.number, noise.articles, noise.place, ids(noise.leaders)) == (-1, 4, (0, 0), TITLES[:2])


def rules(*actions_and_targets):
    return [
        Rule(rule_id=str(number), action=action, until=4e9, **target)
        for number, (action, target) in enumerate(actions_and_targets)
    ]


@pytest.mark.parametrize(("recipe", "noise"), [("learned", {"noise"}), ("paper", set())])
def test_one_articles_eligibility_agrees_with_the_lists(recipe, noise):
    site = PlantedSite(PlantedSite.model(recipe=recipe))
    states = {
        "plain": {"section": "home", "tags": ("fine",)},
        "noise": {"topic": "unknown"},
        "pinned noise": {"topic": "unknown"},
        "embargoed": {"age": -3600},
        "expired": {"expires_at": site.now - 1},
        "withdrawn": {"withdrawn": True},
        "by id": {},
        "by section": {"section": "bets"},
        "by tag": {"tags": ("fine", "odds")},
    }
    names = [site.publish(name, **state) for name, state in states.items()]
    blocks = [{"article_id": "by id"}, {"article_id": "to come"}, {"section": "bets"}, {"tag": "odds"}]
    pins = [{"article_id": "pinned noise"}, {"article_id": "by tag"}]
    site.engine.editorial.replace(rules(*(("block", each) for each in blocks), *(("pin", each) for each in pins)))
    listed = set(site.list_for("stranger"))

    assert listed == {"plain", "pinned noise"} | noise
    assert {name for name in names if lookups.article_facts(site.engine, name, site.now).recommendable} == listed
    assert set(ids(lookups.trending(site.engine, site.now))) == listed
    assert lookups.count_recommendable(site.engine, site.now) == len(listed)
    assert lookups.hidden(site.engine, [*names, "to come", "unknown"], site.now) == {*names[5:], "embargoed", "to come"}


def test_facts_of_articles_and_readers():
    site = PlantedSite()
    site.do("ann", site.publish("match"), site.publish("recipe", "food"), "not yet published")
    reader, engine = site.reader("ann"), site.engine

    recipe = lookups.article_facts(engine, "recipe", site.now)
    assert (recipe.article.article_id, recipe.keywords, recipe.counts["reads"]) == ("recipe", ["food"], 1)
    assert lookups.article_facts(engine, "not yet published", site.now).article is None
    assert lookups.article_facts(engine, "unknown", site.now) is None
    items = lookups.detailed(engine, [Item("unknown", 2), Item("recipe", 1)])
    assert [(item.article, item.cluster) for item in items] == [(None, None), (recipe.article, 3)]
    assert (lookups.catalogue_size(engine), lookups.count_titled(engine)) == (3, 2)
    facts = lookups.reader_facts(engine, reader, site.now, recent=1)
    assert (facts.reads, list(facts.membership), facts.recent) == (3, [0, 3], [recipe.article])


def test_pins_and_boosts_do_not_move_the_trending_lookup():
    engine = untrained_engine(TITLES)
    engine.editorial.replace(rules(("pin", {"article_id": TITLES[3]}), ("boost", {"article_id": TITLES[2]})))
    assert ids(lookups.trending(engine, NOW)) == TITLES
