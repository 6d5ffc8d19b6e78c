"""From articles to a model with no ranker."""

from collections.abc import Sequence
from itertools import chain

import msgspec
import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from offline.content.clusters import fit_clusterer, keywords
from offline.content.duplicates import duplicate_similarity
from offline.content.encoding import encode_given, encode_texts
from offline.content.projection import Stress, choose_projection
from offline.content.reads import reading_histories
from offline.settings import TrainSettings
from tidings.events import Article, Event, Interaction, time_of
from tidings.models import NOISE, Model
from tidings.models.clusters import place
from tidings.models.embedder import Embedder, cluster_points
from tidings.models.info import ModelInfo
from tidings.models.model import NEVER_DUPLICATES

_NO_TEXT = "the articles have no text"


def fit_content(articles: Sequence[Article], interactions: Sequence[Interaction], settings: TrainSettings) -> Model:
    """Articles and interactions come oldest first. Without interactions, the articles alone decide."""
    texts, has_vectors = [article.text for article in articles], any(article.embedding for article in articles)
    times = filter(None, map(time_of, chain[Event](articles, interactions)))
    info = ModelInfo(
        settings=msgspec.to_builtins(settings),
        articles=len(articles),
        interactions=len(interactions),
        trained_until=max(map(float, times), default=None),
    )
    lacks_text = settings.encoder == "auto" and not any(texts)
    if lacks_text and not has_vectors and interactions and settings.recipe == "learned":
        reason = f"{_NO_TEXT}, so the model ranks by readers' behaviour alone"
        return Model(id="", info=replace(info, encoder="none", encoder_reason=reason, noise_share=1.0)).identified()

    rng = np.random.default_rng(settings.seed)
    histories = reading_histories(articles, interactions)
    with threadpool_limits(1):  # threads sum in no fixed order, and the same seed must give the same model
        if settings.encoder == "given" or (lacks_text and has_vectors):
            encoded = encode_given(articles, _NO_TEXT if lacks_text else "as set")
        else:
            encoded = encode_texts(texts, histories, settings, rng)
        choice, encoder, rows, corpus, topics, proportions = encoded
        projection, projection_scores = choose_projection(rows, histories, Stress.of(settings), rng)
        points = cluster_points(projection.apply(rows), proportions if encoder else None)
        clusterer = fit_clusterer(points, settings, rng)
        clusters, _ = place(clusterer, points)
        same_story = duplicate_similarity(encoder, rows, projection, rng) if encoder else NEVER_DUPLICATES

    return Model(
        id="",
        recipe=settings.recipe,
        cluster_count=len(clusterer.centres),
        keywords=keywords(corpus, clusters, len(clusterer.centres)),
        duplicate_similarity=same_story,
        info=replace(
            info,
            encoder=choice.encoder,
            encoder_reason=choice.reason,
            encoder_scores=dict(choice.scores),
            projection_scores=dict(projection_scores),
            clusterer=settings.clusterer,
            words=len(topics.vocabulary.terms) if topics else 0,
            topics=0 if proportions is None else proportions.shape[1],
            noise_share=round(float(np.mean(clusters == NOISE)), 4),
        ),
        embedder=Embedder(topics, encoder, projection, clusterer),
    ).identified()
