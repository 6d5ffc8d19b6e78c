"""What a log's reads say about each cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tidings.engine.kernel import Array
from tidings.engine.ranking.ranker import USUAL_LIFESPAN
from tidings.engine.settings import MINUTE
from tidings.events import NOT_READS, Article, Event, Interaction
from tidings.models import Model

PRIOR_READS = 20


@dataclass(frozen=True)
class Reads:
    """One element per read of a known article."""

    cluster_count: int
    readers: Array
    clusters: Array
    ages: Array

    @classmethod
    def of(cls, model: Model, events: Sequence[Event]) -> "Reads":
        articles = {event.article_id: event for event in events if isinstance(event, Article) and event.published_at}
        clusters = dict(zip(articles, model.embed([a.text for a in articles.values()]).clusters.tolist(), strict=True))
        reads = [
            e for e in events if isinstance(e, Interaction) and e.kind not in NOT_READS and e.article_id in articles
        ]
        readers: dict[str, int] = {}
        return cls(
            model.cluster_count,
            np.array([readers.setdefault(read.user_id, len(readers)) for read in reads], np.int64),
            np.array([clusters[read.article_id] for read in reads], np.int64) % (model.cluster_count + 1),
            np.array([(read.at or 0) - (articles[read.article_id].published_at or 0) for read in reads]),
        )

    def rarity(self) -> Array:
        """ln(1 + readers / readers in the cluster)."""
        size = self.cluster_count + 1
        members = np.bincount(np.unique(self.readers * size + self.clusters) % size, minlength=size)
        rarity: Array = np.log1p(max(1, len(np.unique(self.readers))) / np.maximum(members, 1))
        return rarity

    def lifespans(self) -> Array:
        """The geometric mean age at which each cluster's articles are read, drawn towards the site's."""
        clusters, ages = self.clusters[self.ages > 0], np.log(self.ages[self.ages > 0] + MINUTE)
        usual = (ages.sum() + PRIOR_READS * np.log(USUAL_LIFESPAN)) / (len(ages) + PRIOR_READS)
        sums, counts = (np.bincount(clusters, weights, self.cluster_count + 1) for weights in (ages, None))
        lifespans: Array = np.exp((sums + PRIOR_READS * usual) / (counts + PRIOR_READS))
        return lifespans
