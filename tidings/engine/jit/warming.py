"""Loads or compiles the kernels ahead of traffic. The first time on a machine, that takes some seconds."""

import numpy as np

from tidings.engine.catalogue.leaderboards import fresh_popularities
from tidings.engine.engine import Engine
from tidings.engine.query import Query
from tidings.engine.settings import EngineSettings
from tidings.events import EARLIEST_TIME, Article, Interaction
from tidings.models import Embeddings, Model


def warm_kernels() -> None:
    engine, now = Engine(Model.untrained(), EngineSettings()), EARLIEST_TIME
    engine.catalogue.put([Article(name, name, now) for name in ("read", "unread")], Embeddings.blank(2), now)
    readers, deltas = engine.observe(["reader"], [None], [Interaction("reader", "read")], now)
    engine.catalogue.count(deltas, now)
    engine.rank(readers, now, Query(explain=True))
    engine.offered(now)
    fresh_popularities(engine.catalogue.tables, np.zeros(1, np.int32))
    readers.last_active()
    readers.membership(0)
