import math

import numpy as np
import pytest
from msgspec.structs import replace

from offline.evaluation import summaries
from offline.evaluation.clustering import agreement
from offline.settings import TrainSettings
from offline.training import train
from tidings.events import Article


@pytest.fixture
def summarise(monkeypatch):
    monkeypatch.setattr(summaries, "_MIN_TSNE_ARTICLES", math.inf)

    def run(articles, shown=None, **settings):
        model = train(articles, TrainSettings(recipe="paper", **settings))
        return summaries.ArticleSample(articles[:shown], seed=0).summarise("model", model)

    return run


@pytest.fixture
def articles(site):
    return [event for event in site if isinstance(event, Article)][:120]


def test_chance_is_what_unrelated_labels_score_and_not_zero():
    rng = np.random.default_rng(1)
    found = agreement(rng.integers(32, size=300), [f"section {number}" for number in rng.integers(15, size=300)])
    assert found.shuffled_nmi > 0.2
    assert (found.shuffled_nmi, found.shuffled_purity) == pytest.approx((found.nmi, found.purity), abs=0.03)


def test_chance_stays_low_beside_a_perfect_match():
    found = agreement(np.arange(400) % 4, list("abcd" * 100))
    assert (found.nmi, found.purity) == (1, 1)
    assert (found.shuffled_nmi, found.shuffled_purity) == pytest.approx((0, 0.3), abs=0.03)


def test_the_cards_add_up_to_purity_when_some_articles_have_no_label(summarise, articles):
    partly = [replace(each, section=None) if number % 3 else each for number, each in enumerate(articles)]
    model = summarise(partly, topic_count=4, cluster_count=3)
    assert sum(group.labelled for group in model.clusters) == 40
    agreeing = sum(group.label_share * group.labelled for group in model.clusters)
    assert agreeing / 40 == pytest.approx(model.cluster_agreement.purity)


def test_a_topic_without_articles_is_counted_and_gets_no_card(summarise, articles):
    model = summarise(articles, shown=3, topic_count=8)
    assert 0 < len(model.topics) < model.topic_count
    assert all(group.headlines for group in model.topics + model.clusters)


@pytest.mark.parametrize(
    ("titles", "wanted", "unwanted"),
    [
        (["Jeg er ikke glad for renten på boliglån", "Holdet vandt kampen på et sent mål"], "kampen", {"på", "jeg"}),
        (["Как банк поднял ставку и что это значит", "Он не был на матче, но все знают счёт"], "банк", {"как", "на"}),
        (["国务院发布不动产登记条例", "乌克兰议会通过决议"], "乌克兰", {"克兰", "务院", "动产"}),
    ],
)
def test_keywords_outside_english_are_whole_words_that_mean_something(summarise, titles, wanted, unwanted):
    articles = [Article(f"a{number}", f"{titles[number % 2]} {number}", 1_700_000_000) for number in range(12)]
    model = summarise(articles, topic_count=4, cluster_count=2)
    for groups in (model.clusters, model.topics):
        words = {word for group in groups for word in group.keywords}
        assert wanted in words
        assert not unwanted & words
