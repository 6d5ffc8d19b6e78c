"""Random days in a newsroom, against a reference model: a running worker, a server and a new process all match it."""

import asyncio
import contextlib
import json
import random
import time
from collections import defaultdict

import pytest

from streams.http.api import lists, readers
from streams.http.api.options import Candidates, Filters, ListOptions
from streams.http.serving.access import Caller, Role
from streams.http.serving.metrics import RequestMetrics
from streams.http.serving.problems import ProblemError
from streams.http.state import service as services
from streams.worker.worker import end_tasks
from tests.support.desk import headline, ids, small_model
from tidings.brokers.settings import Topic
from tidings.codecs.lists import articles_in
from tidings.engine import lookups
from tidings.engine.settings import DAY, HOUR
from tidings.errors import UnavailableError
from tidings.rules import Rule
from tidings.state.settings import SharedSettings

NAMES, USERS, SECTIONS = [f"a{number}" for number in range(8)], ["ada", "bob", "cy"], ["news", "sport"]
READ_KEY = Caller(frozenset({Role.READ}))


class Reference:
    """What the docs promise, in the plainest terms."""

    def __init__(self):
        self.articles, self.reads, self.erased_at, self.blocks = defaultdict(dict), defaultdict(set), {}, {}

    def update(self, name, fields):
        article = self.articles[name]
        for field in fields.pop("clear", ()):
            article.pop(field, None)
        article |= fields

    def delete(self, name):
        self.articles[name] = {field: value for field, value in self.articles[name].items() if field == "withdrawn"}

    def read(self, user_id, name, at):
        if at > self.erased_at.get(user_id, 0):
            self.reads[user_id].add(name)

    def is_visible(self, name):
        article = self.articles[name]
        is_blocked = not {name, article.get("section")}.isdisjoint(self.blocks.values())
        is_out = "title" in article and article.get("published_at", 0) <= time.time()
        return is_out and not article.get("withdrawn") and not is_blocked

    def offered(self, user_id):
        now = time.time()
        return {
            name
            for name in filter(self.is_visible, NAMES)
            if self.articles[name].get("published_at", now) > now - 90 * DAY
            and self.articles[name].get("expires_at", now + 1) > now
            and name not in self.reads[user_id]
        }


class Day:
    def __init__(self, desk, seed):
        self.desk, self.rng, self.model = desk, random.Random(seed), Reference()
        self.sent, self.snapshots, self.steps = [], [], []
        desk.given = {"explain": True}
        desk.use(small_model())
        desk.start()
        self.service = services.Service(desk.control, SharedSettings(), RequestMetrics())
        desk.run(self.service.start())
        self.following = desk.run(_spawn(self.service.follow()))
        self.publish(dates=[None])

    def run(self, steps):
        weights = {self.publish: 5, self.edit: 5, self.withdraw: 3, self.delete: 1, self.read: 6, self.resend: 2}
        weights |= dict.fromkeys([self.erase, self.rule, self.restart, self.checkpoint, self.lose_retention], 1)
        weights |= {self.restart: 2, self.snapshot: 1, self.lose_redis: 2}
        try:
            for step in self.rng.choices(list(weights), list(weights.values()), k=steps):
                self.steps.append(step.__name__)
                step()
                self.desk.settle()
                self.check()
        except AssertionError as error:
            error.add_note(f"after {self.steps[-12:]}")
            raise
        finally:
            self.desk.run(end_tasks(self.following))

    def publish(self, dates=(None, None, -HOUR, -9 * HOUR, -400 * DAY, 30 * DAY)):
        fields = {"title": headline(self.rng.randrange(1000)), "section": self.rng.choice(SECTIONS)}
        fields |= {"published_at": time.time() + ahead} if (ahead := self.rng.choice(dates)) else {}
        self._update(fields | self.rng.choice([{}, {}, {"withdrawn": False}]))

    def edit(self):
        now = time.time()
        dates = [{"published_at": now + ahead} for ahead in (-60, -100 * DAY, 30 * DAY)]
        others = [{"expires_at": now - 5}, {"clear": ["expires_at", "section"]}, {"clear": ["published_at"]}]
        self._update(self.rng.choice([*dates, *others, {"section": self.rng.choice(SECTIONS)}]))

    def withdraw(self):
        self._update({"withdrawn": self.rng.random() < 0.6})

    def delete(self):
        self.model.delete(name := self.rng.choice(NAMES))
        self._send_article(name, None)

    def read(self):
        at = time.time() + self.rng.choice([0, 0, -600, -20 * DAY])
        self._send_read({"user_id": self.rng.choice(USERS), "article_id": self.rng.choice(NAMES), "at": at})

    def resend(self):
        if self.sent:
            self._send_read(self.rng.choice(self.sent))

    def erase(self):
        self.desk.run(self.desk.control.forget(user_id := self.rng.choice(USERS)))
        self.model.reads[user_id], self.model.erased_at[user_id] = set(), time.time()

    def rule(self):
        rule_id = self.rng.choice("xy")
        if self.model.blocks.pop(rule_id, None):
            self.desk.run(self.desk.control.delete_rules(rule_id))
            return
        target = self.model.blocks[rule_id] = self.rng.choice([*NAMES, *SECTIONS])
        where = {"article_id" if target in NAMES else "section": target}
        self.desk.run(self.desk.control.set_rule(Rule(rule_id=rule_id, action="block", until=2e9, **where)))

    def restart(self):
        self.desk.kill()
        self._update({"withdrawn": True})
        self.desk.until(self._is_gate_right)  # with no worker
        if self.rng.random() < 0.5:
            self.desk.restore(self.rng.choice([None, *self.snapshots[-2:]]))
            self._check_gate_if_serving()
        self.desk.start()

    def checkpoint(self):
        self.desk.run(self.desk.worker.replica.checkpoint())

    def lose_retention(self):
        self.desk.expire(Topic.ARTICLES)

    def snapshot(self):
        self.snapshots.append(self.desk.snapshot())

    def lose_redis(self):
        """Until a worker has restored the articles, the server gives no answer, or a right one."""
        is_stopped = self.rng.random() < 0.5
        if is_stopped:
            self.desk.stop()
        self.desk.restore(self.rng.choice([None, *self.snapshots[-2:]]))
        self._check_gate_if_serving()
        if is_stopped:
            self.desk.start()

    def _check_gate_if_serving(self):
        for _ in range(10):
            self.desk.wait(0.003)
            with contextlib.suppress(UnavailableError):
                self._check_gate()

    def _is_gate_right(self):
        with contextlib.suppress(AssertionError, pytest.fail.Exception):
            self._check_gate()
            return True
        return False

    def check(self):
        desk, model = self.desk, self.model
        desk.until(self._is_serving)
        self._check_gate()
        for replica in (desk.worker.replica, self.service.replica, desk.replica()):
            desk.run(replica.catch_up())
            for name in NAMES:
                found = lookups.article(replica.engine, name)
                fields = found.given() if found else {}
                for implied in ("article_id", *({"published_at"} - model.articles[name].keys())):
                    fields.pop(implied, None)
                assert fields == model.articles[name]
            for user_id in USERS:
                reader = desk.run(replica.readers([user_id]))
                assert len(reader.reads(0)) == len(model.reads[user_id])
                assert set(ids(replica.engine.rank(reader, replica.now())[0])) == model.offered(user_id)
        desk.until(self._topic_is_clean, 20)

    def _check_gate(self):
        def call(endpoint, **arguments):
            return self.desk.run(endpoint.function(self.service, **arguments))

        visible, shown = set(filter(self.model.is_visible, NAMES)), set()
        known = [name for name in NAMES if self.model.articles[name]]
        for user_id in USERS:
            shown |= {*articles_in(call(lists.recommend, user_id=user_id, query=ListOptions(explain=True)).items)}
            shown |= {each.article_id for each in call(readers.interests, user_id=user_id).recent}
        body = Candidates(candidates=known, read=tuple(NAMES), explain=True)
        shown |= {*articles_in(call(lists.rank, body=body).items), *ids(call(lists.trending, query=Filters()))}
        assert shown == visible
        for name in set(NAMES) - visible:
            with pytest.raises(ProblemError, match="no such article"):
                call(lists.get_article, caller=READ_KEY, article_id=name)

    async def _is_serving(self):
        try:
            return await self.service.current_engine()
        except UnavailableError:
            return False

    def _topic_is_clean(self):
        latest = [each[-1] for each in self.desk.all_lists().values() if each[-1]]
        return all(self.model.is_visible(name) for ranked in latest for name in articles_in(ranked.items))

    def _update(self, fields):
        self._send_article(name := self.rng.choice(NAMES), json.dumps({"article_id": name} | fields).encode())
        self.model.update(name, fields)

    def _send_article(self, name, value):
        self.desk.send_skewed(self.rng.choice([0, 0, -30, 20]), Topic.ARTICLES, [value], [name.encode()])

    def _send_read(self, event):
        self.sent.append(event)
        self.desk.send(event)
        self.model.read(event["user_id"], event["article_id"], event["at"])


async def _spawn(work):
    return asyncio.create_task(work)


@pytest.fixture(autouse=True)
def _quick_server(monkeypatch):
    monkeypatch.setattr(services, "FOLLOW_SECONDS", 0.002)
    monkeypatch.setattr(services, "VERIFY_SECONDS", 0.002)


@pytest.mark.parametrize("seed", range(3))
def test_briefly(idle_desk, seed):
    Day(idle_desk, seed).run(70)


@pytest.mark.faults
@pytest.mark.parametrize("seed", range(3, 23))
def test_for_long(idle_desk, seed):
    Day(idle_desk, seed).run(200)


@pytest.mark.faults
def test_on_real_servers(real_desk):
    Day(real_desk, seed=0).run(150)
