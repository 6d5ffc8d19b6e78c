import asyncio
import contextlib
import json
import random
import subprocess
import sys
import time

import msgspec
import pytest

from offline.settings import TrainSettings
from offline.training import train
from tidings.brokers.settings import Topic
from tidings.events import Article, Interaction
from tidings.state.articles import StoredArticles
from tidings.state.backend import connect, embedded
from tidings.state.merging import Origin, StoredArticle, merge
from tidings.stores.settings import RedisSettings

SUBJECTS = [
    "match goal league striker referee stadium keeper derby trophy coach",
    "senate ballot minister campaign coalition treaty veto cabinet mayor reform",
    "shares profit inflation merger bond dividend market lender revenue tariff",
    "galaxy vaccine genome telescope fossil enzyme climate neutron orbit microbe",
]
PAIRS = [(encoder, clusterer) for encoder in ("lda", "topicvec") for clusterer in ("kmeans", "hdbscan")]


class Newsroom:
    """Articles on four subjects, a minute apart, and readers who each keep to one subject."""

    def __init__(self, start=1.6e9):
        self.now, self.articles, self._rng = start, [], random.Random(0)

    def events(self, articles, reads_each=0):
        events = []
        for _ in range(articles):
            number, self.now = len(self.articles), self.now + 60
            title = " ".join(self._rng.choices(SUBJECTS[number % 4].split(), k=12))
            self.articles.append(Article(f"a{number}", title, self.now))
            events += [self.articles[-1], *(self._read(self.now + 1 + second) for second in range(reads_each))]
        return events

    def _read(self, at):
        number = self._rng.randrange(max(0, len(self.articles) - 60), len(self.articles))
        return Interaction(f"u{4 * self._rng.randrange(25) + number % 4}", f"a{number}", at=at)


class PlantedSite:
    """A broker and a store, driven from plain test code."""

    def __init__(self, runner, control):
        self.run, self.control, self.broker, self.store = runner.run, control, control.broker, control.store

    def send(self, events):
        for topic, kind, key in ((Topic.ARTICLES, Article, "article_id"), (Topic.INTERACTIONS, Interaction, "user_id")):
            if chosen := [event for event in events if isinstance(event, kind)]:
                keys = [getattr(event, key).encode() for event in chosen]
                self.run(self.broker.send(topic, keys, list(map(msgspec.json.encode, chosen))))

    async def stock(self, articles):
        """Store articles as a worker with no model would."""
        merged = {
            each.article_id: merge(StoredArticle.unknown(each.article_id), each, Origin(0, 0, 0), 1, 1)
            for each in articles
        }
        await self.store.commit((await StoredArticles.read_whole(self.store, self.store, merged)).replaced_by(merged))

    def until(self, ask, seconds=90):
        """The first true answer. `ask` may return a coroutine."""
        deadline = time.monotonic() + seconds
        while not (answer := self.run(asked) if asyncio.iscoroutine(asked := ask()) else asked):
            assert time.monotonic() < deadline, "it never happened"
            self.run(asyncio.sleep(0.05))
        return answer


@pytest.fixture
def newsroom():
    return Newsroom()


@pytest.fixture(scope="session")
def pair_models():
    events = Newsroom().events(120, reads_each=2)
    return [
        train(events, TrainSettings(recipe="paper", encoder=encoder, clusterer=clusterer, topic_count=4 + position))
        for position, (encoder, clusterer) in enumerate(PAIRS)
    ]


@pytest.fixture
def memory_site():
    with asyncio.Runner() as runner:
        yield PlantedSite(runner, embedded())


@pytest.fixture
def site(kafka_settings, redis_url):
    with asyncio.Runner() as runner:
        stack = contextlib.AsyncExitStack()
        connecting = connect(kafka_settings, RedisSettings(redis=redis_url))
        yield PlantedSite(runner, runner.run(stack.enter_async_context(connecting)))
        runner.run(stack.aclose())


@pytest.fixture
def spawn(cli_env, tmp_path):
    """Starts a `tidings` command. Its `logged(message)` gives the log's lines that start so."""
    processes = []

    def start(*arguments):
        path = tmp_path / f"{len(processes)}.log"
        with path.open("w") as log:
            process = subprocess.Popen([sys.executable, "-m", "tidings", *map(str, arguments)], env=cli_env, stderr=log)

        def logged(message):
            lines = [json.loads(line) for line in path.read_text().splitlines(keepends=True) if line.endswith("}\n")]
            return [line for line in lines if line["message"].startswith(message)]

        process.logged = logged
        processes.append(process)
        return process

    yield start
    for number, process in enumerate(processes):
        process.kill()
        process.wait()
        print((tmp_path / f"{number}.log").read_text())
