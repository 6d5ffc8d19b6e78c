"""What every pair of encoder and clusterer must do."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from tidings.models import DIMENSIONS, NOISE, Embeddings, Model

PAIRS = [(e, c) for e in ("lda", "topicvec", "ngrams", "sentence") for c in ("kmeans", "hdbscan")]


@pytest.fixture(scope="module", params=PAIRS, ids="-".join)
def model(request, fit):
    return fit(encoder=request.param[0], clusterer=request.param[1])


@pytest.fixture(scope="module")
def unseen(make_site):
    return make_site(count=100, seed=1)


def bits(*parts):
    return [np.concatenate(arrays).tobytes() for arrays in zip(*parts, strict=True)]


def test_new_articles_join_the_cluster_of_their_subject(model, unseen):
    clusters = model.embed(unseen.texts).clusters
    placed = clusters != NOISE
    assert placed.mean() > 0.8
    assert adjusted_rand_score(np.array(unseen.subjects)[placed], clusters[placed]) > 0.9


def test_vectors_of_one_subject_are_closer(model, unseen):
    vectors = model.embed(unseen.texts).vectors
    same = np.equal.outer(unseen.subjects, unseen.subjects)
    assert (vectors @ vectors.T)[same].mean() > 0.3
    assert (vectors @ vectors.T)[~same].mean() < 0


def test_keywords_name_one_subject_each(model, subject_words):
    assert len(model.keywords) == model.cluster_count
    for keywords in model.keywords:
        assert any(set(keywords[:4]) <= set(words) for words in subject_words)


@settings(max_examples=10)
@given(extras=st.lists(st.text(max_size=30), max_size=4))
def test_any_text_gets_a_well_formed_row(model, extras):
    vectors, clusters, centrality = model.embed([f"{text} goal" for text in extras] + extras)
    assert (vectors.shape, vectors.dtype) == ((2 * len(extras), DIMENSIONS), np.float32)
    assert (clusters.dtype, centrality.dtype) == (np.int32, np.float32)
    assert set(np.linalg.norm(vectors, axis=1).round(4)) <= {0, 1}
    assert ((clusters >= NOISE) & (clusters < model.cluster_count)).all()
    assert ((centrality >= 0) & (centrality <= 1)).all()


def test_a_text_with_no_known_words_is_noise(model):
    texts = ["", " \n", "?!", "🎉🎉", "ꙮꙮꙮ", "https://example.org/goal", "\ud800"]
    assert bits(model.embed(texts)) == bits(Embeddings.blank(len(texts)))


def test_a_row_depends_on_its_text_alone(model, unseen):
    texts = [*unseen.texts[:30], "", " ".join(unseen.texts)]
    with ThreadPoolExecutor(3) as threads:
        singly = list(threads.map(lambda text: model.embed([text]), texts))
    assert bits(*singly) == bits(model.embed(texts)) == bits(model.embed(texts[:7]), model.embed(texts[7:]))


def test_a_stored_model_is_the_same_model(model, unseen, tmp_path):
    model.save(tmp_path)
    for copy in Model.load(tmp_path), Model.from_bytes(model.to_bytes()):
        assert bits(copy.embed(unseen.texts)) == bits(model.embed(unseen.texts))
        assert copy.to_bytes() == model.to_bytes()
        assert copy.info == model.info


def test_only_text_encoders_tell_duplicates(model, unseen):
    story = unseen.texts[0]
    first, again, other = model.embed([story, story.upper(), unseen.texts[1]]).vectors
    assert (first @ again > model.duplicate_similarity) == (model.info.encoder in ("ngrams", "sentence"))
    assert first @ other < model.duplicate_similarity


def test_serving_imports_no_training_library(fit, tmp_path):
    fit(encoder="lda", clusterer="hdbscan").save(tmp_path)
    script = "import sys, tidings.models as m; m.Model.load(sys.argv[1]).embed(['goal']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert "tidings.models.clusters" in modules
    assert not {"gensim", "sklearn", "hdbscan", "onnxruntime", "huggingface_hub", "offline"} & set(modules)


def test_the_untrained_model_knows_nothing():
    model = Model.from_bytes(Model.untrained().to_bytes())
    vectors, clusters, _ = model.embed(["goal"])
    assert (model.id, model.cluster_count, clusters.tolist(), vectors.any()) == ("none", 0, [NOISE], False)
