from tidings.engine import lookups
from tidings.engine.engine import Engine
from tidings.engine.query import Query
from tidings.engine.settings import EngineSettings
from tidings.events import Article
from tidings.models import Embeddings, Model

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
    assert ids(lookups.similar(untrained_engine(TITLES), 0, NOW, Query(n=1))) == ["Ferry fares rise"]
    assert ids(lookups.similar(untrained_engine(TITLES, distinct_stories=False), 0, NOW)) == TITLES[1:]


def test_a_retelling_is_used_only_to_fill_the_list():
    engine = untrained_engine(TITLES)
    assert ids(lookups.trending(engine, NOW, Query(n=3))) == [TITLES[0], *TITLES[2:]]
    assert ids(lookups.trending(engine, NOW, Query(n=4))) == TITLES


def test_an_empty_catalogue():
    engine = Engine(Model.untrained(), EngineSettings())
    assert lookups.trending(engine, NOW) == lookups.clusters(engine, NOW, 3) == []
    assert lookups.allowed(engine, ["unknown"]) == ["unknown"]


def test_before_a_model_all_articles_are_in_no_cluster():
    (noise,) = lookups.clusters(untrained_engine(TITLES), NOW, 2)
    assert (noise.number, noise.articles, noise.place, ids(noise.leaders)) == (-1, 4, (0, 0), TITLES[:2])
