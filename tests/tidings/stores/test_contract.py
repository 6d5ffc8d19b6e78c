"""Both stores behave alike."""

import asyncio
import itertools
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tidings.stores.memory import MemoryStore
from tidings.stores.redis import RedisStore
from tidings.stores.settings import RedisSettings
from tidings.stores.store import Change, ConflictError, get, get_all

TABLES = st.sampled_from(["one", "two"])
NAMES = st.sampled_from([b"a", b"b", b"\x00\xff\r\n", b"EXPECT"])
VALUES = st.sampled_from([None, b"x", b"xy", b"\x00", b"0"])
CHANGES = st.builds(
    Change,
    expect=st.dictionaries(TABLES, st.dictionaries(NAMES, VALUES, max_size=1), max_size=2),
    write=st.dictionaries(TABLES, st.dictionaries(NAMES, VALUES | st.just(b""))),
    drop=st.lists(TABLES, max_size=1),
    entry=st.none() | st.binary(max_size=3),
)


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture(params=["memory", "redis"])
def new_store(request, run, redis_url, namespace):
    made, numbers = [], itertools.count()

    def make():
        name = f"{namespace}-{next(numbers)}"
        made.append(MemoryStore() if request.param == "memory" else RedisStore(RedisSettings(redis=redis_url), name))
        return made[-1]

    yield make
    for store in made:
        run(store.close())


@pytest.fixture
def store(new_store):
    return new_store()


def holds(value, start):
    return value is None if start is None else value is not None and value.startswith(start)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.lists(CHANGES, max_size=12))
def test_a_store_is_dictionaries_and_a_list(run, new_store, changes):
    store, tables, journal, version = new_store(), {"one": {}, "two": {}}, [], 0
    for change in changes:
        unmet = [
            table
            for table, fields in change.expect.items()
            if not all(holds(tables[table].get(name), start) for name, start in fields.items())
        ]
        if unmet:
            with pytest.raises(ConflictError) as conflict:
                run(store.commit(change))
            assert conflict.value.table == unmet[0]
        else:
            receipt = run(store.commit(change))
            assert receipt.version > version
            assert receipt.previous_head == (journal[-1][0] if journal else 0)
            version = receipt.version
            tables |= {table: {} for table in change.drop}
            for table, fields in change.write.items():
                tables[table] = {name: value for name, value in (tables[table] | fields).items() if value is not None}
            if change.entry is not None or change.write or change.drop:
                journal.append((version, change.entry or b""))
        for table, fields in tables.items():
            assert (run(get_all(store, table)), run(store.count(table))) == (fields, len(fields))
            page = run(store.read(table, [b"a", b"b"], 0))
            assert page == ([fields.get(b"a"), fields.get(b"b")], journal[-1][0] if journal else 0, journal)


def test_a_version_is_the_time_in_microseconds(run, store):
    before = time.time()
    assert before - 1 < run(store.commit(Change())).version / 1e6 < time.time() + 1


def test_a_reader_can_tell_when_it_has_missed_entries(run, store):
    first, second, third = (run(store.commit(Change(entry=entry))).version for entry in (b"1", b"2", b"3"))
    run(store.commit(Change(trim_before=third)))
    assert [run(store.read("t", (), after)).entries for after in (0, first, second, third, third + 1)] == [
        None,
        None,
        [(third, b"3")],
        [],
        None,
    ]


def test_a_large_change_is_checked_to_its_last_field_and_written_whole(run, store):
    fields = {b"%d" % number: b"v%d" % number for number in range(9001)}
    run(store.commit(Change({"t": dict.fromkeys(fields)}, {"t": fields})))
    with pytest.raises(ConflictError):
        run(store.commit(Change({"t": fields | {b"9000": b"other"}}, {"t": dict.fromkeys(fields)})))
    assert run(get_all(store, "t")) == fields
    run(store.commit(Change({"t": fields}, {"t": dict.fromkeys(fields)})))
    assert run(store.count("t")) == 0


def test_values_read_at_an_older_head_are_checked(run, store):
    head = run(store.read("t", [b"a"])).head
    run(store.commit(Change(write={"t": {b"a": b"theirs"}})))
    with pytest.raises(ConflictError):
        run(store.commit(Change({"t": {b"a": None}}, {"t": {b"a": b"ours"}}, read_at={"t": head})))


def test_of_writers_who_read_the_same_value_one_wins(run, store):
    async def race():
        changes = [Change({"t": {b"a": None}}, {"t": {b"a": b"%d" % number}}) for number in range(10)]
        return await asyncio.gather(*map(store.commit, changes), return_exceptions=True)

    (winner,) = [number for number, result in enumerate(run(race())) if not isinstance(result, ConflictError)]
    assert run(get(store, "t", b"a")) == b"%d" % winner


def test_namespaces_are_apart(run, new_store):
    run(new_store().commit(Change(write={"t": {b"a": b"x"}})))
    assert run(new_store().read("t", [b"a"], 0)) == ([None], 0, [])
