"""A log's reads as arrays, and what they say about each cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tidings.engine.jit.kernel import Array
from tidings.engine.ranking.weights import USUAL_LIFESPAN
from tidings.engine.settings import MINUTE
from tidings.events import NOT_READS, Event, Interaction
from tidings.models import Model
from tidings.updates import whole_articles

PRIOR_READS = 20
USUAL_READS = 100  # a reader with more, such as a bot, has no more say than one with this many


@dataclass(frozen=True)
class Reads:
    cluster_count: int
    # By article
    published: Array
    vectors: Array
    clusters: Array  # noise is the one after the last
    # By each reader's first read of an article
    readers: Array
    articles: Array
    ages: Array
    weights: Array  # none for the article's author

    @classmethod
    def of(cls, model: Model, events: Sequence[Event]) -> Self:
        firsts: dict[tuple[str, str], Interaction] = {}
        for event in events:
            if isinstance(event, Interaction) and event.kind not in NOT_READS:
                firsts.setdefault((event.user_id, event.article_id), event)
        dated = [article for article in whole_articles(events).values() if article.published_at]
        numbers = {article.article_id: number for number, article in enumerate(dated)}
        reads = [read for read in firsts.values() if read.article_id in numbers]
        user_ids: dict[str, int] = {}
        readers = np.array([user_ids.setdefault(read.user_id, len(user_ids)) for read in reads], np.int64)
        read_articles = np.array([numbers[read.article_id] for read in reads], np.int64)
        published = np.array([article.published_at for article in dated], np.float64)
        embeddings = model.embed_articles(dated)
        return cls(
            model.cluster_count,
            published,
            embeddings.vectors,
            embeddings.clusters % (model.cluster_count + 1),
            readers,
            read_articles,
            np.array([read.at or 0.0 for read in reads]) - published[read_articles],
            np.minimum(1, USUAL_READS / np.bincount(readers)[readers]) * [read.kind != "publish" for read in reads],
        )

    def rarity(self) -> Array:
        """By cluster: ln(1 + readers / readers in the cluster)."""
        size = self.cluster_count + 1
        members = np.bincount(np.unique(self.readers * size + self.clusters[self.articles]) % size, minlength=size)
        rarity: Array = np.log1p((self.readers.max(initial=0) + 1) / np.maximum(members, 1))
        return rarity

    def lifespans(self) -> Array:
        """By cluster: the geometric mean age at which its articles are read, drawn towards the site's."""
        weights = self.weights * (self.ages >= 0)
        log_ages = weights * np.log(np.maximum(self.ages, MINUTE))
        usual = (log_ages.sum() + PRIOR_READS * np.log(USUAL_LIFESPAN)) / (weights.sum() + PRIOR_READS)
        clusters, size = self.clusters[self.articles], self.cluster_count + 1
        sums, counts = np.bincount(clusters, log_ages, size), np.bincount(clusters, weights, size)
        lifespans: Array = np.exp((sums + PRIOR_READS * usual) / (counts + PRIOR_READS))
        return lifespans
