"""Questions about the catalogue whose answers are the same for every reader."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from tidings.engine.catalogue.counters import HOURLY, RATES
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.stories import same_story
from tidings.engine.engine import Engine
from tidings.engine.jit.kernel import Array, kernel
from tidings.engine.query import EVERYTHING, Query
from tidings.engine.settings import EngineSettings
from tidings.events import EARLIEST_TIME, Article, Item
from tidings.models import Embeddings, Model

_SPARE_PER_ITEM = 4  # looked at in case the best ones repeat a story
_PLACED_BY = 200  # articles whose mean stands for a cluster


class ClusterSummary(NamedTuple):
    number: int
    articles: int
    reads: float
    place: tuple[float, float]
    leaders: list[Item]


def similar(engine: Engine, row: int, now: float, query: Query = EVERYTHING) -> list[Item]:
    """By the cosine of the articles' vectors or, where the model has none for this one, of the headlines' trigrams."""
    size, tables = engine.catalogue.size, engine.catalogue.tables
    if tables.vectors[row].any():
        likeness = tables.vectors[:size] @ tables.vectors[row]
    else:
        trigrams = np.bitwise_count(tables.signatures[:size]).sum(axis=1)
        shared = np.bitwise_count(tables.signatures[:size] & tables.signatures[row]).sum(axis=1)
        likeness = shared / np.sqrt(np.maximum(trigrams * trigrams[row], 1))
    is_offered = engine.offered(now, query)
    is_offered[row] = False
    rows = _best(engine, np.flatnonzero(is_offered), likeness[is_offered], query, shown=[row])
    return _items(engine, rows, likeness[rows])


def trending(engine: Engine, now: float, query: Query = EVERYTHING) -> list[Item]:
    """By reads that halve in weight every hour. Articles that nobody has read follow, newest first."""
    leaderboard = engine.catalogue.leaderboards(now).overall[HOURLY]["rows"]
    rows = engine.offered_among(leaderboard[leaderboard != MISSING], now, query)
    if len(rows) < (query.n or engine.settings.list_length) * _SPARE_PER_ITEM:
        rows = np.flatnonzero(engine.offered(now, query))
    rows = _best(engine, rows, _popularity(engine, rows), query, shown=[])
    return _items(engine, rows, _recent_reads(engine, rows, now))


def clusters(engine: Engine, now: float, leaders: int) -> list[ClusterSummary]:
    """Each cluster's size, reads and trending articles, and its place on the two main axes of the clusters' means."""
    tables, rows = engine.catalogue.tables, np.flatnonzero(engine.offered(now))
    if not len(rows):
        return []
    rows = rows[np.lexsort((-_popularity(engine, rows), tables.clusters[rows]))]
    numbers, starts = np.unique(tables.clusters[rows], return_index=True)
    groups = np.split(rows, starts[1:])
    means = np.array([tables.vectors[group[:_PLACED_BY]].mean(axis=0) for group in groups], np.float64)
    means -= means.mean(axis=0)
    axes = np.linalg.eigh(means.T @ means).eigenvectors[:, :-3:-1]
    places = (means @ (axes * np.sign(axes.sum(axis=0)))).round(3).tolist()
    summaries = []
    for number, group, (x, y) in zip(numbers.tolist(), groups, places, strict=True):
        reads = _recent_reads(engine, group, now)
        items = _items(engine, group[:leaders], reads[:leaders])
        summaries.append(ClusterSummary(number, len(group), round(float(reads.sum()), 2), (x, y), items))
    return summaries


def allowed(engine: Engine, article_ids: Sequence[str]) -> list[str]:
    """Those that are neither withdrawn nor blocked."""
    rows = engine.catalogue.rows_of(article_ids)
    listings = engine.catalogue.tables.listings
    is_kept = (rows == MISSING) | (listings["opens"][rows] < np.inf)
    for position in np.flatnonzero(~is_kept):
        article = engine.catalogue.articles[rows[position]]
        is_kept[position] = not (article and article.withdrawn)
    kept = list(compress(article_ids, is_kept.tolist()))
    if not (blocks := [rule for rule in engine.editorial.rules if rule.action == "block"]):
        return kept
    # By the rules themselves: a block holds for an id that the catalogue has never seen.
    ids, sections, tags = (
        {getattr(rule, name) for rule in blocks} - {None} for name in ("article_id", "section", "tag")
    )
    articles = engine.catalogue.articles[rows[is_kept]]
    return [
        article_id
        for article_id, row, article in zip(kept, rows[is_kept].tolist(), articles, strict=True)
        if article_id not in ids
        and (row == MISSING or not article or (article.section not in sections and tags.isdisjoint(article.tags or ())))
    ]


def warm_lookups() -> None:
    engine = Engine(Model.untrained(), EngineSettings())
    engine.catalogue.put([Article("any", "any", EARLIEST_TIME)], Embeddings.blank(1), EARLIEST_TIME)
    trending(engine, EARLIEST_TIME)


def _popularity(engine: Engine, rows: Array) -> Array:
    tables = engine.catalogue.tables
    newness = tables.listings["published"][rows] * 1e-9  # far below the log count of any read
    popularity: Array = np.maximum(tables.counters["decayed_reads"][rows, HOURLY], newness)
    return popularity


def _recent_reads(engine: Engine, rows: Array, now: float) -> Array:
    reads: Array = np.exp(
        np.minimum(engine.catalogue.tables.counters["decayed_reads"][rows, HOURLY] - RATES[HOURLY] * now, 30)
    )
    return reads


def _best(engine: Engine, rows: Array, merit: Array, query: Query, shown: list[int]) -> Array:
    length, tables = query.n or engine.settings.list_length, engine.catalogue.tables
    most = length * _SPARE_PER_ITEM
    places = np.argpartition(-merit, most)[:most] if len(rows) > most else np.arange(len(rows))
    rows = rows[places[np.argsort(-merit[places], kind="stable")]]
    if not engine.settings.distinct_stories:
        return rows[:length]
    stories, same_meaning = np.append(np.array(shown, np.int64), rows), float(engine.model.duplicate_similarity)
    is_first = _first_of_each_story(tables.signatures, tables.vectors, stories, same_meaning, len(shown) + length)
    # A repeated story is better than a gap.
    return rows[np.sort(np.argsort(~is_first[len(shown) :], kind="stable")[:length])]


@kernel
def _first_of_each_story(signatures: Array, vectors: Array, rows: Array, same_meaning: float, enough: int) -> Array:
    is_first, found = np.zeros(len(rows), np.bool_), 0
    for place, row in enumerate(rows):
        is_first[place] = True
        for earlier in range(place):
            if is_first[earlier] and same_story(signatures, vectors, row, rows[earlier], same_meaning):
                is_first[place] = False
                break
        found += is_first[place]
        if found == enough:
            break
    return is_first


def _items(engine: Engine, rows: Array, scores: Array) -> list[Item]:
    return list(map(Item, engine.catalogue.ids[rows].tolist(), scores.astype(np.float64).round(4).tolist()))
