"""The numerical methods, against reference libraries and planted answers."""

import numpy as np
import pytest
from gensim.models import KeyedVectors, LdaModel
from hdbscan import HDBSCAN, approximate_predict
from scipy.sparse import csr_array
from scipy.special import digamma, gammaln

from offline.content import psdvec, topicvec
from offline.content.clusters import dense_regions
from offline.content.corpus import Corpus, as_counts
from offline.content.projection import Stress, choose_projection, principal_projection
from offline.content.reads import CoReadTrial
from offline.content.word_vectors import read_word_vectors
from tidings.errors import TidingsError
from tidings.models import NOISE
from tidings.models.encoders.text import Vocabulary
from tidings.models.kernels import expect_topics, unit_rows

PRIOR = 0.1


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_e_step_agrees_with_gensim(site):
    corpus = Corpus.of_words(site.texts)
    documents = [list(zip(row.indices, row.data, strict=True)) for row in corpus.matrix]
    lda = LdaModel(documents, num_topics=5, alpha=PRIOR, passes=3, random_state=0)
    expected, expected_delta = lda.inference(documents, collect_sstats=True)
    table = np.ascontiguousarray(lda.expElogbeta.T)
    delta = np.zeros_like(table)
    found = expect_topics(*as_counts(corpus.matrix), table, PRIOR, delta) + PRIOR
    assert np.mean(np.abs(found - expected).max(axis=1) < 0.05) > 0.97  # gensim's random start can end elsewhere
    assert np.abs(delta.T - expected_delta).sum() < 0.01 * expected_delta.sum()


@pytest.mark.parametrize("min_samples", [1, 5])
def test_new_points_are_placed_as_approximate_predict_does(rng, min_samples):
    centres = rng.normal(size=(6, 4))
    points = (centres[rng.integers(6, size=1200)] + rng.normal(0, 0.3, (1200, 4))).astype(np.float32)
    old, new = points[:600], points[600:]
    reduction = principal_projection(old, 3)
    fitted = HDBSCAN(15, min_samples, prediction_data=True).fit(reduction.apply(old).astype(np.float64))
    expected, _ = approximate_predict(fitted, reduction.apply(new))
    assert {NOISE, 0, 1, 2} <= set(expected)
    assert np.mean(dense_regions(fitted, old, reduction).assign(new) == expected) > 0.995  # float32 may break ties


@pytest.fixture
def planted(rng):
    """Texts drawn from TopicVec's own model: the corpus, the word vectors, and each topic's words."""
    vectors = rng.normal(size=(300, 12)).astype(np.float32)
    topics = np.exp(vectors @ np.eye(12)[:, :4] * 2).T
    topics /= topics.sum(axis=1, keepdims=True)
    counts = np.array([rng.multinomial(60, mix @ topics) for mix in rng.dirichlet([PRIOR] * 4, 300)], np.float32)
    vocabulary = Vocabulary("\n".join(f"w{number}" for number in range(300)))
    return Corpus([""] * 300, vocabulary, csr_array(counts)), vectors, topics


def test_topicvec_finds_planted_topics(planted, rng):
    corpus, vectors, topics = planted
    *_, table = topicvec.rounds(corpus, vectors, 6, PRIOR, rng)
    found = table.T * corpus.matrix.sum(axis=0) / corpus.matrix.sum()
    assert (np.sqrt(topics) @ np.sqrt(found).T).max(axis=1).min() > 0.93  # Bhattacharyya overlap


def test_topicvec_raises_its_objective(planted, rng):
    corpus, vectors, _ = planted

    def lower_bound(table):
        """The variational bound, without the terms that training does not change."""
        theta = expect_topics(*as_counts(corpus.matrix), table, PRIOR, np.zeros_like(table)).astype(float) + PRIOR
        log_shares = digamma(theta) - digamma(theta.sum(axis=1, keepdims=True))
        of_words = (corpus.matrix.toarray() * np.log(np.exp(log_shares) @ table.T)).sum()
        return of_words + ((PRIOR - theta) * log_shares + gammaln(theta)).sum() - gammaln(theta.sum(axis=1)).sum()

    bounds = np.array([lower_bound(table) for table in topicvec.rounds(corpus, vectors, 6, PRIOR, rng)])
    assert bounds[-1] > bounds[0]
    assert np.diff(bounds).min() > -0.002 * (bounds[-1] - bounds[0])  # each E step starts afresh


@pytest.mark.parametrize("core_words", [1000, 45])
def test_psdvec_puts_words_of_one_subject_together(site, subject_words, rng, monkeypatch, core_words):
    monkeypatch.setattr(psdvec, "_CORE_WORDS", core_words)
    corpus = Corpus.of_words(site.texts)
    vectors = unit_rows(psdvec.fit_psdvec(corpus, rng))
    for words in subject_words:
        numbers = [corpus.vocabulary.numbers[word] for word in words]
        nearest = np.argsort(-vectors[numbers] @ vectors.T)[:, 1:4]
        assert np.isin(nearest, numbers).mean() > 0.9


@pytest.mark.parametrize(
    ("name", "options"),
    [("v.txt", {}), ("v.bin.gz", {"binary": True}), ("glove.txt", {"write_header": False})],
)
def test_topicvec_trains_on_word_vectors_from_a_file(fit, subject_words, rng, tmp_path, name, options):
    known = KeyedVectors(8)
    known.add_vectors(
        [word.title() for words in subject_words for word in words],
        np.repeat(np.eye(8)[:5], 12, axis=0) + rng.normal(0, 0.1, (60, 8)),
    )
    known.save_word2vec_format(str(tmp_path / name), **options)
    model = fit(encoder="topicvec", word_vectors=str(tmp_path / name))
    clusters = model.embed([*(" ".join(words) for words in subject_words), "latest report"]).clusters
    assert (sorted(clusters[:5]), clusters[5]) == ([0, 1, 2, 3, 4], NOISE)


@pytest.mark.parametrize(
    "content", [None, b"", b"\xff\xfe\x00", b"not vectors at all\n", b"5 2\ngoal 1 2\n", b"zz 1 2\n"]
)
def test_unusable_word_vectors_are_one_line(site, tmp_path, content):
    if content is not None:
        (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(TidingsError, match=r"\A.*v\.txt.*\Z"):
        read_word_vectors(tmp_path / "v.txt", Corpus.of_words(site.texts))


def test_co_reads_bring_out_the_direction_that_readers_follow(rng):
    sides = np.arange(1000) % 2
    rows = rng.normal(size=(1000, 40)).astype(np.float32)
    rows[:, 0] = sides - 0.5
    histories = [sorted(rng.choice(np.flatnonzero(sides == reader % 2), 10, replace=False)) for reader in range(300)]
    projection, scores = choose_projection(rows, histories, Stress(0.3, 0.1), rng)
    vectors = projection.apply(rows)
    assert scores["co_read"] > scores["principal"] + 0.1
    assert (vectors @ vectors.T)[np.equal.outer(sides, sides)].mean() > 0.1  # that direction has 0.6% of the variance


def test_the_trial_scores_useless_vectors_as_chance(rng):
    trial = CoReadTrial.draw([sorted(rng.choice(2000, 10, replace=False)) for _ in range(400)], 400, rng)
    noise = unit_rows(rng.normal(size=(len(trial.articles), 16)).astype(np.float32))
    assert trial.scores(noise).mean() == pytest.approx(0.5, abs=0.04)
    assert (trial.scores(np.zeros_like(noise)) == 0.5).all()
