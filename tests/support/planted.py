from dataclasses import dataclass

import numpy as np
import pytest
from xxhash import xxh32_intdigest

from tidings.engine.engine import Engine
from tidings.engine.playback import Playback
from tidings.engine.query import Query
from tidings.engine.settings import EngineSettings
from tidings.events import Article, Interaction
from tidings.models import DIMENSIONS, NOISE, Embeddings, Model

TOPICS = ("sport", "politics", "science", "food")


@dataclass(frozen=True, eq=False, kw_only=True)
class PlantedModel(Model):
    """The body is "TOPIC STORY". Articles on one topic have a cosine near 0.5; on one story, of 1."""

    def embed(self, texts):
        embeddings = Embeddings.blank(len(texts))
        for row, text in enumerate(texts):
            topic, _, story = text.rpartition("\n")[2].partition(" ")
            if topic in TOPICS:
                rng = np.random.default_rng(xxh32_intdigest(story.encode()))
                vector = rng.normal(size=DIMENSIONS) / np.sqrt(DIMENSIONS)
                vector[TOPICS.index(topic)] += 1
                embeddings.vectors[row] = vector / np.linalg.norm(vector)
                embeddings.centrality[row] = embeddings.vectors[row, TOPICS.index(topic)]
            embeddings.clusters[row] = TOPICS.index(topic) if topic in TOPICS else NOISE
        return embeddings


def planted_model(**fields):
    keywords = [[topic] for topic in TOPICS]
    return PlantedModel(id="planted", cluster_count=len(TOPICS), keywords=keywords, duplicate_similarity=0.9, **fields)


class PlantedSite:
    """The engine, and a log of what was done to it."""

    topics = TOPICS
    model = staticmethod(planted_model)

    def __init__(self, model=None, **settings):
        self.engine = Engine(model or planted_model(), EngineSettings(**settings))
        self.playback, self.now, self.log, self._played = Playback(self.engine), 1_700_000_000.0, [], 0

    def publish(self, article_id, topic="sport", story=None, age=0, **fields):
        title = np.random.default_rng(list(article_id.encode())).bytes(12).hex()
        usual = {"title": title, "body": f"{topic} {story or article_id}", "published_at": self.now - age}
        self.log.append(Article(article_id, **usual | fields))
        return article_id

    def do(self, user_id, *article_ids, kind="click", **fields):
        self.log += [Interaction(user_id, article_id, kind, self.now, **fields) for article_id in article_ids]

    def crowd(self, size, *article_ids, **fields):
        for _ in range(size):
            self.do(f"visitor {len(self.log)}", *article_ids, **fields)

    def reader(self, user_id):
        """Plays what is new in the log. An article may be dated ahead, so the time is the site's, not the log's."""
        for event in self.log[self._played :]:
            if isinstance(event, Article):
                self.engine.catalogue.put([event], self.engine.model.embed([event.text]), self.now)
            else:
                assert not list(self.playback.requests([event]))
        self._played, self.playback.now = len(self.log), self.now
        return self.playback.reader(user_id)

    def items(self, user_id, **query):
        return self.engine.rank(self.reader(user_id), self.now, Query(**query))[0].items

    def list_for(self, user_id, **query):
        return [item.article_id for item in self.items(user_id, **query)]

    def scores(self, user_id, *article_ids):
        items = self.engine.order(self.reader(user_id), article_ids, self.now).items
        return {item.article_id: item.score for item in items}


@pytest.fixture(scope="session")
def new_site():
    return PlantedSite


@pytest.fixture
def site():
    return PlantedSite()
