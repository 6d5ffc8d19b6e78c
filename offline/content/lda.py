"""Latent Dirichlet allocation by gensim's online variational Bayes (Hoffman, Blei and Bach, 2010)."""

from typing import Any

import numpy as np
from gensim.models.ldamodel import LdaModel, LdaState

from offline.content.corpus import Corpus, as_counts
from offline.content.progress import progress
from tidings.models.encoders.topics import TopicEncoder
from tidings.models.kernels import expect_topics

_CHUNK = 4000
_UPDATES = 60


class _Lda(LdaModel):  # type: ignore[misc]
    """gensim's LDA with the E step that serves live, which is compiled and seedless. Documents are row numbers."""

    matrix: Any

    def inference(self, chunk: list[int], collect_sstats: bool = False) -> tuple[np.ndarray, np.ndarray]:
        likelihoods = np.maximum(self.expElogbeta, 1e-20)
        table = np.ascontiguousarray((likelihoods / likelihoods.max(axis=0)).T)
        tally, prior = np.zeros_like(table), float(self.alpha[0])
        return expect_topics(*as_counts(self.matrix[chunk]), table, prior, tally) + prior, tally.T


def fit_lda(corpus: Corpus, topic_count: int, prior: float, rng: np.random.Generator) -> TopicEncoder:
    lda = _Lda(
        num_topics=topic_count,
        id2word=dict(enumerate(corpus.vocabulary.terms)),
        alpha=prior,
        eta=0.1,
        random_state=int(rng.integers(2**32)),
    )
    lda.matrix, texts = corpus.matrix, len(corpus.texts)
    lda.state.numdocs = texts
    for update in progress("Fitting LDA", "updates", range(_UPDATES)):
        seen = LdaState(lda.eta, lda.state.sstats.shape)
        lda.do_estep(rng.choice(texts, min(texts, _CHUNK), replace=False), seen)
        lda.do_mstep(max((update + 1) ** -0.5, _CHUNK / max(texts, _CHUNK)), seen)
    return TopicEncoder(corpus.vocabulary, TopicEncoder.compact(np.maximum(lda.expElogbeta, 1e-20).T), prior)
