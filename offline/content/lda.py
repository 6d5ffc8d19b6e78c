"""Latent Dirichlet allocation by gensim's online variational Bayes (Hoffman, Blei and Bach, 2010)."""

import numpy as np
from gensim.models.ldamodel import LdaModel, LdaState

from offline.content.corpus import Corpus
from offline.content.progress import progress
from tidings.models.encoders.topics import TopicEncoder, scaled_table
from tidings.models.kernels import expect_topics

_CHUNK = 4000
_UPDATES = 60
_PRIOR_SHARE = 0.1  # the word prior weighs this much against the corpus; much more, and topics die out


def fit_lda(corpus: Corpus, topic_count: int, prior: float, rng: np.random.Generator) -> TopicEncoder:
    """gensim keeps the topics and does the M step. The E step is the one that serves live: compiled, and seedless."""
    lda = LdaModel(
        num_topics=topic_count,
        id2word=dict(enumerate(corpus.vocabulary.terms)),
        alpha=prior,
        eta=float(np.clip(_PRIOR_SHARE * corpus.matrix.sum() / corpus.matrix.shape[1] / topic_count, 0.02, 0.5)),
        random_state=int(rng.integers(2**32)),
    )
    lda.state.numdocs = len(corpus.texts)
    for update in progress("Fitting LDA", "updates", range(1, _UPDATES + 1)):
        counts, table = corpus.some_counts(_CHUNK, rng), scaled_table(lda.expElogbeta.T)
        expected = np.zeros_like(table)
        seen = LdaState(lda.eta, lda.state.sstats.shape)
        seen.numdocs = len(expect_topics(*counts, table, prior, expected))
        seen.sstats = expected.T
        lda.do_mstep(max(update**-0.5, seen.numdocs / lda.state.numdocs), seen)
    return TopicEncoder(corpus.vocabulary, scaled_table(lda.expElogbeta.T).astype(np.float16), prior)
