"""Questions about articles and readers, asked by id and answered in plain values. No caller sees a row or an array."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from tidings import playground
from tidings.engine.catalogue.index import MISSING, find_all, keys_of
from tidings.engine.engine import Engine
from tidings.engine.jit.kernel import Array
from tidings.engine.query import EVERYTHING, ListPolicy, Query
from tidings.engine.ranking.orders import order_values
from tidings.engine.ranking.scope import Scorer
from tidings.engine.readers import Readers
from tidings.engine.similarity import most_similar
from tidings.events import Article, Item
from tidings.models import NOISE

PACKED_ID_BYTES = 8
_MOST_READ = int(Scorer.MOST_READ)
_PLACED_BY = 200  # articles whose mean stands for a cluster


class ListItem(Item, omit_defaults=True):
    """`reasons` comes with `explain`, and `article` and `cluster` with `details`."""

    article: Article | None = None
    cluster: int | None = None


class ArticleFacts(NamedTuple):
    article: Article | None  # without its body; None for one that is known only by its interactions
    cluster: int
    keywords: list[str]  # its cluster's
    counts: dict[str, int]  # reads, authors, dislikes, shown and clicked
    recommendable: bool


class ReaderFacts(NamedTuple):
    reads: int  # distinct articles
    membership: dict[int, float]  # ln(1 + distinct articles read), by cluster
    recent: list[Article]  # latest first


class ClusterSummary(NamedTuple):
    number: int
    articles: int
    reads: float
    place: tuple[float, float]
    leaders: list[Item]


def article(engine: Engine, article_id: str) -> Article | None:
    """As its updates leave it, without its body."""
    return engine.catalogue.article(article_id)


def articles(engine: Engine, article_ids: Sequence[str]) -> list[Article | None]:
    rows = engine.catalogue.rows_of(article_ids)
    return [
        None if row == MISSING else known
        for row, known in zip(rows.tolist(), engine.catalogue.articles[rows], strict=True)
    ]


def titles(engine: Engine, article_ids: Sequence[str]) -> list[str | None]:
    return [known.title if known else None for known in articles(engine, article_ids)]


def all_ids(engine: Engine) -> list[str]:
    """In the order of their arrival."""
    return list(filter(None, engine.catalogue.ids[: engine.catalogue.size]))


def detailed(engine: Engine, items: Sequence[Item]) -> list[ListItem]:
    catalogue = engine.catalogue
    rows = catalogue.rows_of([item.article_id for item in items])
    found = zip(items, rows.tolist(), catalogue.articles[rows], catalogue.tables.clusters[rows].tolist(), strict=True)
    return [
        ListItem(item.article_id, item.score, item.reasons, *((known, cluster) if row != MISSING and known else ()))
        for item, row, known, cluster in found
    ]


def article_facts(engine: Engine, article_id: str, now: float) -> ArticleFacts | None:
    """None for an id that no event has named. The cost does not grow with the catalogue."""
    catalogue = engine.catalogue
    (row,) = rows = catalogue.rows_of([article_id])
    if row == MISSING:
        return None
    cluster = int(catalogue.tables.clusters[row])
    boosts = engine.editorial.boosts(now, engine.policy()).by_row
    is_offered = catalogue.open_at(now, rows)[0] and not (len(boosts) and boosts[row] == -np.inf)
    keywords = [] if cluster == NOISE else engine.model.keywords[cluster]
    return ArticleFacts(catalogue.articles[row], cluster, keywords, catalogue.counts(row), bool(is_offered))


def reader_facts(engine: Engine, readers: Readers, now: float, position: int = 0, recent: int = 0) -> ReaderFacts:
    """Of one of these readers, with up to `recent` of the articles that they read last and that may be seen."""
    rows = engine.read_rows(readers, position)
    latest = engine.catalogue.articles[rows[~engine.hidden(rows, now)][::-1][:recent]].tolist()
    return ReaderFacts(len(readers.reads(position)), readers.membership(position), latest)


def published_between(engine: Engine, start: float, end: float) -> list[str]:
    """Without those that are withdrawn, deleted or from the playground."""
    catalogue = engine.catalogue
    opens = catalogue.tables.listings["opens"][: catalogue.size]
    rows = np.flatnonzero((start <= opens) & (opens < end))
    ids: list[str] = catalogue.ids[rows[~engine.scoper.selections.of(playground.HEADLINES).has(rows)]].tolist()
    return ids


def dates_of(engine: Engine, article_ids: Sequence[str]) -> dict[str, float]:
    """When each known one was published."""
    rows = engine.catalogue.rows_of(article_ids)
    dates = zip(article_ids, engine.catalogue.tables.listings["published"][rows].tolist(), strict=True)
    return dict(compress(dates, engine.catalogue.is_dated(rows).tolist()))


def catalogue_size(engine: Engine) -> int:
    """It includes articles that are known only by their interactions."""
    return engine.catalogue.size


def count_titled(engine: Engine) -> int:
    return sum(1 for known in engine.catalogue.articles[: engine.catalogue.size] if known and known.title)


def count_recommendable(engine: Engine, now: float) -> int:
    return len(engine.offered(now))


def hidden(engine: Engine, article_ids: Sequence[str], now: float) -> set[str]:
    """Those that nobody may see. An id that no article has is hidden only if a rule blocks it."""
    rows = engine.catalogue.rows_of(article_ids)
    is_known = (rows != MISSING) & engine.catalogue.articles[rows].astype(bool)
    found = compress(article_ids, (is_known & engine.hidden(rows, now)).tolist())
    return {*found, *engine.editorial.blocked_ids.intersection(article_ids)}


def is_visible(engine: Engine, article_id: str, now: float) -> bool:
    rows = engine.catalogue.rows_of([article_id])
    return bool(engine.catalogue.is_dated(rows)[0] and not engine.hidden(rows, now)[0])


def retractions(engine: Engine) -> object:
    """It changes whenever an article that may be in lists may have become hidden."""
    catalogue, editorial = engine.catalogue, engine.editorial
    return (
        catalogue.retractions,
        editorial.blocks,
        [catalogue.relabellings[field] for field in editorial.blocked_fields],
    )


def similar(engine: Engine, article_id: str, now: float, query: Query = EVERYTHING) -> list[Item]:
    """The articles most like this one, scored by cosine. An unknown one has none."""
    (row,) = engine.catalogue.rows_of([article_id])
    if row == MISSING:
        return []
    plan = engine.scoper.plan(replace(query, policy=query.policy or _unpromoted(engine)), now)
    return _items(engine, *most_similar(engine.catalogue.tables, row, engine.scoper.offered(plan), plan.limits))


def trending(engine: Engine, now: float, query: Query = EVERYTHING) -> list[Item]:
    """The `trending` ranker's list for nobody in particular, scored by reads that halve in weight every hour."""
    nobody = Readers.join([""], [None], engine.model.id)
    (ranking,) = engine.rank(nobody, now, replace(query, ranker="trending", policy=query.policy or _unpromoted(engine)))
    rows = engine.catalogue.rows_of([item.article_id for item in ranking.items])
    return _items(engine, rows, _recent_reads(engine, rows, now))


def clusters(engine: Engine, now: float, leaders: int) -> list[ClusterSummary]:
    """Each cluster's size, reads and trending articles, and its place on the two main axes of the clusters' means."""
    tables, rows = engine.catalogue.tables, engine.offered(now)
    if not len(rows):
        return []
    rows = rows[np.lexsort((-order_values(_MOST_READ, tables, rows, now), tables.clusters[rows]))]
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


def pack_ids(article_ids: Sequence[str]) -> bytes:
    """PACKED_ID_BYTES for each, however long it is."""
    return keys_of(article_ids).tobytes()


def unpack_ids(engine: Engine, packed: bytes) -> list[str]:
    """Those of the packed ids that the catalogue knows."""
    rows = find_all(engine.catalogue.tables.keys, np.frombuffer(bytearray(packed), np.int64))
    return list(filter(None, engine.catalogue.ids[rows[rows != MISSING]]))


def _unpromoted(engine: Engine) -> ListPolicy:
    """Offers what the model's own lists offer, but lets no editor change the order."""
    return ListPolicy(
        distinct_stories=engine.settings.distinct_stories, skip_noise=engine.policy().skip_noise, pins_and_boosts=False
    )


def _recent_reads(engine: Engine, rows: Array, now: float) -> Array:
    reads: Array = np.exp(np.minimum(order_values(_MOST_READ, engine.catalogue.tables, rows, now), 30))
    return reads


def _items(engine: Engine, rows: Array, scores: Array) -> list[Item]:
    return list(map(Item, engine.catalogue.ids[rows].tolist(), scores.astype(np.float64).round(4).tolist()))
