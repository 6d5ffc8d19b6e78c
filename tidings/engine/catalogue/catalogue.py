"""Owns the catalogue's arrays: adds articles, counts deltas, and forgets what is past retention."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import msgspec
import numpy as np

from tidings.engine.catalogue.counters import COUNTS, UNCOUNTED, UNFOLLOWED
from tidings.engine.catalogue.index import MISSING, add_all, build_index, find_all, keys_of
from tidings.engine.catalogue.leaderboards import (
    CLOCK_SKEW,
    Leaderboards,
    count_deltas,
    empty_leaderboards,
    fresh_popularities,
    place_articles,
)
from tidings.engine.catalogue.stories import SIGNATURE_WORDS, signatures_of
from tidings.engine.catalogue.tables import NO_SECTION, UNLISTED, Tables, open_mask
from tidings.engine.fields import copy_by_name
from tidings.engine.jit.kernel import Array
from tidings.engine.settings import DAY, EngineSettings
from tidings.events import Article
from tidings.models import DIMENSIONS, NOISE, Embeddings

_BLANK_ROW = (
    UNLISTED,
    np.array(NOISE, np.int32),
    np.zeros(DIMENSIONS, np.float32),
    np.zeros(SIGNATURE_WORDS, np.uint64),
    UNCOUNTED,
    UNFOLLOWED,
)
_COUNTED = ("counters", "read_next")  # the tables that a checkpoint holds
_LEAST_CAPACITY = 1024
_ROWS_AT_ONCE = 1024  # fresh memory for a copy of every row can take a second on a busy machine
_ROWS_PER_STALE_PLACE = 4096  # bounds the cost of redrawing the leaderboards, per edit, whatever the catalogue's size


def rows_of_embeddings(embeddings: Embeddings, chosen: Array | list[int]) -> Embeddings:
    return Embeddings(embeddings.vectors[chosen], embeddings.clusters[chosen], embeddings.centrality[chosen])


class Catalogue:
    """Every article published or read within retention. One known only by its reads has a row, but no `Article`."""

    def __init__(self, cluster_count: int, settings: EngineSettings) -> None:
        self.settings = settings
        self.cluster_count = cluster_count
        self.size = 0
        self.edits = 0  # rises whenever articles or their embeddings change
        self.revision = 0  # rises then too, and whenever rows move
        self.has_exact_leaderboards = True  # false from an edit that opens or re-dates an article to the next redraw
        self.articles: Array = np.empty(0, object)  # without their bodies
        self.ids: Array = np.empty(0, object)
        self.tables = Tables(np.empty(0), *(np.empty((0, *blank.shape), blank.dtype) for blank in _BLANK_ROW))
        self._leaderboards = empty_leaderboards(0, 0)
        self._swept_day, self._drawn_at, self._redraw_at, self._stale_places = 0.0, 0.0, 0.0, 0
        self._keep(np.arange(0), _LEAST_CAPACITY)

    def put(self, articles: Sequence[Article], embeddings: Embeddings, now: float) -> None:
        """Add or replace whole articles, each at most once."""
        rows = self._add(keys_of(article.article_id for article in articles))
        tables = self.tables
        is_new = np.array([known is None for known in self.articles[rows]], bool)
        before = tables.listings[rows]
        self._stale_places += len(rows) - int(is_new.sum())
        for row, article in zip(rows.tolist(), articles, strict=True):
            self._label(row, msgspec.structs.replace(article, body=None))
        published = np.array([article.published_at or now for article in articles])
        is_listed = [article.title is not None and not article.withdrawn for article in articles]
        # An update that came before its article has no date, and reads must not be moved up to the present.
        is_dated = [bool(article.published_at or article.title) for article in articles]
        tables.listings["published"][rows] = np.where(is_dated, published, 0)
        tables.listings["opens"][rows] = np.where(is_listed, published, np.inf)
        tables.listings["closes"][rows] = [article.expires_at or np.inf for article in articles]
        after = tables.listings[rows]
        is_moved = (after["opens"] != before["opens"]) | (after["closes"] != before["closes"])
        self.has_exact_leaderboards &= not (is_moved & is_listed & ~is_new).any()
        first_seen = tables.counters["first_seen"][rows]
        first_seen[is_new & (first_seen < published - self.settings.retention)] = np.inf  # a read with a wrong date
        tables.counters["first_seen"][rows] = np.minimum(first_seen, published)
        tables.counters["last_seen"][rows] = np.maximum(tables.counters["last_seen"][rows], published)
        tables.signatures[rows] = signatures_of([article.title or "" for article in articles])
        self._embed(rows, embeddings)
        if len(self._sections) > len(self._leaderboards.by_section):
            self._redraw_at = -np.inf
        elif self._redraw_at > now:
            place_articles(tables, self._leaderboards, rows[is_new], now)
            self._redraw_at = min(self._redraw_at, _next_change(tables.listings[rows], now))
        self.edits, self.revision = self.edits + 1, self.revision + 1

    def count(self, deltas: Array, now: float) -> None:
        rows = self._add(deltas["article"])
        count_deltas(self.tables, self.leaderboards(now), deltas, rows, now)

    def embed_again(self, cluster_count: int, ids: Sequence[str], embeddings: Embeddings) -> None:
        """Replace every embedding with another model's."""
        self.cluster_count = cluster_count
        self.tables.clusters[:], self.tables.vectors[:] = NOISE, 0
        rows = self.rows_of(ids)
        for part in np.array_split(np.flatnonzero(rows != MISSING), 1 + len(rows) // _ROWS_AT_ONCE):
            self._embed(rows[part], rows_of_embeddings(embeddings, part))
        self._redraw_at = -np.inf
        self.edits, self.revision = self.edits + 1, self.revision + 1

    def sweep(self, now: float) -> list[str]:
        """Once a day, or when over the cap, drop the articles that are past retention. Returns their ids."""
        is_full = self.size > self.settings.max_articles
        if now // DAY <= self._swept_day and not is_full:
            return []
        self._swept_day = now // DAY
        last_seen = self.tables.counters["last_seen"][: self.size]
        is_published = self.tables.listings["published"][: self.size] > 0
        is_kept = last_seen >= now - self.settings.retention
        if self.size <= self.settings.archive_articles and not is_full and (is_published | is_kept).all():
            return []
        # An old story can be read again, and only a known one says something about its reader.
        idle, room = np.flatnonzero(is_published & ~is_kept), self.settings.archive_articles - int(is_kept.sum())
        is_kept[idle[np.argsort(-last_seen[idle], kind="stable")[: max(0, room)]]] = True
        rows = np.flatnonzero(is_kept)
        if is_full:
            best_last = np.lexsort((last_seen[rows], is_published[rows]))
            rows = np.sort(rows[best_last[-self.settings.max_articles * 9 // 10 :]])
        dropped = np.delete(self.ids[: self.size], rows)
        if len(dropped):
            self._keep(rows, min(len(self.articles), max(_LEAST_CAPACITY, 4 * len(rows))))
        return list(filter(None, dropped))

    def next_change(self, now: float) -> float:
        """When an article next comes out of embargo or expires."""
        return _next_change(self.tables.listings[: self.size], now, 0)

    def leaderboards(self, now: float) -> Leaderboards:
        is_due = not self._drawn_at - CLOCK_SKEW <= now < self._redraw_at
        if is_due or self._stale_places > self.size // _ROWS_PER_STALE_PLACE:
            self._leaderboards = empty_leaderboards(2 * len(self._sections), self.cluster_count)
            newest_first = np.arange(self.size, dtype=np.int32)[::-1].copy()  # so that few articles displace others
            place_articles(self.tables, self._leaderboards, newest_first, now)
            self._drawn_at, self._stale_places, self.has_exact_leaderboards = now, 0, True
            self._redraw_at = _next_change(self.tables.listings[: self.size], now)
        return self._leaderboards

    def rows_of(self, ids: Iterable[str]) -> Array:
        return find_all(self.tables.keys, keys_of(ids))

    def article(self, article_id: str) -> Article | None:
        (row,) = self.rows_of([article_id])
        return None if row == MISSING else self.articles[row]

    def facts(self, row: int) -> dict[str, object]:
        """An article's fields, cluster and counts, as JSON values."""
        fields = self.articles[row].given() if self.articles[row] else {}
        return {**fields, "cluster": int(self.tables.clusters[row]), **self.counts(row)}

    def counts(self, row: int) -> dict[str, int]:
        return {name: int(self.tables.counters[name][row]) for name in COUNTS}

    def is_dated(self, rows: Array) -> Array:
        """Which of these rows hold an article, and are not missing or known only by their reads."""
        is_dated: Array = (rows != MISSING) & (self.tables.listings["published"][rows] > 0)
        return is_dated

    def open_at(self, now: float, among: Array | None = None) -> Array:
        """Which rows can be recommended: of all, or only of those `among`."""
        rows, horizon = slice(self.size) if among is None else among, now - self.settings.retention
        return open_mask(self.tables.listings[rows], self.tables.counters[rows], now, horizon)

    def having(
        self,
        ids: Iterable[str] = (),
        sections: Iterable[str] = (),
        tags: Iterable[str] = (),
        among: Array | None = None,
    ) -> Array:
        """Which rows have any of these: of all, or only of those `among`."""
        rows = self.rows_of(ids)
        tagged = (np.fromiter(self._tagged.get(tag, ()), np.int32) for tag in tags)
        named = np.concatenate([rows[rows != MISSING], *tagged])
        if among is None:
            mask = np.zeros(self.size, bool)
            mask[named] = True
        else:
            mask = np.isin(among, named)
        if numbers := [self._sections[section] for section in sections if section in self._sections]:
            is_wanted = np.zeros(len(self._sections), bool)
            is_wanted[numbers] = True
            mask |= is_wanted[self.tables.listings["section"][slice(self.size) if among is None else among]]
        return mask

    def best(self, mask: Array, count: int) -> Array:
        """The freshest or most popular of the rows in a mask, in no order. This visits every row."""
        rows = np.flatnonzero(mask).astype(np.int32)
        if len(rows) <= count:
            return rows
        return rows[np.argpartition(-fresh_popularities(self.tables, rows), count)[:count]]

    def counted(self) -> dict[str, Array]:
        """A copy of everything that came from interactions, by table; `put` brings the rest back."""
        return {name: getattr(self.tables, name)[: self.size].copy() for name in _COUNTED}

    def restore(self, counted: Mapping[str, Array]) -> None:
        """Into an empty catalogue. A table or a field that did not exist when the copy was made starts blank."""
        if counted:
            self._add(counted["counters"]["key"])
        for name in _COUNTED & counted.keys():
            copy_by_name(counted[name], getattr(self.tables, name)[: self.size])

    def _add(self, keys: Array) -> Array:
        keys = keys.copy()
        if self.size + len(keys) > len(self.articles):
            self._keep(np.arange(self.size), (self.size + len(keys)) * 3 // 2)
        rows, self.size = add_all(self.tables.keys, keys, self.size)
        self.tables.counters["key"][rows] = keys
        return rows

    def _embed(self, rows: Array, embeddings: Embeddings) -> None:
        self.tables.vectors[rows] = embeddings.vectors
        self.tables.clusters[rows] = embeddings.clusters
        self.tables.listings["centrality"][rows] = embeddings.centrality

    def _label(self, row: int, article: Article) -> None:
        if (earlier := self.articles[row]) is not None:
            for tag in earlier.tags or ():
                self._tagged[tag].discard(row)
        for tag in article.tags or ():
            self._tagged[tag].add(row)
        self.articles[row], self.ids[row] = article, article.article_id
        self.tables.listings["section"][row] = self._sections.setdefault(article.section or None, len(self._sections))

    def _keep(self, rows: Array, capacity: int) -> None:
        """Move these rows, which are in order, to the top: in place if the capacity stays, as it does most days."""

        def moved(column: Array, blank: Array) -> Array:
            target = column if len(column) == capacity else np.empty((capacity, *blank.shape), blank.dtype)
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                part = rows[start : start + _ROWS_AT_ONCE]
                target[start : start + len(part)] = column[part]
            target[len(rows) :] = blank
            return target

        new_rows = np.full(self.size + 1, MISSING, np.int32)  # the extra one keeps MISSING as it is
        new_rows[rows] = np.arange(len(rows))
        articles = self.articles[rows]
        index = build_index(self.tables.counters["key"][rows], capacity)
        self.tables = Tables(index, *map(moved, self.tables[1:], _BLANK_ROW))
        for followers in np.array_split(self.tables.read_next["rows"][: len(rows)], 1 + len(rows) // _ROWS_AT_ONCE):
            followers[:] = new_rows[followers]
        self.size, self.articles, self.ids = len(rows), np.empty(capacity, object), np.empty(capacity, object)
        self._sections: dict[str | None, int] = {None: NO_SECTION}
        self._tagged: defaultdict[str, set[int]] = defaultdict(set)
        for row, article in enumerate(articles):
            if article is not None:
                self._label(row, article)
        self._redraw_at = -np.inf
        self.revision += 1


def _next_change(listings: Array, now: float, early_by: float = CLOCK_SKEW) -> float:
    times = np.concatenate([listings["opens"] - early_by, listings["closes"]])
    return float(times.min(where=times > now, initial=np.inf))
