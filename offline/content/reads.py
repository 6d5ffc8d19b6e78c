"""Who read what, and a quick trial of vectors: do a reader's earlier reads point at their next one?"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tidings.events import NOT_READS, Article, Interaction
from tidings.models.embeddings import Floats

Histories = list[list[int]]
"""For each reader, the numbers of the distinct articles that they read, in order."""

_HELD_OUT_SHARE = 0.25
_MIN_READERS = 50
_RECENT_READS = 8


def reading_histories(articles: Sequence[Article], interactions: Iterable[Interaction]) -> Histories:
    """Readers with a single read say nothing about which articles go together, and are left out."""
    numbers = {article.article_id: number for number, article in enumerate(articles)}
    reads: defaultdict[str, dict[int, None]] = defaultdict(dict)
    for interaction in interactions:
        if interaction.kind not in NOT_READS and interaction.article_id in numbers:
            reads[interaction.user_id][numbers[interaction.article_id]] = None
    return [list(history) for history in reads.values() if len(history) > 1]


@dataclass(frozen=True)
class CoReadTrial:
    """The newest articles are held out. One of each reader's reads among them is sought among the other readers'.

    It is a random one: on a news site, most readers' first would be the same few articles.
    """

    held_out_from: int
    articles: np.ndarray
    """The numbers of the articles that the trial needs vectors for."""
    histories: list[np.ndarray]
    """For each reader, places in `articles`: a few earlier reads, then the wanted one."""

    @classmethod
    def draw(cls, histories: Histories, readers: int, rng: np.random.Generator) -> Self | None:
        """None if there are too few readers to tell anything."""
        read = sorted({article for history in histories for article in history})
        cut = read[int(len(read) * (1 - _HELD_OUT_SHARE))] if read else 0
        drawn = []
        for reader in rng.permutation(len(histories)):
            history = histories[reader]
            if places := [place for place, article in enumerate(history) if place and article >= cut]:
                wanted = places[rng.integers(len(places))]
                drawn.append(history[max(wanted - _RECENT_READS, 0) : wanted + 1])
            if len(drawn) == readers:
                break
        if len(drawn) < _MIN_READERS:
            return None
        articles: np.ndarray = np.unique(np.concatenate(drawn))
        return cls(cut, articles, [np.searchsorted(articles, history) for history in drawn])

    def scores(self, vectors: Floats) -> np.ndarray:
        """Each reader's AUC, averaged over ranking by the mean of their reads and by the nearest. Chance is 0.5."""
        candidates = vectors[[history[-1] for history in self.histories]].T
        scores = []
        for reader, history in enumerate(self.histories):
            cosines = vectors[history[:-1]] @ candidates
            rankings = np.stack([cosines.mean(axis=0), cosines.max(axis=0)])
            scores.append((1 + np.sign(rankings[:, [reader]] - rankings).mean()) / 2)
        return np.array(scores)
