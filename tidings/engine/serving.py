"""Tries the engine on a few made-up events: to find out whether a model can serve, and to compile the kernels."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from tidings.engine import lookups
from tidings.engine.audience import AudienceSearch
from tidings.engine.catalogue.leaderboards import fresh_popularities
from tidings.engine.engine import Engine
from tidings.engine.identities import Roster
from tidings.engine.query import Query
from tidings.engine.readers import Readers, merged_record
from tidings.engine.settings import EngineSettings
from tidings.events import EARLIEST_TIME, Article, Interaction
from tidings.models import DIMENSIONS, NOISE, Embeddings, Model, UnservableModelError
from tidings.placements import RankerName

_NOW = EARLIEST_TIME
_IDS = ("read", "unread", "other")


def check_servable(model: Model) -> None:
    """Embed a few articles and rank them with every ranker, or raise `UnservableModelError` with the cause.

    This blocks, and may download the model's sentence encoder. It touches no other engine, so a thread may run it.
    """
    try:
        engine, reader = _trial_engine(model)
        for ranker in get_args(RankerName):
            (ranking,) = engine.rank(reader, _NOW, Query(explain=True, ranker=ranker))
            items = ranking.items + engine.order(reader, _IDS, _NOW, Query(ranker=ranker)).items
            if not np.isfinite([item.score for item in items]).all():
                raise UnservableModelError(model.id, f"the {ranker} ranker's scores are not finite; train it again")
    except UnservableModelError:
        raise
    except Exception as error:  # whatever fails here would fail in every worker
        raise UnservableModelError(model.id, str(error) or type(error).__name__) from error


def warm_kernels() -> None:
    """Load or compile the kernels ahead of traffic. The first time on a machine, that takes some seconds."""
    engine, reader = _trial_engine(Model.untrained())
    engine.rank(reader, _NOW, Query(explain=True))
    engine.rank(reader, _NOW, Query(ranker="latest", explain=True))
    engine.rank(reader, _NOW, Query(article_id=_IDS[1], explain=True))
    AudienceSearch(engine, _IDS[1], 1, _NOW).add(Roster({"": None}))
    lookups.trending(engine, _NOW)
    lookups.similar(engine, _IDS[0], _NOW)
    fresh_popularities(engine.catalogue.tables, np.zeros(1, np.int32))
    reader.history_lengths()
    reader.membership(0)
    merged_record(*reader.records() * 2)


def _trial_engine(model: Model) -> tuple[Engine, Readers]:
    """A few articles in the model's own words, and a reader who has read one."""
    engine = Engine(model, EngineSettings())
    words = model.keywords or [[]]
    articles = [Article(name, " ".join([name, *words[place % len(words)]]), _NOW) for place, name in enumerate(_IDS)]
    engine.catalogue.put(articles, _checked_embeddings(model, [article.text for article in articles]), _NOW)
    reader, deltas = engine.observe(Roster(), [Interaction("reader", _IDS[0])], _NOW)
    engine.catalogue.count(deltas, _NOW)
    return engine, reader


def _checked_embeddings(model: Model, texts: Sequence[str]) -> Embeddings:
    """Kernels check no bounds, so a cluster's number must be checked before they meet it."""
    count = model.cluster_count
    vectors, clusters, _ = embeddings = model.embed(texts)
    centres = len(model.embedder.clusterer.centres) if model.embedder else count
    if centres != count or len(model.keywords) != count or not ((clusters >= NOISE) & (clusters < count)).all():
        raise UnservableModelError(model.id, f"its centres or keywords do not fit its {count} clusters; train it again")
    if vectors.shape != (len(texts), DIMENSIONS) or not np.isfinite(vectors).all():
        raise UnservableModelError(model.id, f"its vectors are not {DIMENSIONS} finite numbers; train it again")
    return embeddings
