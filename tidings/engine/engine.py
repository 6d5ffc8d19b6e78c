"""The one engine behind the worker, HTTP, `simulate`, `evaluate` and the ranker's training.

readers, deltas = engine.observe(user_ids, records, interactions, now)  # changes nothing
engine.catalogue.count(deltas, now)                                      # once the records are safely stored
lists = engine.rank(readers, now)                                        # or Query(ranker=..., policy=...)
"""

from collections.abc import Mapping, Sequence

import numpy as np

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.catalogue.counters import COUNTER_DELTA
from tidings.engine.catalogue.cues import hashed_labels
from tidings.engine.catalogue.index import find_all, keys_of
from tidings.engine.editorial import Editorial
from tidings.engine.histories import Retention, update_records
from tidings.engine.jit.kernel import Array
from tidings.engine.kinds import bits_of
from tidings.engine.query import EVERYTHING, ListPolicy, Query, RankerName, Ranking
from tidings.engine.ranking.candidates import Scope, Scorer, leaders
from tidings.engine.ranking.rankers import Ranker, ranker_of
from tidings.engine.ranking.reasons import Explainer
from tidings.engine.ranking.runner import Outcome, Runner
from tidings.engine.ranking.selection import ListLimits
from tidings.engine.ranking.weights import RankerWeights
from tidings.engine.readers import Readers
from tidings.engine.settings import EngineSettings
from tidings.events import Interaction, Item
from tidings.models import Embeddings, Model
from tidings.models.info import Weighting

WIDE_CANDIDATES = 512  # taken from the whole catalogue when the usual candidates cannot fill a list
_AS_SCORED = ListPolicy()


class Engine:
    def __init__(self, model: Model, settings: EngineSettings) -> None:
        self.model, self._weights, self.settings = model, RankerWeights.by_weighting(model), settings
        self.demotions: Mapping[str, Weighting] = {}  # by model id, what has taken the place of its learned weights
        self.catalogue = Catalogue(model.cluster_count, settings)
        self.editorial = Editorial()
        self._runner = Runner()

    def use(self, model: Model, ids: Sequence[str], embeddings: Embeddings) -> None:
        """Switch to another model, given its embeddings of the catalogue's articles."""
        self.model, self._weights = model, RankerWeights.by_weighting(model)
        self.catalogue.embed_again(model.cluster_count, ids, embeddings)

    @property
    def weighting(self) -> Weighting:
        return self.demotions.get(self.model.id, "learned")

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
        deltas["after"] = bits_of(interactions)
        if labelled := [place for place, event in enumerate(interactions) if event.context]:
            deltas["context"][labelled] = [hashed_labels(interactions[place].context or {}) for place in labelled]
        data, starts = update_records(
            old.data,
            old.starts,
            deltas,
            owners.argsort(kind="stable"),
            np.bincount(owners + 1, minlength=len(user_ids) + 1).cumsum(),
            Retention(float(now - self.settings.retention), self.settings.max_reads),
            tables,
            self.model.cluster_count,
        )
        return Readers(user_ids, data, starts, self.model.id), deltas

    def readers(self, user_ids: Sequence[str], records: Sequence[bytes | None], now: float) -> Readers:
        """Stored records brought up to date with the time, the catalogue and the model."""
        return self.observe(user_ids, records, (), now)[0]

    def policy(self, ranker: RankerName | None = None) -> ListPolicy:
        """What a ranker's lists follow when the query gives no policy."""
        return ranker_of(self.model, ranker).policy(self.settings)

    def rank(self, readers: Readers, now: float, query: Query = EVERYTHING) -> list[Ranking]:
        """Each reader's list."""
        if query.explain and len(readers.user_ids) > 1:
            return [self.rank(readers.only([one]), now, query)[0] for one in range(len(readers.user_ids))]
        ranker, policy = ranker_of(self.model, query.ranker), query.policy or self.policy(query.ranker)
        limits = ListLimits.of(policy, query.n or self.settings.list_length, self.model.duplicate_similarity)
        scope = self._scope(now, query, ranker, policy)
        usual = self._with_usual_pool(scope, ranker, policy)
        lists, underfilled, _ = self._run(readers, ranker, usual, limits, query)
        if underfilled and self.catalogue.size > len(usual.pool):
            wanting = readers.only(underfilled)
            longest_history = max(len(wanting.entries(one)) for one in range(len(underfilled)))
            wide = self._with_wide_pool(scope, ranker, WIDE_CANDIDATES + longest_history + limits.length)
            wider = self._run(wanting, ranker, wide, limits, query)
            for position, ranking in zip(underfilled, wider.lists, strict=True):
                lists[position] = ranking
        return lists

    def order(self, reader: Readers, candidates: Sequence[str], now: float, query: Query = EVERYTHING) -> Ranking:
        """One reader's order for these articles, whatever their age, read or not. Unknown ones come last."""
        ids, chosen = list(dict.fromkeys(candidates)), ranker_of(self.model, query.ranker)
        rows = self.catalogue.rows_of(ids)
        is_known = self.catalogue.is_dated(rows)
        scope = self._scope(now, query, chosen, self.policy(query.ranker))
        boosts = np.where(scope.boosts == -np.inf, np.float32(0), scope.boosts)  # leaving out is the caller's choice
        scope = scope._replace(pool=rows[is_known], boosts=boosts, is_given=True, horizon=0.0)
        if chosen.order:
            scope = chosen.order.with_pool(self.catalogue.tables, scope.pool, scope)
        (ranking,) = self._run(reader, chosen, scope, ListLimits.of(_AS_SCORED, len(scope.pool)), query).lists
        lowest = ranking.items[-1].score - 1 if ranking.items else 0
        ranking.items += [Item(ids[position], lowest) for position in np.flatnonzero(~is_known)]
        return ranking

    def features(self, reader: Readers, now: float, candidates: Array | None = None) -> tuple[Array, Array]:
        """One reader's candidates, as rows of the catalogue, and what the network would see of each."""
        ranker, limits = ranker_of(self.model, None), ListLimits.of(_AS_SCORED, 0)
        scope = self._scope(now, EVERYTHING, ranker, self.policy())._replace(needs_features=True)
        scope = self._with_usual_pool(scope, ranker, _AS_SCORED)
        if candidates is not None:
            scope = scope._replace(pool=candidates.astype(np.int32), is_given=True)
        count = self._run(reader, ranker, scope, limits, EVERYTHING).last.candidates
        return self._runner.work.rows[:count].copy(), self._runner.work.features[:count].copy()

    def offered(self, now: float, query: Query = EVERYTHING) -> Array:
        """Which rows are open, not blocked, and pass the filters."""
        return self._offered(self._boosts(now, query, query.policy or self.policy(query.ranker)), now)

    def hidden(self, rows: Array, now: float) -> Array:
        """The gate: which of these rows nobody may see, as they are withdrawn, deleted, blocked or under embargo."""
        boosts = self.editorial.boosts(self.catalogue, now, _AS_SCORED)
        is_hidden: Array = self.catalogue.tables.listings["opens"][rows] > now
        return is_hidden | (boosts[rows] == -np.inf) if len(boosts) else is_hidden

    def read_rows(self, readers: Readers, position: int) -> Array:
        """The rows of the known articles that a reader has read, oldest first."""
        rows = find_all(self.catalogue.tables.keys, readers.reads(position)["article"].copy())
        known: Array = rows[self.catalogue.is_dated(rows)]
        return known

    def _boosts(self, now: float, query: Query, policy: ListPolicy) -> Array:
        boosts = self.editorial.boosts(self.catalogue, now, policy)
        if (refused := query.refused(self.catalogue, now)) is not None:
            boosts = boosts.copy() if len(boosts) else np.zeros(self.catalogue.size, np.float32)
            boosts[: len(refused)][refused] = -np.inf
        return boosts

    def _offered(self, boosts: Array, now: float) -> Array:
        is_open = self.catalogue.open_at(now)
        return is_open & (boosts[: len(is_open)] > -np.inf) if len(boosts) else is_open

    def _scope(self, now: float, query: Query, ranker: Ranker, policy: ListPolicy) -> Scope:
        """Its pool is only what editors favour."""
        boosts, horizon = self._boosts(now, query, policy), float(now - self.settings.retention)
        needs_features = (
            ranker.scorer == Scorer.NETWORK or query.explain or policy.explore_share > 0 or policy.unread_share < 1
        )
        scope = Scope(self.editorial.favoured, boosts, False, float(now), horizon, int(ranker.scorer), needs_features)
        if query.context:
            return scope._replace(labels=np.trim_zeros(np.array(hashed_labels(dict(query.context)), np.uint16)).copy())
        return scope

    def _with_usual_pool(self, scope: Scope, ranker: Ranker, policy: ListPolicy) -> Scope:
        """From the leaderboards, at a cost that does not grow with the catalogue."""
        if not ranker.order:
            return scope._replace(pool=np.concatenate([scope.pool, leaders(self.catalogue.leaderboards(scope.now))]))
        if policy.explore_share:  # the articles to explore are seldom among an order's leaders
            return scope._replace(pool=scope.pool[:0])
        highest_boost = self.editorial.highest_boost if policy.pins_and_boosts else 0.0
        return ranker.order.with_leaders(self.catalogue, scope, highest_boost)

    def _with_wide_pool(self, scope: Scope, ranker: Ranker, count: int) -> Scope:
        """The leaderboards' articles, and the best `count` of a search through the whole catalogue."""
        catalogue, offered = self.catalogue, self._offered(scope.boosts, scope.now)
        pool = np.concatenate([scope.pool, leaders(catalogue.leaderboards(scope.now))])
        if not ranker.order:
            return scope._replace(pool=np.concatenate([pool, catalogue.best(offered, count)]))
        best = ranker.order.best(catalogue.tables, offered, scope, count)
        return ranker.order.with_pool(catalogue.tables, np.concatenate([pool, best]), scope)

    def _run(self, readers: Readers, ranker: Ranker, scope: Scope, limits: ListLimits, query: Query) -> Outcome:
        if readers.model_id != self.model.id:
            readers = self.readers(readers.user_ids, readers.records(), scope.now)
        weights = self._weights[query.weighting or self.weighting]
        outcome = self._runner.run(readers, self.catalogue, weights, scope, limits)
        if query.explain and len(outcome.last.rows):
            work, count = self._runner.work, outcome.last.candidates
            latest = work.profile[0]["latest"][: work.profile[0]["latest_count"]]
            quotable = latest[~self.hidden(latest, scope.now)]
            explainer = Explainer(self.catalogue, self.model, weights, ranker, work, count, quotable)
            reasons = explainer.reasons(outcome.last.rows, scope, limits.explore_places > 0)
            for item, its_reasons in zip(outcome.lists[0].items, reasons, strict=True):
                item.reasons = its_reasons
        return outcome
