"""From articles to a model with no ranker."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from offline.content.choice import EncoderChoice, choose_encoder, warn_of_language
from offline.content.clusters import fit_clusterer, keywords
from offline.content.corpus import Corpus, as_counts
from offline.content.duplicates import duplicate_similarity
from offline.content.lda import fit_lda
from offline.content.ngrams import fit_ngrams
from offline.content.progress import progress
from offline.content.projection import choose_projection
from offline.content.psdvec import fit_psdvec
from offline.content.reads import reading_histories
from offline.content.topicvec import fit_topicvec
from offline.content.word_vectors import read_word_vectors
from offline.settings import TrainSettings
from tidings.errors import TidingsError
from tidings.events import Article, Event, Interaction, time_of
from tidings.models import NOISE, Model
from tidings.models.clusters import place
from tidings.models.embedder import Embedder, TextEncoder, cluster_points
from tidings.models.embeddings import Floats
from tidings.models.encoders.sentence import SentenceEncoder
from tidings.models.encoders.topics import TopicEncoder
from tidings.models.info import ModelInfo
from tidings.models.model import NEVER_DUPLICATES

MIN_ARTICLES = 5
_ARTICLES_PER_TOPIC = 10
_CHUNK = 512


def fit_content(articles: Sequence[Article], interactions: Sequence[Interaction], settings: TrainSettings) -> Model:
    """Articles and interactions come oldest first. Without interactions, the text alone decides."""
    texts = [article.text for article in articles]
    if (distinct := len(set(texts) - {""})) < MIN_ARTICLES:
        raise TidingsError(
            f"training needs at least {MIN_ARTICLES} articles with different texts, and the input has {distinct}; "
            "add a file of articles"
        )
    if settings.encoder == "sentence":
        warn_of_language(texts, settings)
    rng = np.random.default_rng(settings.seed)
    histories = reading_histories(articles, interactions)

    with threadpool_limits(1):  # threads sum in no fixed order, and the same seed must give the same model
        corpus, topics = _fit_topics(Corpus.of_words(texts), settings, rng)
        proportions = topics.encode_counts(as_counts(corpus.matrix))
        if settings.encoder != "auto":
            choice = EncoderChoice(settings.encoder, "as set")
        elif settings.recipe == "paper":
            choice = EncoderChoice("lda", "the paper recipe's default")
        else:
            choice = choose_encoder(texts, histories, topics, settings, rng)
        encoder = _fit_text_encoder(choice, texts, settings, rng)
        rows = _encode(encoder, texts) if encoder else proportions
        projection, projection_scores = choose_projection(rows, histories, settings.co_read_weight, rng)
        points = cluster_points(projection.apply(rows), proportions if encoder else None)
        clusterer = fit_clusterer(points, settings, rng)
        clusters, _ = place(clusterer, points)
        same_story = duplicate_similarity(choice.encoder, rows, projection, rng) if encoder else NEVER_DUPLICATES

    times = filter(None, map(time_of, chain[Event](articles, interactions)))
    return Model(
        id="",
        recipe=settings.recipe,
        cluster_count=len(clusterer.centres),
        keywords=keywords(corpus, clusters, len(clusterer.centres)),
        duplicate_similarity=same_story,
        info=ModelInfo(
            encoder=choice.encoder,
            encoder_reason=choice.reason,
            encoder_scores=dict(choice.scores),
            projection_scores=dict(projection_scores),
            clusterer=settings.clusterer,
            settings=msgspec.to_builtins(settings),
            articles=len(articles),
            interactions=len(interactions),
            words=len(topics.vocabulary.terms),
            topics=proportions.shape[1],
            noise_share=round(float(np.mean(clusters == NOISE)), 4),
            trained_until=max(map(float, times), default=None),
        ),
        embedder=Embedder(topics, encoder, projection, clusterer),
    ).identified()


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


def _fit_text_encoder(
    choice: EncoderChoice, texts: Sequence[str], settings: TrainSettings, rng: np.random.Generator
) -> TextEncoder | None:
    if choice.encoder == "sentence":
        return SentenceEncoder.open(settings.sentence_model, settings.sentence_tokens)
    return fit_ngrams(texts, rng) if choice.encoder == "ngrams" else None


def _encode(encoder: TextEncoder, texts: Sequence[str]) -> Floats:
    chunks = []
    with progress("Embedding", "articles", total=len(texts)) as bar:
        for start in range(0, len(texts), _CHUNK):
            chunks.append(encoder.encode(texts[start : start + _CHUNK]))
            bar.update(len(chunks[-1]))
    rows = np.concatenate(chunks)
    if not rows.any():
        raise TidingsError("the sentence model knows none of the articles' words; use `--encoder ngrams`")
    return rows
