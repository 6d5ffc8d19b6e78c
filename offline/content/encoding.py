"""Fitting the encoder, and running the training articles through it."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offline.content.choice import EncoderChoice, choose_encoder
from offline.content.corpus import Corpus, as_counts
from offline.content.lda import fit_lda
from offline.content.ngrams import fit_ngrams
from offline.content.progress import progress
from offline.content.psdvec import fit_psdvec
from offline.content.reads import Histories
from offline.content.sentences import open_sentence_encoder
from offline.content.topicvec import fit_topicvec
from offline.content.word_vectors import read_word_vectors
from offline.settings import TrainSettings
from tidings.errors import TidingsError
from tidings.events import Article
from tidings.models.embedder import TextEncoder
from tidings.models.embeddings import Floats
from tidings.models.encoders.given import GivenEncoder
from tidings.models.encoders.topics import TopicEncoder

MIN_ARTICLES = 5
_ARTICLES_PER_TOPIC = 10
_CHUNK = 512


class Encoded(NamedTuple):
    choice: EncoderChoice
    encoder: TextEncoder | GivenEncoder | None
    rows: Floats
    corpus: Corpus | None
    """For keywords. None if the articles have no words."""
    topics: TopicEncoder | None = None
    proportions: Floats | None = None


def encode_given(articles: Sequence[Article], reason: str) -> Encoded:
    """The commonest length of vector is the model's."""
    widths = Counter(len(article.embedding) for article in articles if article.embedding)
    encoder = GivenEncoder(max(widths, key=widths.__getitem__, default=1))
    rows = encoder.encode(articles)
    usable = rows[rows.any(axis=1)]
    if (distinct := len(np.unique(usable, axis=0))) < MIN_ARTICLES:
        raise TidingsError(
            f"`--encoder given` needs at least {MIN_ARTICLES} articles with different vectors of one length, and the "
            f"input has {distinct}; give each article an `embedding`, or choose another encoder"
        )
    reason += f"; {len(usable):,} of {len(rows):,} articles have a vector of {encoder.width} numbers"
    corpus = Corpus.of_whole_words([article.text for article in articles])
    return Encoded(EncoderChoice("given", reason), encoder, rows, corpus)


def encode_texts(
    texts: Sequence[str], histories: Histories, settings: TrainSettings, rng: np.random.Generator
) -> Encoded:
    if (distinct := len(set(texts) - {""})) < MIN_ARTICLES:
        raise TidingsError(
            f"training needs at least {MIN_ARTICLES} articles with different texts, and the input has {distinct}; "
            "add a file of articles"
        )
    corpus, topics = _fit_topics(Corpus.of_words(texts), settings, rng)
    proportions = topics.encode_counts(as_counts(corpus.matrix))
    if settings.encoder != "auto":
        choice = EncoderChoice(settings.encoder, "as set")
    elif settings.recipe == "paper":
        choice = EncoderChoice("lda", "the paper recipe's default")
    else:
        choice = choose_encoder(texts, histories, topics, settings, rng)
    if choice.encoder not in ("sentence", "ngrams"):
        return Encoded(choice, None, proportions, corpus.in_whole_words(), topics, proportions)
    encoder = open_sentence_encoder(texts, settings) if choice.encoder == "sentence" else fit_ngrams(texts, rng)
    return Encoded(choice, encoder, _encode(encoder, texts), corpus.in_whole_words(), topics, proportions)


def _fit_topics(corpus: Corpus, settings: TrainSettings, rng: np.random.Generator) -> tuple[Corpus, TopicEncoder]:
    """The topic model, and the corpus in its vocabulary."""
    count = min(settings.topic_count, max(len(corpus.texts) // _ARTICLES_PER_TOPIC, 2))
    if settings.encoder != "topicvec":
        return corpus, fit_lda(corpus, count, settings.topic_prior, rng)
    if settings.word_vectors:
        corpus, word_vectors = read_word_vectors(Path(settings.word_vectors).expanduser(), corpus)
    else:
        word_vectors = fit_psdvec(corpus, rng)
    return corpus, fit_topicvec(corpus, word_vectors, count, settings.topic_prior, rng)


def _encode(encoder: TextEncoder, texts: Sequence[str]) -> Floats:
    remaining = progress("Embedding", "articles", texts)
    rows = np.concatenate([encoder.encode(chunk) for chunk in iter(lambda: list(islice(remaining, _CHUNK)), [])])
    if not rows.any():
        raise TidingsError("the sentence model knows none of the articles' words; use `--encoder ngrams`")
    return rows
