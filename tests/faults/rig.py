"""Real worker processes under steady traffic, and the checks that follow any fault."""

import asyncio
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from operator import attrgetter

from tests.support.desk import Desk, act, article, ids, small_model
from tidings.brokers.broker import INPUTS
from tidings.brokers.settings import Topic
from tidings.errors import UnavailableError
from tidings.rules import Rule
from tidings.state import layout
from tidings.state.backend import embedded
from tidings.state.readers import reader_keys
from tidings.stores.store import get

RESUME_SECONDS = 15
KINDS = {"click": 55, "impression": 30, "like": 5, "comment": 4, "dislike": 3, "share": 2, "publish": 1}
ERASED, BLOCKED = "erased-reader", "a1"


class SteadyTraffic:
    """About 300 events a second. Readers come and go, so that some have their last event during each fault."""

    def __init__(self, broker, seed, is_keyed):
        self._broker, self._rng, self._is_keyed = broker, random.Random(seed), is_keyed
        self._articles = self._steps = 0
        self._dates = {}
        self.is_on = True

    async def flow(self):
        news = []
        while self.is_on:
            with contextlib.suppress(UnavailableError):  # the checks go by what the topics turn out to hold
                await self._send(Topic.ARTICLES, "article_id", news := news or self._news())
                news = []
                await self._send(Topic.INTERACTIONS, "user_id", [self._interaction() for _ in range(6)])
            await asyncio.sleep(0.015)

    def _news(self):
        rng, fresh = self._rng, 30 if not self._articles else self._rng.random() < 0.03
        news = [article(self._articles + step, published_at=time.time() - 60) for step in range(fresh)]
        self._dates |= {each["article_id"]: each["published_at"] for each in news}
        if not fresh and rng.random() < 0.01:
            change = rng.choice([{"withdrawn": True}, {"section": "late"}, {"title": article(self._steps)["title"]}])
            # With its date, since the undisturbed run sends its records at other times.
            name = f"a{self._recent_article()}"
            news.append({"article_id": name, "published_at": self._dates[name]} | change)
        self._articles += fresh
        return news

    def _interaction(self):
        rng, self._steps = self._rng, self._steps + 1
        (kind,) = rng.choices(list(KINDS), KINDS.values())
        return act(f"u{self._steps // 15 + rng.randrange(40)}", self._recent_article(), kind, at=time.time())

    def _recent_article(self):
        return self._articles - 1 - self._rng.randrange(25)

    async def _send(self, topic, field, events):
        keys = [event[field].encode() for event in events]
        if not self._is_keyed:
            keys = [self._rng.choice([None, self._rng.randbytes(4), self._rng.randbytes(4)]) for _ in events]
        await self._broker.send(topic, keys, [json.dumps(event).encode() for event in events])


class FaultRig(Desk):
    def __init__(self, runner, control, kafka, redis, settings, folder):
        super().__init__(runner, control)
        self.kafka, self.redis, self.settings = kafka, redis, settings
        self.workers, self.processes, self.resumed = [], [], defaultdict(list)
        self._runner, self._folder = runner, folder
        self._deleted = {topic: [] for topic in (*INPUTS, Topic.DEAD_LETTER)}
        self._answered_from = 0

    def begin(self, seed, workers=2, is_keyed=False, push_rate=1500):
        """With a model, a rule and an erasure, which every fault must leave in force."""
        self.rng, self.push_rate, self.model = random.Random(seed), push_rate, small_model()
        self.use(self.model)
        self.run(self.control.set_rule(Rule(rule_id="r", action="block", article_id=BLOCKED, until=time.time() + 9999)))
        self.send(act(ERASED, "-never-published"))
        for _ in range(workers):
            self.add_worker()
        self.await_workers()
        self.until(self.all_lists)
        self.run(self.control.forget(ERASED))
        self.traffic = SteadyTraffic(self.broker, seed, is_keyed)
        self.start_traffic()
        self.wait(2)

    def spawn(self, *arguments):
        log = self._folder / f"{len(self.processes)}-{arguments[0]}.log"
        variables = {"KAFKA": self.kafka.address, "REDIS": self.redis.url, "NAMESPACE": self.settings.namespace}
        env = os.environ | {f"TIDINGS_{name}": value for name, value in variables.items()}
        with log.open("w") as file:
            command = [sys.executable, "-m", "tidings", *map(str, arguments)]
            process = subprocess.Popen(command, env=env, stdout=file, stderr=file)
        process.log = log
        self.processes.append(process)
        return process

    def add_worker(self):
        self.workers.append(self.spawn("worker", "--push-rate", self.push_rate))
        return self.workers[-1]

    def await_workers(self):
        self.until(lambda: all('"ready"' in worker.log.read_text() for worker in self.workers), 300)

    def end_worker(self, worker, how=signal.SIGKILL):
        assert worker.poll() is None, worker.log.read_text()
        worker.send_signal(how)
        self.workers.remove(worker)
        self.until(lambda: worker.poll() is not None)
        assert worker.returncode == (0 if how == signal.SIGTERM else -how), worker.log.read_text()

    def start_traffic(self):
        self.traffic.is_on = True
        self._flowing = self._runner.get_loop().create_task(self.traffic.flow())

    def stop_traffic(self):
        self.traffic.is_on = False
        self.until(self._flowing.done)
        self._flowing.result()
        self.until(self.is_drained)

    def meanwhile(self, blocking):
        """The traffic goes on during this call."""
        return self.run(asyncio.to_thread(blocking))

    def expect_progress(self, fault):
        """Everything written before now is counted and has had its lists, on every partition, within the limit."""
        ended = time.monotonic()
        ends = self.until(lambda: _or_none(self.ends()))
        clicks = {name: end for name, end in ends.items() if name.topic is Topic.INTERACTIONS}
        self.until(lambda: _or_none(self.has_passed(ends)), 90)
        self.until(lambda: _or_none(self.has_passed(clicks, "sent")), 90)
        self.resumed[fault].append((time.monotonic() - ended, os.getloadavg()[0]))

    def keep_before_deletion(self, topics):
        for topic in self._deleted.keys() & topics:
            self._deleted[topic] += self.records(topic)
        if Topic.RECOMMENDATIONS in topics:
            self._answered_from = time.time() * 1000

    def check(self):
        self.stop_traffic()
        inputs = {topic: self._deleted[topic] + self.records(topic) for topic in INPUTS}
        inputs = {topic: sorted(records, key=attrgetter("timestamp")) for topic, records in inputs.items()}
        acts = [(record.timestamp, json.loads(record.value)) for record in inputs[Topic.INTERACTIONS] if _is_ok(record)]
        acts = [(timestamp, event) for timestamp, event in acts if event["user_id"] != ERASED]
        self._check_state(inputs, [event for _, event in acts])
        with contextlib.suppress(AssertionError):
            self.until(lambda: not self._wrong_lists(acts), 30)
        _assert_same(self._wrong_lists(acts), {})
        letters = self._deleted[Topic.DEAD_LETTER] + self.records(Topic.DEAD_LETTER)
        bad = {record.value for records in inputs.values() for record in records if not _is_ok(record)}
        assert bad == {record.value for record in letters if not _is_ok(record)}
        for worker in list(self.workers):
            self.end_worker(worker, signal.SIGTERM)
        for process in self.processes:
            assert "raceback" not in process.log.read_text(), process.log.read_text()
        print(f"\n{len(acts):,} interactions")
        for fault, times in self.resumed.items():
            print(f"{fault}: {len(times)} times, resumed within {max(times)[0]:.1f} s at a load of {max(times)[1]:.1f}")
        slow = {fault: max(times) for fault, times in self.resumed.items() if max(times)[0] > RESUME_SECONDS}
        assert not slow, f"seconds until progress resumed, and the machine's load: {slow}"

    def _check_state(self, inputs, acts):
        calm = Desk(self._runner, embedded())
        calm.use(self.model)
        for topic, records in inputs.items():
            calm.send_raw(topic, [record.value for record in records if _is_ok(record)])
        calm.start(push_rate=0)
        calm.stop()
        user_ids, facts = sorted({event["user_id"] for event in acts}), self.facts()
        _assert_same(facts, calm.facts())
        _assert_same(self.readers(*user_ids), calm.readers(*user_ids))
        shown = Counter(event["article_id"] for event in acts if event["kind"] == "impression")
        _assert_same({name: each["shown"] for name, each in facts.items()}, {name: shown[name] for name in facts})
        assert shown.total() > 50
        replica = self.replica()
        assert (replica.engine.model.id, [rule.article_id for rule in replica.rules]) == (self.model.id, [BLOCKED])
        assert self.run(get(self.store, layout.READERS, *reader_keys([ERASED]))) is None

    def _wrong_lists(self, acts):
        lists, last_sent, barred = self.all_lists(), {}, defaultdict(set)
        for timestamp, event in acts:
            last_sent[event["user_id"]] = timestamp
            barred[event["user_id"]] |= {event["article_id"]} if event["kind"] != "impression" else set()
        gone = {name for name, each in self.facts().items() if each.get("withdrawn") and self.push_rate} | {BLOCKED}
        wrong = {ERASED: "has a list"} if lists.get(ERASED, [None])[-1] else {}
        for user_id, timestamp in last_sent.items():
            if user_id not in lists:
                wrong |= {user_id: "has no list"} if timestamp > self._answered_from else {}
            elif (last := lists[user_id][-1]).version < timestamp * 1000:
                wrong[user_id] = "has no list since their last interaction"
            elif last.version < max(each.version for each in lists[user_id]):
                wrong[user_id] = "has an older list after a newer one"
            elif held := (barred[user_id] | gone).intersection(ids(last)):
                wrong[user_id] = f"is offered {held}"
        return wrong


def _assert_same(found, expected):
    names = [name for name in found | expected if found.get(name) != expected.get(name)]
    assert not names, f"{len(names)} differ: {[(name, found.get(name), expected.get(name)) for name in names[:3]]}"


def _is_ok(record):
    return not record.value.startswith(b"bad")


async def _or_none(asking):
    with contextlib.suppress(UnavailableError):
        return await asking
