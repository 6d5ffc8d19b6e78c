"""The one engine behind the worker, HTTP, `simulate`, `evaluate` and the ranker's training.

readers, deltas = engine.observe(roster, interactions, now)  # changes nothing
engine.catalogue.count(deltas, now)                          # once the records are safely stored
lists = engine.rank(readers, now)                            # or Query(where=..., ranker=...)
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.catalogue.counters import COUNTER_DELTA
from tidings.engine.catalogue.cues import hashed_labels
from tidings.engine.catalogue.index import find_all, keys_of
from tidings.engine.histories import Retention, update_records
from tidings.engine.identities import Roster
from tidings.engine.jit.kernel import Array
from tidings.engine.kinds import CLICK, bits_of
from tidings.engine.query import EVERYTHING, ListPolicy, Query, Ranking
from tidings.engine.ranking.limits import ListLimits
from tidings.engine.ranking.rankers import ranker_of
from tidings.engine.ranking.reasons import Explainer
from tidings.engine.ranking.runner import Outcome, Runner
from tidings.engine.ranking.scope import Choices, Scope
from tidings.engine.ranking.weights import RankerWeights
from tidings.engine.readers import Readers
from tidings.engine.scoping import Plan, Scoper
from tidings.engine.settings import EngineSettings
from tidings.events import Interaction, Item
from tidings.experiments import Experiment
from tidings.models import Embeddings, Model
from tidings.models.info import Weighting
from tidings.placements import Placement, RankerName

_AS_SCORED = ListPolicy()
_MOST_CHOICE_BYTES = 32_000_000  # a batch whose readers' follows and mutes would take more is cut in two


class Engine:
    def __init__(self, model: Model, settings: EngineSettings) -> None:
        self.model, self._weights, self.settings = model, RankerWeights.by_weighting(model), settings
        self.demotions: Mapping[str, Weighting] = {}  # by model id, what has taken the place of its learned weights
        self.placements: Mapping[str, Placement] = {}
        self.experiments: Mapping[str, Experiment] = {}  # those that run, by placement
        self.catalogue = Catalogue(model.cluster_count, settings)
        self.scoper = Scoper(self.catalogue, model)
        self.editorial = self.scoper.editorial
        self._runner = Runner()

    def use(self, model: Model, ids: Sequence[str], embeddings: Embeddings) -> None:
        """Switch to another model, given its embeddings of the catalogue's articles."""
        self.model = self.scoper.model = model
        self._weights = RankerWeights.by_weighting(model)
        self.catalogue.embed_again(model.cluster_count, ids, embeddings)

    @property
    def weighting(self) -> Weighting:
        return self.demotions.get(self.model.id, "learned")

    def configure(self, settings: EngineSettings) -> None:
        self.settings = self.catalogue.settings = settings

    def observe(self, roster: Roster, interactions: Sequence[Interaction], now: float) -> tuple[Readers, Array]:
        """The accounts of these interactions as they leave them, and the deltas that the catalogue is to count."""
        positions: dict[str, int] = {}
        accounts = roster.accounts([event.user_id for event in interactions])
        owners = np.array([positions.setdefault(account, len(positions)) for account in accounts], np.int64)
        deltas = np.zeros(len(interactions), COUNTER_DELTA)
        deltas["article"] = keys_of([event.article_id for event in interactions])
        deltas["at"] = [event.at or now for event in interactions]
        deltas["after"] = bits_of(interactions)
        if labelled := [place for place, event in enumerate(interactions) if event.context]:
            deltas["context"][labelled] = [hashed_labels(interactions[place].context or {}) for place in labelled]
        return self._updated(roster.readers(list(positions)), deltas, owners, now), deltas

    def current(self, readers: Readers, now: float, just_read: Sequence[str] = ()) -> Readers:
        """Brought up to date with the time, the catalogue and the model, and as if each had just read these."""
        deltas = np.zeros((len(readers.user_ids), len(just_read)), COUNTER_DELTA)
        if just_read:  # a second apart, because a history keeps its order by time
            deltas["article"], deltas["at"] = keys_of(just_read), now - np.arange(len(just_read))[::-1]
            deltas["after"] = CLICK
        return self._updated(readers, deltas.ravel(), np.arange(len(deltas)).repeat(len(just_read)), now)

    def readers(self, user_ids: Sequence[str], records: Sequence[bytes | None], now: float) -> Readers:
        return self.current(Readers.join(user_ids, records), now)

    def policy(self, ranker: RankerName | None = None) -> ListPolicy:
        """What a ranker's lists follow when the query gives no policy."""
        return ranker_of(self.model, ranker).policy(self.settings)

    def rank(self, readers: Readers, now: float, query: Query = EVERYTHING) -> list[Ranking]:
        """Each reader's list."""
        count = len(readers.user_ids)
        if count > 1 and (query.explain or self._choice_bytes(readers) > _MOST_CHOICE_BYTES):
            halves = range(count // 2), range(count // 2, count)
            return [ranking for half in halves for ranking in self.rank(readers.only(half), now, query)]
        plan = self.scoper.plan(query, now)
        if query.article_id and plan.scope.anchor.related:
            readers = self.current(readers, now, [query.article_id])
        usual = self.scoper.usual(plan, self._choices(readers, plan))
        lists, underfilled, _ = self._run(readers, plan, usual)
        has_seen_all = not query.quotas and 0 < len(usual.reserve.rows) <= usual.reserve.per_pattern
        if underfilled and not has_seen_all:
            wanting = readers.only(underfilled)
            wide = self.scoper.wide(plan, usual._replace(choices=self._choices(wanting, plan)))
            for position, ranking in zip(underfilled, self._run(wanting, plan, wide).lists, strict=True):
                lists[position] = ranking
        return lists

    def order(self, reader: Readers, candidates: Sequence[str], now: float, query: Query = EVERYTHING) -> Ranking:
        """One reader's order for these articles, whatever their age, read or not. Unknown ones come last."""
        ids, plan = list(dict.fromkeys(candidates)), self.scoper.plan(replace(query, policy=None), now)
        rows = self.catalogue.rows_of(ids)
        is_known, boosts = self.catalogue.is_dated(rows), plan.scope.boosts
        boosts = np.where(boosts == -np.inf, np.float32(0), boosts)  # leaving out is the caller's choice
        choices = self._choices(reader, plan)
        scope = plan.scope._replace(pool=rows[is_known], boosts=boosts, is_given=True, horizon=0.0, choices=choices)
        (ranking,) = self._run(reader, plan._replace(limits=ListLimits.of(_AS_SCORED, len(scope.pool))), scope).lists
        lowest = ranking.items[-1].score - 1 if ranking.items else 0
        ranking.items += [Item(ids[position], lowest) for position in np.flatnonzero(~is_known)]
        return ranking

    def features(self, reader: Readers, now: float, candidates: Array | None = None) -> tuple[Array, Array]:
        """One reader's candidates, as rows of the catalogue, and what the network would see of each."""
        plan = self.scoper.plan(EVERYTHING, now)._replace(limits=ListLimits.of(_AS_SCORED, 0))
        scope = self.scoper.usual(plan, Choices())._replace(needs_features=True)
        if candidates is not None:
            scope = scope._replace(pool=candidates.astype(np.int32), is_given=True)
        count = self._run(reader, plan, scope).last.candidates
        return self._runner.work.rows[:count].copy(), self._runner.work.features[:count].copy()

    def offered(self, now: float, query: Query = EVERYTHING) -> Array:
        """The rows that are open, not blocked, and pass the filters."""
        return self.scoper.offered(self.scoper.plan(query, now))

    def hidden(self, rows: Array, now: float) -> Array:
        return self.scoper.hidden(rows, now)

    def read_rows(self, readers: Readers, position: int) -> Array:
        """The rows of the known articles that a reader has read, oldest first."""
        rows = find_all(self.catalogue.tables.keys, readers.reads(position)["article"].copy())
        known: Array = rows[self.catalogue.is_dated(rows)]
        return known

    def _updated(self, old: Readers, deltas: Array, owners: Array, now: float) -> Readers:
        data, starts = update_records(
            old.data,
            old.starts,
            deltas,
            owners.argsort(kind="stable"),
            np.bincount(owners + 1, minlength=len(old.starts)).cumsum(),
            Retention(float(now - self.settings.retention), self.settings.max_reads),
            self.catalogue.tables,
            self.model.cluster_count,
        )
        return Readers(old.user_ids, data, starts, self.model.id, old.preferences, old.accounts)

    def _choices(self, readers: Readers, plan: Plan) -> Choices:
        preferences = list(map(readers.preferences.get, readers.user_ids)) if readers.preferences else []
        return self.scoper.choices(preferences, plan.scope)

    def _choice_bytes(self, readers: Readers) -> int:
        preferences = filter(None, map(readers.preferences.get, readers.user_ids if readers.preferences else ()))
        return len({each for both in preferences for chosen in both for each in chosen}) * self.catalogue.size // 8

    def _run(self, readers: Readers, plan: Plan, scope: Scope) -> Outcome:
        if readers.model_id != self.model.id:
            readers = self.current(readers, scope.now)
        weights = self._weights[plan.query.weighting or self.weighting]
        outcome = self._runner.run(readers, self.catalogue, weights, scope, plan.limits)
        if plan.query.explain and len(outcome.last.rows):
            work, preferences = self._runner.work, readers.preferences.get(readers.user_ids[0])
            explainer = Explainer(self.scoper, weights, scope, work, outcome.last.candidates, preferences)
            reasons = explainer.reasons(outcome.last.rows, plan.limits.explore_places > 0)
            for item, its_reasons in zip(outcome.lists[0].items, reasons, strict=True):
                item.reasons = its_reasons
        return outcome
