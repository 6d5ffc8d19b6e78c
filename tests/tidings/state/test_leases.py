import asyncio

import pytest

from tidings.state.layout import LEASES
from tidings.state.leases import Lease, LeaseError
from tidings.stores.memory import MemoryStore
from tidings.stores.redis import RedisStore
from tidings.stores.settings import RedisSettings
from tidings.stores.store import Change


def test_holders_take_turns(redis_url, namespace):
    steps = []

    async def work(store, name):
        async with Lease(store, "job").held():
            steps.append(name)
            await asyncio.sleep(0.01)
            steps.append(name)

    async def race():
        store = RedisStore(RedisSettings(redis=redis_url), namespace)
        await asyncio.gather(*(work(store, name) for name in range(5)))
        await store.close()

    asyncio.run(race())
    assert steps[::2] == steps[1::2]
    assert sorted(steps[::2]) == list(range(5))


def test_a_living_holder_keeps_its_lease_and_a_dead_ones_lapses():
    async def check(store):
        await Lease(store, "job", seconds=0.2).take()
        with pytest.raises(LeaseError):
            await Lease(store, "job").take()
        async with Lease(store, "job", seconds=0.6).held():
            await asyncio.sleep(0.8)
            with pytest.raises(LeaseError):
                await Lease(store, "job").take()
        assert await store.count(LEASES) == 0

    asyncio.run(check(MemoryStore()))


def test_work_stops_when_its_lease_has_passed_to_another():
    async def work(store):
        async with Lease(store, "job", seconds=0.1).held():
            await store.commit(Change(drop=[LEASES]))
            await Lease(store, "job").take()
            await asyncio.sleep(30)

    with pytest.raises(LeaseError, match="took over"):
        asyncio.run(work(store := MemoryStore()))
    assert asyncio.run(store.count(LEASES)) == 1
