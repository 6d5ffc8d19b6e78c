"""Plays a time-ordered log through the engine, with readers kept in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import msgspec

from tidings.engine import placing
from tidings.engine.catalogue.catalogue import rows_of_embeddings
from tidings.engine.engine import Engine
from tidings.engine.identities import Roster
from tidings.engine.query import Query, Ranking
from tidings.engine.readers import Readers
from tidings.events import IDENTITY_KINDS, Article, Event, Interaction, Request, selector_at, time_of
from tidings.models import Embeddings
from tidings.models.info import Weighting
from tidings.updates import apply_update

BATCH = 5000


class Playback:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.now = 0.0
        self.roster = Roster()
        self._articles: dict[str, Article] = {}

    def requests(self, events: Iterable[Event]) -> Iterator[Request]:
        """Yield each request at its moment: the engine has seen every event before it and none after."""
        remaining = iter(events)
        while batch := list(islice(remaining, BATCH)):
            # An embedding depends on its article alone, so making a batch's in one call gives nothing away.
            whole = [self._whole(event) for event in batch if isinstance(event, Article)]
            embeddings = self.engine.model.embed_articles(whole)
            start = seen = 0
            for end in [*(at for at, event in enumerate(batch) if isinstance(event, Request)), len(batch)]:
                events_before = batch[start:end]
                interactions = [event for event in events_before if isinstance(event, Interaction)]
                articles = range(seen, seen := seen + len(events_before) - len(interactions))
                times = filter(None, map(time_of, batch[start : end + 1]))
                self.now = max([self.now, *times])
                self._put(whole, embeddings, articles)
                self._observe(interactions)
                if end < len(batch) and isinstance(request := batch[end], Request):
                    yield request
                start = end + 1
            self._forget_swept()

    def answer(self, request: Request, weighting: Weighting | None = None) -> Ranking:
        reader, context = self.reader(request.user_id), tuple((request.context or {}).items())
        query = Query(n=request.n, explain=self.engine.settings.explain, weighting=weighting, context=context)
        if request.candidates is not None:
            ranking = self.engine.order(reader, request.candidates, self.now, query)
            return Ranking(ranking.items[: request.n], ranking.valid_until)
        if request.where or request.article_id or request.placement:
            where = selector_at(request.where, "where")
            query = replace(
                query, where=where, article_id=request.article_id, related=request.related, placement=request.placement
            )
        return placing.lists(self.engine, reader, self.now, query)[0]

    def reader(self, user_id: str) -> Readers:
        return self.engine.current(self.roster.readers([user_id]), self.now)

    def _whole(self, update: Article) -> Article:
        whole = self._articles[update.article_id] = apply_update(self._articles.get(update.article_id), update)
        return whole

    def _put(self, whole: Sequence[Article], embeddings: Embeddings, positions: range) -> None:
        if latest := list({whole[position].article_id: position for position in positions}.values()):
            chosen = rows_of_embeddings(embeddings, latest)
            self.engine.catalogue.put([whole[position] for position in latest], chosen, self.now)

    def _observe(self, interactions: Sequence[Interaction]) -> None:
        for event in interactions:
            if event.kind in IDENTITY_KINDS:
                self.roster.apply(msgspec.structs.replace(event, at=event.at or self.now))
        if interactions := [event for event in interactions if event.kind not in IDENTITY_KINDS]:
            readers, deltas = self.engine.observe(self.roster, interactions, self.now)
            self.roster.keep(readers)
            self.engine.catalogue.count(deltas, self.now)
        self.engine.catalogue.sweep(self.now)

    def _forget_swept(self) -> None:
        catalogue = self.engine.catalogue
        if len(self._articles) > 2 * catalogue.size:
            kept = filter(None, catalogue.ids[: catalogue.size])
            self._articles = {article_id: self._articles[article_id] for article_id in kept}
