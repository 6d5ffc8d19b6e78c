import numpy as np
import pytest

from tidings.engine.engine import Engine
from tidings.engine.identities import Roster
from tidings.engine.settings import EngineSettings
from tidings.events import Article
from tidings.models import Embeddings, Model

START = 1_700_000_000.0


class ClusteredSite:
    """An engine whose articles' clusters the test chooses, with its readers' records."""

    def __init__(self, **settings):
        self.engine = Engine(Model(id="planted", cluster_count=4), EngineSettings(**settings))
        self.now = START
        self.roster = Roster()

    def publish(self, article_id, cluster=0, **fields):
        title = np.random.default_rng(list(article_id.encode())).bytes(12).hex()
        article = Article(article_id, **{"title": title, "published_at": self.now} | fields)
        embeddings = Embeddings.blank(1)
        embeddings.clusters[0] = cluster
        self.engine.catalogue.put([article], embeddings, self.now)

    def see(self, *interactions):
        readers, deltas = self.engine.observe(self.roster, interactions, self.now)
        self.roster.keep(readers)
        self.engine.catalogue.count(deltas, self.now)

    def reader(self, user_id):
        return self.engine.current(self.roster.readers([user_id]), self.now)

    def list_for(self, user_id, *query):
        return [item.article_id for item in self.engine.rank(self.reader(user_id), self.now, *query)[0].items]

    def facts(self, article_id):
        return self.engine.catalogue.facts(self.engine.catalogue.rows_of([article_id])[0])


@pytest.fixture(scope="session")
def new_site():
    return ClusteredSite
