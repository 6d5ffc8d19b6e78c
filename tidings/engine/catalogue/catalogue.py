"""Owns the catalogue's arrays: adds articles, counts deltas, and forgets what is past retention."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tidings.engine.catalogue.counters import COUNTS, READS_BY_DAY, UNCOUNTED, UNFOLLOWED
from tidings.engine.catalogue.cues import AUDIENCES, CELL, CELLS
from tidings.engine.catalogue.factors import SITE_READS, UNLEARNED
from tidings.engine.catalogue.floods import FLOOD_AGE, FLOOD_SECONDS, in_flood
from tidings.engine.catalogue.index import MISSING, add_all, build_index, find_all, keys_of
from tidings.engine.catalogue.leaderboards import (
    CLOCK_SKEW,
    Leaderboards,
    count_deltas,
    empty_leaderboards,
    fresh_popularities,
    offer_again,
    place_articles,
)
from tidings.engine.catalogue.retention import MOST_UNKNOWN, within_retention, without_surplus_unknown
from tidings.engine.catalogue.stories import SIGNATURE_WORDS, signatures_of
from tidings.engine.catalogue.tables import NO_SECTION, UNLISTED, Tables, open_mask
from tidings.engine.catalogue.terms import USUAL_PRIORITY, TermIndex, changed_fields
from tidings.engine.fields import copy_by_name
from tidings.engine.jit.kernel import Array
from tidings.engine.kinds import READ
from tidings.engine.settings import DAY, HOUR, EngineSettings
from tidings.events import LATEST_TIME, Article
from tidings.models import DIMENSIONS, NOISE, Embeddings

_BLANK_ROW = (
    UNLISTED,
    np.array(NOISE, np.int32),
    np.zeros(DIMENSIONS, np.float32),
    np.zeros(SIGNATURE_WORDS, np.uint64),
    UNCOUNTED,
    UNFOLLOWED,
    UNLEARNED,
)
# The tables that a checkpoint holds: with a row for each article, and of the whole site.
_COUNTED, _SITE_WIDE = ("counters", "read_next", "factors"), ("site_reads", "cells", "audiences")
_EVERGREEN_LEADERS = 8
_TIMES = ["opens", "closes", "dated", "is_evergreen"]
_LEAST_CAPACITY = 1024
EVERGREEN_AGE = DAY  # ranking takes an evergreen article for no older than this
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
        self.known = 0  # the rows that have an article
        self.edits = 0  # rises whenever articles or their embeddings change
        self.revision = 0  # rises then too, and whenever rows move
        self.counts_made = 0  # rises whenever interactions are counted
        self.retractions = 0  # rises whenever an edit has hidden an article that may be in lists
        self.relabellings = Counter[str]()  # by field: the edits of such articles, which a block may then match
        self.evergreen: Array = np.empty(0, np.int32)  # the best, as of `leaderboards`, which goes by their real age
        self.articles: Array = np.empty(0, object)  # without their bodies
        self.ids: Array = np.empty(0, object)
        by_article = [np.empty((0, *blank.shape), blank.dtype) for blank in _BLANK_ROW]
        site_wide = [np.zeros(1, SITE_READS), np.zeros(CELLS, CELL), np.full(AUDIENCES, UNFOLLOWED)]
        self.tables = Tables(np.empty(0), *by_article, *site_wide)
        self._leaderboards = empty_leaderboards(0, 0)
        self._swept_day, self._drawn_at, self._redraw_at, self._stale_places = 0.0, 0.0, 0.0, 0
        self._reads_by_day = np.zeros(int(LATEST_TIME // DAY) + 1, READS_BY_DAY)
        self._keep(np.arange(0), _LEAST_CAPACITY)

    def put(
        self, articles: Sequence[Article], embeddings: Embeddings, now: float, is_undated: Sequence[bool] = ()
    ) -> None:
        """Add or replace whole articles, each at most once. An undated one's `published_at` is when it arrived."""
        rows = self._add(keys_of(article.article_id for article in articles))
        tables = self.tables
        is_new = ~self.articles[rows].astype(bool)
        before, clusters_before = tables.listings[rows], tables.clusters[rows]
        was_listed = before["opens"] < np.inf
        for row, article, is_edit in zip(rows.tolist(), articles, was_listed.tolist(), strict=True):
            if is_edit:
                self.relabellings.update(changed_fields(self.articles[row], article))
            self._label(row, article.brief())
        self._date(rows, articles, now, is_undated)
        tables.listings["priority"][rows] = [
            (article.priority or USUAL_PRIORITY) - USUAL_PRIORITY for article in articles
        ]
        tables.signatures[rows] = signatures_of([article.title or "" for article in articles])
        self._embed(rows, embeddings)

        after = tables.listings[rows]
        self.retractions += bool((was_listed & (after["opens"] > before["opens"])).any())
        is_moved = after[_TIMES] != before[_TIMES]
        is_regrouped = ~is_new & ((after["section"] != before["section"]) | (tables.clusters[rows] != clusters_before))
        has_new_sections = len(self._sections) > len(self._leaderboards.by_section)
        if (is_moved & ~is_new).any() or after["is_evergreen"].any() or has_new_sections:
            self._redraw_at = -np.inf
        elif self._redraw_at > now:
            place_articles(tables, self._leaderboards, rows[is_new], now)
            offer_again(tables, self._leaderboards, rows[is_regrouped], now)
            self._stale_places += int(is_regrouped.sum())
            self._redraw_at = min(self._redraw_at, _next_change(after, now))
        self.edits, self.revision = self.edits + 1, self.revision + 1
        self._edited_in[rows], self._last_edited = self.revision, rows

    def count(self, deltas: Array, now: float) -> None:
        rows = self._add(deltas["article"])
        count_deltas(self.tables, self.leaderboards(now), deltas, rows, now)
        self.counts_made += 1
        is_first_read = (deltas["after"] & READ != 0) & (deltas["before"] & READ == 0)
        np.add.at(self._reads_by_day["reads"], (deltas["at"][is_first_read].clip(max=now) // DAY).astype(int), 1)
        if self.size - self.known > MOST_UNKNOWN:
            self._drop(~without_surplus_unknown(self.articles[: self.size], self.tables.counters[: self.size]))

    def reads_since(self, time: float) -> int:
        """The whole site's, from the start of that day."""
        return int(self._reads_by_day["reads"][max(0, int(time // DAY)) :].sum())

    def edited_since(self, revision: int) -> Array | None:
        """The rows that `put` has changed since then. None if rows have moved."""
        if revision < self._moved_in:
            return None
        return self._last_edited if revision == self.revision - 1 else np.flatnonzero(self._edited_in > revision)

    def embed_again(self, cluster_count: int, ids: Sequence[str], embeddings: Embeddings) -> None:
        """Replace every embedding with another model's."""
        self.cluster_count = cluster_count
        self.tables.clusters[:], self.tables.vectors[:] = NOISE, 0
        rows = self.rows_of(ids)
        for part in np.array_split(np.flatnonzero(rows != MISSING), 1 + len(rows) // _ROWS_AT_ONCE):
            self._embed(rows[part], rows_of_embeddings(embeddings, part))
        self._redraw_at = -np.inf
        self.edits, self.revision = self.edits + 1, self.revision + 1
        self._last_edited = np.empty(0, np.int32)

    def sweep(self, now: float) -> list[str]:
        """Once a day, or when over the cap, drop the articles that are past retention. Returns their ids."""
        if now // DAY <= self._swept_day and self.known <= self.settings.max_articles:
            return []
        self._swept_day, used = now // DAY, slice(self.size)
        columns = self.articles[used], self.tables.listings[used], self.tables.counters[used]
        return self._drop(~within_retention(*columns, self.settings, now))

    def remove(self, ids: Iterable[str]) -> None:
        self._drop(np.isin(np.arange(self.size), self.rows_of(ids)))

    def next_change(self, now: float) -> float:
        """When an article next comes out of embargo or expires."""
        return _next_change(self.tables.listings[: self.size], now, 0)

    def leaderboards(self, now: float) -> Leaderboards:
        is_due = not self._drawn_at - CLOCK_SKEW <= now < self._redraw_at
        if is_due or self._stale_places > self.size // _ROWS_PER_STALE_PLACE:
            listings, hour = self.tables.listings[: self.size], now // HOUR * HOUR
            evergreen = np.flatnonzero(listings["is_evergreen"]).astype(np.int32)
            listings["fresh"][evergreen] = np.maximum(listings["dated"][evergreen], hour - EVERGREEN_AGE)
            self.evergreen = self.best(evergreen[self.open_at(now, evergreen)], _EVERGREEN_LEADERS)
            self._leaderboards = empty_leaderboards(2 * len(self._sections), self.cluster_count)
            newest_first = np.arange(self.size, dtype=np.int32)[::-1].copy()  # so that few articles displace others
            place_articles(self.tables, self._leaderboards, newest_first, now)
            self._drawn_at, self._stale_places = now, 0
            self._redraw_at = min(_next_change(listings, now), hour + HOUR if len(evergreen) else np.inf)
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
        return open_mask(self.tables.listings[rows], now, horizon)

    def best(self, rows: Array, count: int) -> Array:
        """The freshest or most popular of these rows, in no order."""
        if len(rows) <= count:
            return rows
        return rows[np.argpartition(-fresh_popularities(self.tables, rows), count)[:count]]

    def counted(self) -> dict[str, Array]:
        """A copy of everything that came from interactions, by table; `put` brings the rest back."""
        by_article = {name: getattr(self.tables, name)[: self.size].copy() for name in _COUNTED}
        return by_article | {name: table.copy() for name, table in self._site_wide().items()}

    def restore(self, counted: Mapping[str, Array]) -> None:
        """Into an empty catalogue. A table or a field that did not exist when the copy was made starts blank."""
        if counted:
            self._add(counted["counters"]["key"])
        for name in _COUNTED & counted.keys():
            copy_by_name(counted[name], getattr(self.tables, name)[: self.size])
        for name, table in self._site_wide().items():
            if name in counted:
                copy_by_name(counted[name], table[: len(counted[name])])

    def _site_wide(self) -> dict[str, Array]:
        return {name: getattr(self.tables, name) for name in _SITE_WIDE} | {"reads_by_day": self._reads_by_day}

    def _add(self, keys: Array) -> Array:
        keys = keys.copy()
        if self.size + len(keys) > len(self.articles):
            self._keep(np.arange(self.size), (self.size + len(keys)) * 3 // 2)
        rows, self.size = add_all(self.tables.keys, keys, self.size)
        self.tables.counters["key"][rows] = keys
        return rows

    def _date(self, rows: Array, articles: Sequence[Article], now: float, is_undated: Sequence[bool]) -> None:
        listings, counters = self.tables.listings, self.tables.counters
        before, given = listings[rows], np.array([article.published_at or 0.0 for article in articles])
        is_titled = np.array([article.title is not None for article in articles], bool)
        is_withdrawn = np.array([bool(article.withdrawn) for article in articles], bool)
        arrived = np.where(before["is_undated"], before["published"], now) * is_titled
        listings["published"][rows] = published = np.where(given > 0, given, arrived)
        listings["refreshed"][rows] = refreshed = is_titled * [article.refreshed_at or 0.0 for article in articles]
        listings["dated"][rows] = listings["fresh"][rows] = np.maximum(published, refreshed)
        listings["is_evergreen"][rows] = is_titled & [bool(article.evergreen) for article in articles]
        listings["is_undated"][rows] = is_titled & ((given == 0) | (np.array(is_undated or False, bool)))
        listings["opens"][rows] = np.where(is_titled & ~is_withdrawn, published, np.inf)
        listings["closes"][rows] = [article.expires_at or np.inf for article in articles]
        counters["last_seen"][rows[(published == 0) & (counters["last_seen"][rows] == 0)]] = now  # or it would be swept
        arrivals = np.append(before["published"][before["is_undated"]], published[listings["is_undated"][rows]])
        if len(arrivals):
            self._age_floods(arrivals.min() - FLOOD_SECONDS, arrivals.max() + FLOOD_SECONDS, rows)

    def _age_floods(self, since: float, until: float, placed_later: Array) -> None:
        listings = self.tables.listings[: self.size]
        rows = np.flatnonzero(listings["is_undated"])
        rows = rows[abs(listings["published"][rows] - (since + until) / 2) <= (until - since) / 2 + FLOOD_SECONDS]
        arrivals = listings["published"][rows]
        fresh = np.maximum(arrivals - FLOOD_AGE * in_flood(arrivals), listings["refreshed"][rows])
        is_changed = (since <= arrivals) & (arrivals <= until) & (fresh != listings["fresh"][rows])
        is_changed &= ~listings["is_evergreen"][rows]
        listings["fresh"][rows[is_changed]] = fresh[is_changed]
        if not np.isin(rows[is_changed], placed_later).all():
            self._redraw_at = -np.inf

    def _drop(self, is_leaving: Array) -> list[str]:
        """Returns the ids of the articles among them."""
        dropped, rows = self.ids[: self.size][is_leaving], np.flatnonzero(~is_leaving)
        if len(dropped):
            self._keep(rows, min(len(self.articles), max(_LEAST_CAPACITY, 4 * len(rows))))
        return list(filter(None, dropped))

    def _embed(self, rows: Array, embeddings: Embeddings) -> None:
        self.tables.vectors[rows] = embeddings.vectors
        self.tables.clusters[rows] = embeddings.clusters
        self.tables.listings["centrality"][rows] = embeddings.centrality

    def _label(self, row: int, article: Article) -> None:
        self.known += self.articles[row] is None
        self.terms.note(row, self.articles[row], article)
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
        self.tables = Tables(index, *map(moved, self.tables[1:], _BLANK_ROW), *self.tables[-len(_SITE_WIDE) :])
        self.tables.audiences["rows"] = new_rows[self.tables.audiences["rows"]]
        for followers in np.array_split(self.tables.read_next["rows"][: len(rows)], 1 + len(rows) // _ROWS_AT_ONCE):
            followers[:] = new_rows[followers]
        self.size, self.articles, self.ids = len(rows), np.empty(capacity, object), np.empty(capacity, object)
        self.known = 0
        self._sections: dict[str | None, int] = {None: NO_SECTION}
        self.terms = TermIndex(self.articles)
        for row, article in enumerate(articles):
            if article is not None:
                self._label(row, article)
        self._redraw_at = -np.inf
        self._moved_in = self.revision = self.revision + 1
        self._edited_in, self._last_edited = np.zeros(capacity, np.int64), np.empty(0, np.int32)


def _next_change(listings: Array, now: float, early_by: float = CLOCK_SKEW) -> float:
    times = np.concatenate([listings["opens"] - early_by, listings["closes"]])
    return float(times.min(where=times > now, initial=np.inf))
