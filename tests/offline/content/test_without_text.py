"""Models from a site's own vectors, and from clicks alone."""

import math

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.metrics import adjusted_rand_score

from offline.content import fit_content
from offline.settings import TrainSettings
from offline.training import train
from offline.untitled import with_implied_articles
from tidings.engine.engine import Engine
from tidings.engine.playback import Playback
from tidings.engine.query import Query
from tidings.engine.serving import check_servable
from tidings.engine.settings import EngineSettings
from tidings.errors import BadEventError, TidingsError
from tidings.events import Article, Interaction, Request, convert, time_of
from tidings.models import NOISE, Model

GIVEN = TrainSettings(encoder="given", cluster_count=5)
WIDTH = 200


def with_vectors(site, **changes):
    vectors = np.eye(WIDTH)[site.subjects] + np.random.default_rng(0).normal(0, 0.03, (len(site.subjects), WIDTH))
    return [replace(a, embedding=tuple(v), **changes) for a, v in zip(site.articles, vectors.tolist(), strict=True)]


@pytest.fixture(scope="module")
def model(site):
    odd = [Article("short", "Short", embedding=(1.0, 2.0)), Article("bare", "Bare")]
    return Model.from_bytes(fit_content([*odd, *with_vectors(site)], site.interactions, GIVEN).to_bytes())


def test_given_vectors_decide_the_clusters_and_texts_name_them(model, site, subject_words):
    check_servable(model)
    assert "400 of 402 articles have a vector of 200 numbers" in model.info.encoder_reason
    embeddings = model.embed_articles(with_vectors(site))
    assert adjusted_rand_score(site.subjects, embeddings.clusters) == 1
    assert set(model.keywords[embeddings.clusters[0]]) <= set(subject_words[0])
    alone = model.embed_articles(with_vectors(site, title="Another title")[:1])
    assert [part.tobytes() for part in alone] == [part[:1].tobytes() for part in embeddings]


@pytest.mark.parametrize("vector", [None, (1.0, 2.0), (1.0,) * (WIDTH + 1), (0.0,) * WIDTH, (math.nan,) * WIDTH])
def test_an_unusable_vector_gives_a_blank_embedding(model, vector):
    vectors, clusters, centrality = model.embed_articles([Article("a", "football goal", embedding=vector)])
    assert (vectors.shape, vectors.any(), clusters.tolist(), centrality.tolist()) == ((1, 128), False, [NOISE], [0])


def test_a_text_model_ignores_given_vectors(fit, site):
    model = fit(encoder="lda")
    assert model.embed_articles(with_vectors(site)).vectors.tobytes() == model.embed(site.texts).vectors.tobytes()


def test_training_without_vectors_says_what_is_missing(site):
    with pytest.raises(TidingsError, match="the input has 0; give each article an `embedding`"):
        fit_content(site.articles, [], GIVEN)


@pytest.mark.parametrize("vector", [[], [1, math.nan], [1, math.inf], [1, 1e39], [1, "2"], [0] * 4097, "1,2"])
def test_an_ill_formed_vector_is_not_accepted(vector):
    with pytest.raises(BadEventError, match="embedding"):
        convert({"article_id": "a", "embedding": vector}, Article)


def test_vectors_without_titles_are_enough_for_personal_lists(site):
    events = sorted([*with_vectors(site, title=None), *site.interactions], key=time_of)
    model = train(events, replace(GIVEN, encoder="auto"))
    assert (model.info.encoder, model.keywords) == ("given", [[]] * 5)
    playback = Playback(Engine(model, EngineSettings()))
    (request,) = playback.requests([*with_implied_articles(events), Request("q", "r2", n=5)])
    ranked = playback.engine.order(
        playback.reader(request.user_id), ["a0", "a1", "a2", "a3"], playback.now, Query(ranker="paper")
    )
    assert ranked.items[0].article_id == "a2"


def test_articles_are_implied_only_by_a_log_with_no_titles():
    first, second = Interaction("ann", "a", at=1e9), Interaction("bo", "a", at=2e9)
    assert with_implied_articles([first, second]) == [Article("a", "", 1e9), first, second]
    assert with_implied_articles([Article("b", "Title"), first]) == [Article("b", "Title"), first]


def test_clicks_alone_train_a_ranker(site):
    model = Model.from_bytes(train(site.interactions, TrainSettings()).to_bytes())
    check_servable(model)
    assert (model.info.encoder, model.info.interactions, model.cluster_count) == ("none", 960, 0)
    assert model.ranker["weights"].any()
