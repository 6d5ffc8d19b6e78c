"""Which readers to show, and which article to break."""

from collections import Counter
from itertools import islice

import numpy as np

from tidings.engine.engine import Engine
from tidings.engine.jit.kernel import Array
from tidings.engine.readers import Readers
from tidings.events import Article
from tidings.state.replica import Replica

_SHOWN = 3
_CONSIDERED = 500
_ENOUGH_READS = 5
_MOST_STORIES = 2000


async def featured_readers(replica: Replica) -> Readers:
    """Recent readers whose tastes are plain to see, and unlike each other's."""
    readers = await replica.readers(list(islice(reversed(replica.active), _CONSIDERED)))
    tastes, counts = _tastes(replica.engine, readers)
    # The mean of one read is long whatever the reader likes, so it takes several to make a taste plain.
    plainness = np.linalg.norm(tastes, axis=1) * np.minimum(counts, _ENOUGH_READS) + counts * 1e-6
    directions, chosen = _unit(tastes), list[int]()
    while len(chosen) < min(_SHOWN, len(plainness)):
        likeness = (directions @ directions[chosen].T).max(axis=1, initial=0)
        merit = plainness * (1 - likeness)
        merit[chosen] = -1
        chosen.append(int(merit.argmax()))
    return readers.only(chosen)


def breaking_article(engine: Engine, readers: Readers, unpublished: list[Article]) -> Article:
    """The one closest to the taste of one of these readers, by its text and its section."""
    stories = unpublished[:_MOST_STORIES]
    closeness = _unit(_tastes(engine, readers)[0]) @ engine.model.embed([story.text for story in stories]).vectors.T
    for position, row in enumerate(closeness):
        sections = Counter(read.section for read in engine.catalogue.articles[engine.read_rows(readers, position)])
        row += [sections[story.section] / max(1, sections.total()) if story.section else 0 for story in stories]
    return stories[int(closeness.max(axis=0, initial=-1).argmax())]


def _tastes(engine: Engine, readers: Readers) -> tuple[Array, Array]:
    """Each reader's mean vector, and how many reads it is of."""
    vectors = engine.catalogue.tables.vectors
    tastes, counts = np.zeros((len(readers.user_ids), vectors.shape[1])), np.zeros(len(readers.user_ids))
    for position in range(len(counts)):
        rows = engine.read_rows(readers, position)
        tastes[position], counts[position] = vectors[rows].sum(axis=0) / max(1, len(rows)), len(rows)
    return tastes, counts


def _unit(vectors: Array) -> Array:
    directions: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return directions
