"""The one engine behind the worker, HTTP, `simulate`, `evaluate` and the ranker's training.

readers, deltas = engine.observe(user_ids, records, interactions, now)  # changes nothing
engine.catalogue.count(deltas, now)                                      # once the records are safely stored
lists = engine.rank(readers, now)
"""

import math
from collections.abc import Sequence

import numpy as np
from xxhash import xxh32_intdigest

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.catalogue.counters import COUNTER_DELTA
from tidings.engine.catalogue.index import MISSING, find_all, keys_of
from tidings.engine.catalogue.tables import open_mask
from tidings.engine.editorial import Editorial
from tidings.engine.jit.kernel import Array
from tidings.engine.kinds import BITS, FROM_LIST, READ
from tidings.engine.query import EVERYTHING, Query
from tidings.engine.ranking.candidates import Scope, leaders
from tidings.engine.ranking.reasons import Explainer
from tidings.engine.ranking.runner import Outcome, Ranking, Runner
from tidings.engine.ranking.selection import ListLimits
from tidings.engine.ranking.weights import RankerWeights
from tidings.engine.readers import Readers, date_after_articles, update_records
from tidings.engine.settings import EngineSettings
from tidings.events import Interaction, Item
from tidings.models import Embeddings, Model

WIDE_CANDIDATES = 512  # taken from the whole catalogue when the usual candidates cannot fill a list
_BITS_FROM_LIST = {kind: bits | FROM_LIST if bits & READ else bits for kind, bits in BITS.items()}


class Engine:
    def __init__(self, model: Model, settings: EngineSettings) -> None:
        self.model, self.weights, self.settings = model, RankerWeights.of(model), settings
        self.catalogue = Catalogue(model.cluster_count, settings)
        self.editorial = Editorial()
        self._runner = Runner()

    def use(self, model: Model, ids: Sequence[str], embeddings: Embeddings) -> None:
        """Switch to another model, given its embeddings of the catalogue's articles."""
        self.model, self.weights = model, RankerWeights.of(model)
        self.catalogue.embed_again(model.cluster_count, ids, embeddings)

    def configure(self, settings: EngineSettings) -> None:
        self.settings = self.catalogue.settings = settings

    def observe(
        self, user_ids: Sequence[str], records: Sequence[bytes | None], interactions: Sequence[Interaction], now: float
    ) -> tuple[Readers, Array]:
        """These readers after their interactions, and the deltas that the catalogue is to count."""
        positions = dict(zip(user_ids, range(len(user_ids)), strict=True))
        owners = np.array([positions[event.user_id] for event in interactions], np.int64)
        deltas = np.zeros(len(interactions), COUNTER_DELTA)
        deltas["article"] = keys_of([event.article_id for event in interactions])
        old, tables = Readers.join(user_ids, records), self.catalogue.tables
        deltas["at"] = [event.at or now for event in interactions]
        date_after_articles(deltas, tables.keys, tables.listings, float(now))
        deltas["after"] = [(_BITS_FROM_LIST if event.request_id else BITS)[event.kind] for event in interactions]
        data, starts = update_records(
            old.data,
            old.starts,
            deltas,
            owners.argsort(kind="stable"),
            np.bincount(owners + 1, minlength=len(user_ids) + 1).cumsum(),
            float(now - self.settings.retention),
            self.settings.max_reads,
            tables.keys,
            tables.clusters,
            np.zeros(self.model.cluster_count, np.int32),
            xxh32_intdigest(self.model.id.encode()),
        )
        return Readers(user_ids, data, starts, self.model.id), deltas

    def readers(self, user_ids: Sequence[str], records: Sequence[bytes | None], now: float) -> Readers:
        """Stored records brought up to date with the time, the catalogue and the model."""
        return self.observe(user_ids, records, (), now)[0]

    def rank(self, readers: Readers, now: float, query: Query = EVERYTHING) -> list[Ranking]:
        """Each reader's list."""
        if query.explain and len(readers.user_ids) > 1:
            return [self.rank(readers.only([one]), now, query)[0] for one in range(len(readers.user_ids))]
        scope, limits = self._scope(now, query), self._limits(query.n or self.settings.list_length)
        lists, underfilled, _ = self._run(readers, scope, limits, query.explain)
        if underfilled and self.catalogue.size > len(scope.pool):
            wanting = readers.only(underfilled)
            longest_history = max(len(wanting.entries(one)) for one in range(len(underfilled)))
            wide = self.catalogue.best(self._offered(scope), WIDE_CANDIDATES + longest_history + limits.length)
            wider = self._run(wanting, scope._replace(pool=np.concatenate([scope.pool, wide])), limits, query.explain)
            for position, ranking in zip(underfilled, wider.lists, strict=True):
                lists[position] = ranking
        return lists

    def order(self, reader: Readers, candidates: Sequence[str], now: float, explain: bool = False) -> Ranking:
        """One reader's order for these articles, whatever their age, read or not. Unknown ones come last."""
        ids = list(dict.fromkeys(candidates))
        rows = self.catalogue.rows_of(ids)
        is_known = (rows != MISSING) & (self.catalogue.tables.listings["published"][rows] > 0)
        self.editorial.refresh(self.catalogue, now, self.weights.is_paper)
        boosts = self.editorial.boosts
        if len(boosts):
            boosts = np.where(boosts == -np.inf, np.float32(0), boosts)  # leaving out is the caller's choice
        scope = Scope(rows[is_known], boosts, True, float(now), 0.0)
        (ranking,) = self._run(reader, scope, _as_scored(len(scope.pool)), explain).lists
        lowest = ranking.items[-1].score - 1 if ranking.items else 0
        ranking.items += [Item(ids[position], lowest) for position in np.flatnonzero(~is_known)]
        return ranking

    def features(self, reader: Readers, now: float, candidates: Array | None = None) -> tuple[Array, Array]:
        """One reader's candidates, as rows of the catalogue, and what the ranker would see of each."""
        scope = self._scope(now, EVERYTHING)
        if candidates is not None:
            scope = scope._replace(pool=candidates.astype(np.int32), is_given=True)
        count = self._run(reader, scope, _as_scored(0), False).last.candidates
        return self._runner.work.rows[:count].copy(), self._runner.work.features[:count].copy()

    def offered(self, now: float, query: Query = EVERYTHING) -> Array:
        """Which rows are open, not blocked, and pass the filters."""
        return self._offered(self._scope(now, query))

    def offered_among(self, rows: Array, now: float, query: Query = EVERYTHING) -> Array:
        """Those of these rows that `offered` would give, without a look at any other."""
        scope, tables = self._scope(now, query), self.catalogue.tables
        is_open = open_mask(tables.listings[rows], tables.counters[rows], scope.now, scope.horizon)
        offered: Array = rows[is_open & (scope.boosts[rows] > -np.inf) if len(scope.boosts) else is_open]
        return offered

    def read_rows(self, readers: Readers, position: int) -> Array:
        """The rows of the known articles that a reader has read, oldest first."""
        rows = find_all(self.catalogue.tables.keys, readers.reads(position)["article"].copy())
        known: Array = rows[(rows != MISSING) & (self.catalogue.tables.listings["published"][rows] > 0)]
        return known

    def _scope(self, now: float, query: Query) -> Scope:
        self.editorial.refresh(self.catalogue, now, self.weights.is_paper)
        boosts = self.editorial.boosts
        if (refused := query.refused(self.catalogue, now)) is not None:
            boosts = boosts.copy() if len(boosts) else np.zeros(self.catalogue.size, np.float32)
            boosts[: len(refused)][refused] = -np.inf
        pool = np.concatenate([self.editorial.favoured, leaders(self.catalogue.leaderboards(now))])
        return Scope(pool, boosts, False, float(now), float(now - self.settings.retention))

    def _offered(self, scope: Scope) -> Array:
        is_open = self.catalogue.open_at(scope.now)
        return is_open & (scope.boosts[: len(is_open)] > -np.inf) if len(scope.boosts) else is_open

    def _limits(self, length: int) -> ListLimits:
        if self.weights.is_paper:
            return _as_scored(length)
        return ListLimits(
            length,
            self.settings.distinct_stories,
            float(self.model.duplicate_similarity),
            most_of_a_cluster=max(1, math.floor(length * self.settings.cluster_share + 1e-9)),
            explore_places=math.floor(length * self.settings.explore_share + 0.5),
        )

    def _run(self, readers: Readers, scope: Scope, limits: ListLimits, explain: bool) -> Outcome:
        if readers.model_id != self.model.id:
            readers = self.readers(readers.user_ids, readers.records(), scope.now)
        outcome = self._runner.run(readers, self.catalogue, self.weights, scope, limits)
        if explain and len(outcome.last.rows):
            explainer = Explainer(self.catalogue, self.model, self.weights, self._runner.work, outcome.last.candidates)
            reasons = explainer.reasons(outcome.last.rows, scope.boosts)
            for item, its_reasons in zip(outcome.lists[0].items, reasons, strict=True):
                item.reasons = its_reasons
        return outcome


def _as_scored(length: int) -> ListLimits:
    return ListLimits(length, False, 0.0, most_of_a_cluster=length, explore_places=0)
