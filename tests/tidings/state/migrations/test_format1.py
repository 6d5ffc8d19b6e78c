"""What release 0.1.0 stored opens whole. Kafka is the embedded one here, since only that can be given its topic ids."""

import asyncio
import itertools

import msgspec
import pytest
import redis

from tests.support.desk import Desk, act, ids
from tests.tidings.state.migrations.released import READERS, SETTINGS, THEN, load
from tidings.brokers.broker import INPUTS, Partition
from tidings.brokers.memory import MemoryBroker
from tidings.brokers.settings import Topic
from tidings.errors import TidingsError
from tidings.registry.decisions import list_decisions
from tidings.registry.swap import roll_back
from tidings.state.backend import open_store
from tidings.state.control import Control
from tidings.state.migrations import runner
from tidings.state.settings import stored_settings
from tidings.stores.redis import RedisStore
from tidings.stores.settings import RedisSettings
from tidings.stores.store import Change

RELEASED = load(1)
ANSWERS = RELEASED.answers


class MigrationKilledError(Exception):
    pass


@pytest.fixture
def restore(redis_url, namespace):
    def restore_redis():
        prefix = f"{{tidings:{namespace}}}:"
        with redis.Redis.from_url(redis_url) as client:
            client.delete(prefix, *client.keys(f"{prefix}*"))
            for table, fields in RELEASED.hashes.items():
                client.hset(prefix + table, mapping=fields)
            for name, entry in RELEASED.journal:
                client.xadd(prefix + "journal", entry, name)

    return restore_redis


@pytest.fixture
def desk(redis_url, namespace):
    """With the release's topics, and an empty Redis."""
    with asyncio.Runner() as loop:
        desk = Desk(loop, Control(MemoryBroker(), open_store(RedisSettings(redis=redis_url), namespace)))
        desk.given, desk.redis_url, desk.namespace = SETTINGS, redis_url, namespace
        for name, records in RELEASED.records.items():
            desk.broker.topic_ids[Topic(name)] = RELEASED.topic_ids[name]
            timestamps, keys, values = zip(*records, strict=True)
            desk.send_raw(Topic(name), values, keys)
            for record, timestamp in zip(desk.records(Topic(name)), timestamps, strict=True):
                record.timestamp = timestamp
        yield desk
        desk.kill()
        desk.run(desk.store.close())


def assert_same_readers_rules_and_model(desk):
    replica, readers = desk.replica(), desk.readers(*READERS)
    assert replica.engine.model.id == ANSWERS["models"]["serving"]
    assert msgspec.json.decode(msgspec.json.encode(replica.engine.editorial.rules)) == ANSWERS["rules"]
    decisions = desk.run(list_decisions(desk.store))
    assert [decision.model for decision in decisions] == [each["model"] for each in ANSWERS["models"]["decisions"]]
    for then in ANSWERS["readers"]:
        now = readers[then["user_id"]]
        assert now["reads"] == then["reads"]
        assert {str(cluster): share for cluster, share in now["membership"].items()} == then["membership"]
    assert (readers["ada"]["reads"], readers["eve"]["history"]) == (2, [])


def assert_same_articles_and_lists(desk):
    facts, replica = msgspec.json.decode(msgspec.json.encode(desk.facts())), desk.replica()
    for then in ANSWERS["articles"]:
        expected = {name: value for name, value in then.items() if name != "recommendable"}
        assert expected.items() <= facts[then["article_id"]].items()
    assert replica.engine.model.ranker
    for then in ANSWERS["lists"]:
        (ranking,) = replica.engine.rank(desk.run(replica.readers([then["user_id"]])), then["at"])
        assert ids(ranking) == [item["article_id"] for item in then["items"]]
        assert [item.score for item in ranking.items] == pytest.approx(
            [item["score"] for item in then["items"]], abs=2e-3
        )


def test_a_worker_migrates_and_goes_on(desk, restore):
    restore()
    desk.start()
    assert_same_readers_rules_and_model(desk)
    assert_same_articles_and_lists(desk)
    desk.tell(act("ada", 40, at=THEN + 60 * 600 + 20))
    assert desk.readers("ada")["ada"]["reads"] == 3
    assert {"a40", "a50", "a53", "a56", "a57", "a58", "a59"}.isdisjoint(desk.list_of("ada"))
    assert desk.run(roll_back(desk.control)).model == ANSWERS["models"]["rollback"]


def test_redis_is_rebuilt_from_the_releases_topics(desk):
    desk.broker.committed = {Partition(topic, 0): desk.broker.end(topic) for topic in INPUTS}
    desk.start()
    assert_same_readers_rules_and_model(desk)
    assert [desk.facts()[name]["withdrawn"] for name in ("a57", "a58")] == [True, True]


def test_the_releases_erasures_and_withdrawals_hold_under_this_ones_rules(desk, restore):
    restore()
    desk.start()
    desk.expire(Topic.ARTICLES)
    desk.restore()
    desk.settle()
    desk.tell({"article_id": "a57", "title": "Sent again"}, act("eve", 1, at=THEN + 600))
    assert_same_readers_rules_and_model(desk)
    assert [desk.facts()[name]["withdrawn"] for name in ("a57", "a58")] == [True, True]


def test_a_migration_killed_at_any_write_can_be_run_again(desk, restore, monkeypatch):
    commit = desk.store.commit
    for fatal in itertools.count():
        restore()
        writes = itertools.count()

        async def commit_then_die(change, writes=writes, fatal=fatal):
            receipt = await commit(change)
            if next(writes) == fatal:
                raise MigrationKilledError
            return receipt

        with monkeypatch.context() as patched:
            patched.setattr(desk.store, "commit", commit_then_die)
            patched.setattr("tidings.state.layout.new_token", lambda: b"12345678")  # spares waiting for the lease
            try:
                desk.run(runner.migrate(desk.control))
                break
            except MigrationKilledError:
                desk.run(runner.migrate(desk.control))
        assert_same_readers_rules_and_model(desk)
    assert fatal > 5
    assert not desk.run(runner.migrate(desk.control))
    assert desk.run(stored_settings(desk.store)) == {}
    desk.start()
    assert_same_articles_and_lists(desk)


def test_a_worker_leaves_a_long_migration_to_the_command(desk, restore, monkeypatch):
    restore()
    monkeypatch.setattr(runner, "QUICK_ARTICLES", 10)
    with pytest.raises(TidingsError, match="run `tidings migrate`"):
        desk.start()


def test_an_earlier_format_can_no_longer_write(desk, restore, redis_url, namespace):
    restore()
    earlier = RedisStore(RedisSettings(redis=redis_url), namespace, state_format=1)
    desk.run(runner.migrate(desk.control))
    with pytest.raises(TidingsError, match="a later release"):
        desk.run(earlier.commit(Change(write={"readers": {b"any": b"thing"}})))
    desk.run(earlier.close())
