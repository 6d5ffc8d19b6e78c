"""From articles to a model with no ranker."""

from collections.abc import Sequence

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from offline.content.clusters import fit_clusterer, keywords
from offline.content.corpus import Corpus, as_counts
from offline.content.lda import fit_lda
from offline.content.ngrams import fit_ngrams
from offline.content.progress import progress
from offline.content.projection import principal_projection
from offline.settings import TrainSettings
from tidings.events import Article, Interaction, time_of
from tidings.models import NOISE, Model
from tidings.models.embedder import Embedder, cluster_points
from tidings.models.encoders.sentence import SentenceEncoder


def fit_content(articles: Sequence[Article], interactions: Sequence[Interaction], settings: TrainSettings) -> Model:
    rng = np.random.default_rng(settings.seed)
    texts = [article.text for article in articles]
    with threadpool_limits(1):
        corpus = Corpus.of_words(texts)
        topics = fit_lda(corpus, min(settings.topic_count, max(len(texts) // 5, 2)), settings.topic_prior, rng)
        rows = proportions = topics.encode_counts(as_counts(corpus.matrix))
        name, encoder = settings.encoder, None
        if name == "auto":
            name = "lda" if settings.recipe == "paper" else "sentence"
        if name == "sentence":
            encoder = SentenceEncoder.open(settings.sentence_model, settings.sentence_tokens)
            with progress("Embedding", "articles", total=len(texts)) as bar:
                rows = encoder.encode(texts, bar.update)
        elif name == "ngrams":
            encoder = fit_ngrams(texts, rng)
            rows = encoder.encode(texts)
        projection = principal_projection(rows)
        points = cluster_points(proportions, projection.apply(rows) if encoder else None)
        clusterer = fit_clusterer(points, settings, rng)
        clusters = np.where(points.any(axis=1), clusterer.assign(points), NOISE)
    return Model(
        id="",
        recipe=settings.recipe,
        cluster_count=len(clusterer.centres),
        keywords=keywords(corpus, clusters, len(clusterer.centres)),
        duplicate_similarity=0.9 if encoder else 2.0,
        info={
            "encoder": name,
            "clusterer": settings.clusterer,
            "settings": msgspec.to_builtins(settings),
            "articles": len(articles),
            "interactions": len(interactions),
            "trained_until": max(filter(None, map(time_of, [*articles, *interactions])), default=None),
        },
        embedder=Embedder(topics, encoder, projection, clusterer),
    ).identified()
