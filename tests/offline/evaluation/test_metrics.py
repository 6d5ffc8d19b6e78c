import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from offline.evaluation import metrics
from offline.evaluation.clustering import agreement, clustering_scores
from offline.evaluation.intervals import Bootstrap
from offline.evaluation.metrics import Hits
from offline.evaluation.tables import diversity

mixed_list = st.lists(st.booleans(), min_size=2, max_size=40).filter(lambda marks: any(marks) and not all(marks))


def hits_of(lists):
    relevant = [{str(place) for place in np.flatnonzero(marks)} for marks in lists]
    return Hits.find([list(map(str, range(len(marks)))) for marks in lists], relevant)


def falling(marks):
    return -np.arange(len(marks))


@given(st.lists(mixed_list, min_size=1, max_size=3))
def test_metrics_agree_with_scikit_learn(lists):
    hits = hits_of(lists)
    assert metrics.ndcg(hits) == pytest.approx([sk.ndcg_score([marks], [falling(marks)], k=10) for marks in lists])
    assert metrics.auc(hits) == pytest.approx([sk.roc_auc_score(marks, falling(marks)) for marks in lists])
    assert metrics.average_precision()(hits) == pytest.approx(
        [sk.average_precision_score(marks, falling(marks)) for marks in lists]
    )


@given(mixed_list, st.sampled_from([3, 5, 10, 30]))
def test_average_precision_at_a_depth_is_that_of_the_top_scaled_by_the_hits_that_would_fit(marks, depth):
    top = marks[:depth]
    of_top = sk.average_precision_score(top, falling(top)) if any(top) else 0
    expected = of_top * sum(top) / min(depth, sum(marks))
    assert metrics.average_precision(depth)(hits_of([marks])) == pytest.approx([expected])


@given(st.integers(0, 29))
def test_one_relevant_article_agrees_with_scikit_learn(place):
    marks = np.arange(30) == place
    hits, scores = hits_of([marks]), [falling(marks)]
    assert metrics.reciprocal_rank(hits) == pytest.approx([sk.label_ranking_average_precision_score([marks], scores)])
    assert metrics.hit_rate(hits) == [sk.top_k_accuracy_score([place], scores, k=10, labels=range(30))]


def test_ranking_accuracy_goes_by_percentile_rank():
    lists = [[1, 0, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0, 1], [1, 1, 0, 0, 0]]
    assert metrics.ranking_accuracy(hits_of(lists)).tolist() == [1, 0, -1, 0.75]


def test_lists_without_hits_score_nothing():
    hits = Hits.find([[], ["b"]], [{"a"}, {"a"}])
    for metric in (metrics.ndcg, metrics.hit_rate, metrics.reciprocal_rank):
        assert metric(hits).tolist() == [0, 0]


def test_the_interval_agrees_with_scipy_and_does_not_narrow_when_readers_repeat_themselves():
    values, readers = np.random.default_rng(0).random(400), list(map(str, range(400)))
    expected = stats.bootstrap([values], np.mean, method="percentile", random_state=0).confidence_interval
    for repeats in (1, 20):
        estimate = Bootstrap(readers * repeats).estimate(np.tile(values, repeats))
        assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), abs=0.004)


def test_a_slice_is_estimated_from_its_own_requests():
    estimate = Bootstrap(["a", "b", "c"]).estimate(np.array([0.0, 1.0, 0.0]), np.array([False, True, False]))
    assert (estimate.mean, estimate.low, estimate.high) == (1, 1, 1)


def test_diversity_is_one_minus_the_mean_cosine():
    vectors = dict(zip("abc", np.array([[1.0, 0], [1, 0], [0, 1]]), strict=True))
    assert diversity([["a", "b", "c"], ["a"]], vectors) == pytest.approx(2 / 3)
    assert diversity([["a"], []], vectors) is None


def test_clustering_scores_leave_noise_out():
    points, clusters = np.array([[0.0], [0.1], [5], [5.1], [99]]), np.array([0, 0, 1, 1, -1])
    scores = clustering_scores(points, clusters, 2)
    assert (scores.noise, scores.silhouette) == pytest.approx((0.2, 0.98), abs=1e-3)
    assert clustering_scores(points, np.array([0, 0, 0, 0, -1]), 1).silhouette is None


def test_clusters_with_no_spread_have_no_calinski_harabasz():
    clusters = np.array([0, 0, 1, 1])
    assert clustering_scores(np.array([[0], [1], [4], [5.0]]), clusters, 2).calinski_harabasz == pytest.approx(32)
    assert clustering_scores(np.array([[0], [1e-7], [4], [4]]), clusters, 2).calinski_harabasz is None


def test_agreement_counts_labelled_articles_only():
    assert agreement(np.array([0, 0, 1, 1, 1]), ["x", "x", "y", "y", None]).nmi == 1
    assert agreement(np.array([0, 0, 0, 1]), ["x", "x", "y", "y"]).purity == 0.75
    assert agreement(np.array([0, 1]), ["x", None]) is None
