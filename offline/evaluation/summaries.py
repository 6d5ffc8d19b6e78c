"""Summarises each model's clusters and topics on one sample of the articles."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from offline.content.clusters import keywords
from offline.content.corpus import Corpus, sample
from offline.evaluation.clustering import SAMPLE, agreement, clustering_scores
from offline.evaluation.results import Agreement, ArticleMap, Group, ModelSummary
from tidings.engine.jit.kernel import Array
from tidings.events import Article
from tidings.models import NOISE, Model
from tidings.models.encoders.topics import TopicEncoder

MAPPED_ARTICLES = 1500
_HEADLINES = 4
_MIN_TSNE_ARTICLES = 30


class ArticleSample:
    def __init__(self, articles: Sequence[Article], seed: int) -> None:
        chosen = sample(articles, SAMPLE, np.random.default_rng(seed))
        self.headlines = [(article.title or "").strip() or article.article_id for article in chosen]
        self.labels = [article.section or None for article in chosen]
        self._articles, self._texts, self._seed = chosen, [article.text for article in chosen], seed
        self._corpus = Corpus.of_whole_words(self._texts)

    def summarise(self, name: str, model: Model) -> ModelSummary:
        assert model.embedder, "an untrained model has nothing to show"
        embeddings, points = model.embed_articles(self._articles), model.embedder.points(self._articles)
        encoder = model.embedder.topics
        topics, topic_count, topic_agreement = self._topics(encoder) if encoder else ([], 0, None)
        return ModelSummary(
            name=name,
            id=model.id,
            encoder=model.info.encoder,
            clusterer=model.info.clusterer,
            scores=clustering_scores(points, embeddings.clusters, model.cluster_count),
            cluster_agreement=agreement(embeddings.clusters, self.labels),
            topic_agreement=topic_agreement,
            clusters=self._groups(embeddings.clusters, embeddings.centrality, model.keywords),
            topics=topics,
            topic_count=topic_count,
            map=ArticleMap(
                clusters=embeddings.clusters[:MAPPED_ARTICLES].tolist(),
                plane=_layout(points[:MAPPED_ARTICLES], 2, self._seed),
                space=_layout(points[:MAPPED_ARTICLES], 3, self._seed),
            ),
        )

    def _topics(self, encoder: TopicEncoder) -> tuple[list[Group], int, Agreement | None]:
        proportions = encoder.encode(self._texts)
        topics = np.where(proportions.any(axis=1), proportions.argmax(axis=1), NOISE)
        words = keywords(self._corpus, topics, proportions.shape[1])
        return self._groups(topics, proportions.max(axis=1), words), len(words), agreement(topics, self.labels)

    def _groups(self, numbers: Array, typicality: Array, words: Sequence[list[str]]) -> list[Group]:
        """Largest first, each with its most typical headlines."""
        groups = []
        for number, own_words in enumerate(words):
            members = np.flatnonzero(numbers == number)
            if not len(members):
                continue
            members = members[np.argsort(-typicality[members], kind="stable")]
            labels = Counter(filter(None, (self.labels[member] for member in members)))
            label = max(labels, key=labels.__getitem__, default=None)
            groups.append(
                Group(
                    number=number,
                    share=len(members) / len(numbers),
                    keywords=own_words,
                    headlines=list(dict.fromkeys(self.headlines[member] for member in members))[:_HEADLINES],
                    labelled=labels.total(),
                    label=label,
                    label_share=labels[label] / labels.total() if label else None,
                )
            )
        return sorted(groups, key=lambda group: -group.share)


def _layout(points: Array, dimensions: int, seed: int) -> list[list[float]]:
    """By t-SNE; too few articles for that are drawn along their principal axes. Copies share a place."""
    distinct, copies = np.unique(points, axis=0, return_inverse=True)
    centred = np.pad(distinct - distinct.mean(axis=0), ((0, 0), (0, dimensions)))
    places = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, : -dimensions - 1 : -1]
    if len(distinct) >= _MIN_TSNE_ARTICLES:
        start = places / places[:, 0].std() * 1e-4
        perplexity = min(20, len(distinct) / 4)
        with threadpool_limits(1):
            tsne = TSNE(dimensions, perplexity=perplexity, max_iter=450, angle=0.8, init=start, random_state=seed)
            places = tsne.fit_transform(distinct)
    return list(places[copies].astype(float).round(3).tolist())
