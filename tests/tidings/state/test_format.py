"""What was stored in format 1 still opens."""

import asyncio
import math

import pytest
import redis

from tests.support.desk import Desk, act, headline
from tests.tidings.state.format_fixture import FOR_EVER, THEN, load
from tidings.brokers.memory import MemoryBroker
from tidings.brokers.settings import Topic
from tidings.registry.decisions import list_decisions
from tidings.state import layout
from tidings.state.articles import texts_of
from tidings.state.control import Control
from tidings.stores.redis import RedisStore
from tidings.stores.settings import RedisSettings


@pytest.fixture
def desk(redis_url, namespace):
    with asyncio.Runner() as runner:
        desk = Desk(runner, Control(MemoryBroker(), RedisStore(RedisSettings(redis=redis_url), namespace)))
        desk.engine = FOR_EVER
        yield desk
        desk.kill()
        desk.run(desk.store.close())


def assert_control_is_in_force(desk):
    replica = desk.replica()
    (decision,) = desk.run(list_decisions(desk.store))
    assert (replica.engine.model.id, replica.engine.model.cluster_count) == (decision.model, 4)
    assert [rule.article_id for rule in replica.rules] == ["a3"]
    assert list(replica.erased) == layout.reader_keys(["eve"])


def test_the_state_in_redis(desk, redis_url, namespace):
    fixture, prefix = load(1), f"{{tidings:{namespace}}}:"
    with redis.Redis.from_url(redis_url) as client:
        for table, fields in fixture.hashes.items():
            client.hset(prefix + table, mapping=fields)
        for name, entry in fixture.journal:
            client.xadd(prefix + "journal", entry, name)

    assert_control_is_in_force(desk)
    facts, readers, engine = desk.facts(), desk.readers("ada", "eve"), desk.replica().engine
    assert [(facts[f"a{n}"]["reads"], facts[f"a{n}"]["shown"]) for n in range(3)] == [(2, 0), (1, 0), (0, 1)]
    assert (facts["a1"]["published_at"], facts["a1"]["section"], facts["a4"]["withdrawn"]) == (THEN + 1, "news", True)
    assert [at for _, at, _ in sorted(readers["ada"]["history"], key=lambda entry: entry[1])] == [THEN + 10, THEN + 20]
    assert readers["ada"]["membership"] == {facts[name]["cluster"]: math.log(2) for name in ("a0", "a1")}
    assert readers["eve"]["history"] == []
    texts = desk.run(texts_of(desk.store, [engine.catalogue.article("a0")]))
    assert texts == [f"{headline(0)}\nmore words"]
    (stored,) = engine.catalogue.tables.vectors[engine.catalogue.rows_of(["a0"])]
    assert stored == pytest.approx(engine.model.embed(texts).vectors[0], abs=1e-4)

    desk.start()
    desk.tell(act("ada", 0))
    assert (desk.list_of("ada"), desk.facts()["a0"]["reads"]) == (["a2"], 2)


def test_the_control_topic(desk):
    keys, values = zip(*load(1).control, strict=True)
    desk.send_raw(Topic.CONTROL, values, keys)
    desk.start()
    assert_control_is_in_force(desk)
