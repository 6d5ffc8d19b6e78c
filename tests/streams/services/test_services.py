import signal
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest
import redis

from streams.services import RedisServer
from tidings.errors import TidingsError

TIDINGS = [sys.executable, "-m", "tidings"]
USES_BOTH = """
import os, redis, signal, sys, time
from tidings.brokers.settings import KafkaSettings
from tidings.brokers.kafka.topics import describe_topics
signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
assert describe_topics(KafkaSettings.load()) == {}
assert redis.Redis.from_url(os.environ["TIDINGS_REDIS"]).dbsize() == 0
print("//" + os.environ["TIDINGS_KAFKA"], os.environ["TIDINGS_REDIS"], flush=True)
time.sleep(60)
"""
OWNS_REDIS = """
import pathlib, sys, time
from streams.services import RedisServer
with RedisServer(pathlib.Path(sys.argv[1])) as server:
    print(server.port, flush=True)
    time.sleep(60)
"""


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_command_gets_fresh_servers_our_signals_and_the_last_word():
    with subprocess.Popen([*TIDINGS, "services", "--", sys.executable, "-c", USES_BOTH], stdout=subprocess.PIPE) as run:
        ports = [urlsplit(url).port for url in run.stdout.readline().split()]
        run.send_signal(signal.SIGTERM)
    assert run.returncode == 7
    assert [listening(port) for port in ports] == [False, False]


def test_a_missing_command_is_one_line():
    result = subprocess.run([*TIDINGS, "services", "--", "no-such-program"], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "no-such-program" in result.stderr


def test_a_server_ends_with_its_killed_owner(tmp_path):
    with subprocess.Popen([sys.executable, "-c", OWNS_REDIS, tmp_path], stdout=subprocess.PIPE) as owner:
        port = int(owner.stdout.readline())
        assert listening(port)
        owner.kill()
    deadline = time.monotonic() + 20
    while listening(port):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_redis_restarts_with_its_data_and_new_settings(tmp_path):
    with RedisServer(tmp_path / "a folder") as server, redis.Redis.from_url(server.url) as client:
        client.set("kept", 1)
        server.stop()
        assert not listening(server.port)
        server.config["maxmemory"] = 9_000_000
        server.start()
        assert client.get("kept") == b"1"
        assert client.config_get("maxmemory", "bind") == {"maxmemory": "9000000", "bind": "127.0.0.1"}


def test_a_server_that_cannot_start_says_why(tmp_path):
    with pytest.raises(TidingsError, match="no-such-directive"):
        RedisServer(tmp_path, config={"no-such-directive": 1}).start()
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(TidingsError, match="another port"):
        RedisServer(tmp_path, port=taken.getsockname()[1]).start()
