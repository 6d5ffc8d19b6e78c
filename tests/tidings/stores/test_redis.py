"""What is particular to Redis: logins, TLS, and the ways in which it fails."""

import asyncio
import subprocess

import pytest
import redis

from streams.services import RedisServer, free_port
from tidings.doctor.redis import check_memory, check_persistence, describe_server
from tidings.errors import TidingsError, UnavailableError
from tidings.stores.redis import RedisStore
from tidings.stores.settings import RedisSettings
from tidings.stores.store import Change, get

WRITE = Change(write={"t": {b"a": b"x"}})


def use(url, timeout=10):
    async def round_trip():
        store = RedisStore(RedisSettings(redis=url), timeout=timeout)
        try:
            await store.check()
            await store.commit(WRITE)
            return await get(store, "t", b"a")
        finally:
            await store.close()

    return asyncio.run(round_trip())


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("secure-redis"), free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", "key", "-out", "crt"], cwd=folder, check=True, capture_output=True)
    config = {"port": 0, "tls-port": port, "tls-cert-file": "crt", "tls-key-file": "key", "tls-auth-clients": "no"}
    with RedisServer(folder, port, config | {"requirepass": "hunter2@/"}):
        yield f"127.0.0.1:{port}/0", f"?ssl_ca_certs={folder / 'crt'}"


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


def test_tls_with_a_password(secure):
    address, trust = secure
    assert use(f"rediss://:hunter2%40%2F@{address}{trust}") == b"x"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("rediss://:hunter2@{address}{trust}", "check the login"),
        ("rediss://{address}{trust}", "check the login"),
        ("rediss://:hunter2%40%2F@{address}", "ssl_ca_certs"),
        ("rediss://:hunter2%40%2F@{address}?ssl_ca_certs=missing", "No such file"),
        ("redis://:hunter2%40%2F@{address}", "cannot reach"),
        ("rediss://:hunter2/@{address}", "percent-encode"),
    ],
)
def test_a_wrong_url_gets_one_line_without_the_password(secure, url, cause):
    with pytest.raises(TidingsError, match=cause) as error:
        use(url.format(address=secure[0], trust=secure[1]))
    assert "hunter2" not in str(error.value)
    assert "\n" not in str(error.value)


def test_a_redis_that_may_evict_is_refused(tmp_path):
    server = RedisServer(tmp_path, config={"maxmemory-policy": "allkeys-lru"})
    with server, pytest.raises(TidingsError, match="noeviction"):
        use(server.url)


def test_a_redis_that_evicts_only_keys_that_expire_keeps_ours(tmp_path):
    with RedisServer(tmp_path, config={"maxmemory-policy": "volatile-lru"}) as server:
        assert use(server.url) == b"x"
        with redis.Redis.from_url(server.url) as client:
            assert {client.ttl(key) for key in client.scan_iter()} == {-1}


@pytest.mark.parametrize(
    "config", [{"user": "default on nopass ~{tidings}:* +@all -@dangerous"}, {"rename-command": 'INFO ""'}]
)
def test_info_may_be_withheld(tmp_path, config):
    with RedisServer(tmp_path, config=config) as server, asyncio.Runner() as runner:
        assert use(server.url) == b"x"
        info = runner.run((store := RedisStore(RedisSettings(redis=server.url))).info())
        runner.run(store.close())
    for finding in (describe_server(info, server.url), check_memory(info), check_persistence(info)):
        assert (finding.status, "allow this user INFO" in finding.text) == ("warn", True)


@pytest.mark.parametrize("rules", ["~other:* +@all", "~* +@all -@scripting", "~* +@all -xadd"])
def test_a_user_who_lacks_a_permission_is_told_what_to_grant(tmp_path, rules):
    server = RedisServer(tmp_path, config={"user": f"default on nopass {rules}"})
    with server, pytest.raises(TidingsError, match=r"~\{tidings\}:\* \+@all -@dangerous"):
        use(server.url)


@pytest.mark.parametrize("rules", ["+@all", "+@all -@dangerous"])
def test_a_cluster_is_named(tmp_path, rules):
    config = {"cluster-enabled": "yes", "cluster-port": free_port(), "user": f"default on nopass ~* {rules}"}
    with RedisServer(tmp_path, config=config) as server:
        for url in (server.url, server.url.removesuffix("0") + "1"):
            with pytest.raises(TidingsError, match="is a Redis Cluster"):
                use(url)
        with pytest.raises(TidingsError, match="is a Redis Cluster"):
            asyncio.run(get(RedisStore(RedisSettings(redis=server.url)), "t", b"a"))


def test_a_redis_that_is_too_old_gets_one_line(server, monkeypatch):
    async def info(_):
        return {"redis_version": "6.0.20"}

    monkeypatch.setattr(RedisStore, "info", info)
    with pytest.raises(TidingsError, match=r"version 6\.0\.20; use 6\.2 or later"):
        use(server.url)


def test_a_frozen_redis_times_out(server):
    server.freeze()
    with pytest.raises(UnavailableError, match="cannot reach"):
        use(server.url, timeout=0.1)


def test_a_full_redis_writes_nothing_and_can_still_be_read(server):
    store = RedisStore(RedisSettings(redis=server.url))
    with asyncio.Runner() as runner, redis.Redis.from_url(server.url) as client:
        version = runner.run(store.commit(WRITE)).version
        client.config_set("maxmemory", 1)
        with pytest.raises(UnavailableError, match="out of memory"):
            runner.run(store.commit(Change(write={"t": {b"a": None, b"b": b"y"}}, drop=["t"])))
        assert runner.run(store.read("t", [b"a", b"b"], version)) == ([b"x", None], version, [])
        runner.run(store.close())


def test_a_restart_goes_unnoticed_and_a_flush_does_not(server):
    store = RedisStore(RedisSettings(redis=server.url))
    with asyncio.Runner() as runner, redis.Redis.from_url(server.url) as client:
        version = runner.run(store.commit(WRITE)).version
        server.stop()
        server.start()
        assert runner.run(store.read("t", [b"a"], version)) == ([b"x"], version, [])
        client.flushall()
        assert runner.run(store.commit(WRITE)).version > version
        assert runner.run(store.read("t", (), version)).entries is None
        runner.run(store.close())
