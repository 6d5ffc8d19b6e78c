import contextlib
import itertools
import resource
import select
import socket
from unittest.mock import Mock

import pytest

from streams.http.serving.timeouts import KEEP_ALIVE_SECONDS, MIN_BYTES_PER_SECOND, REQUEST_SECONDS, ClientTimeouts

GET = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
UNFINISHED_HEAD = b"GET /healthz HTTP/1.1\r\nX-Slow: "
UNFINISHED_BODY = b"POST /v1/rank HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n"


@pytest.fixture
def connect():
    def open_connection(api, sent=b""):
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", api.base_url.port), timeout=60))
        connection.sendall(sent)
        return connection

    with contextlib.ExitStack() as stack:
        yield open_connection


@contextlib.contextmanager
def open_files_limit(soft):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def answer_on(connection):
    """Up to the end of its JSON, or nothing once the server has hung up."""
    answer = b""
    with contextlib.suppress(ConnectionError):
        while not answer.endswith(b"}") and (part := connection.recv(4096)):
            answer += part
    return answer


def ticks_survived(bytes_each_tick):
    timeouts, connection = ClientTimeouts(), Mock()
    timeouts.start(connection, REQUEST_SECONDS)
    for ticks, size in enumerate(itertools.islice(bytes_each_tick, 1000)):
        timeouts.extend(connection, size)
        timeouts.tick()
        if connection.abort.called:
            return ticks
    return None


def test_a_request_lives_only_while_it_keeps_coming():
    silence = itertools.repeat(0)
    assert ticks_survived(silence) == ticks_survived(itertools.repeat(1)) == REQUEST_SECONDS
    assert ticks_survived(itertools.chain([1_000_000], silence)) == REQUEST_SECONDS
    assert ticks_survived(itertools.repeat(MIN_BYTES_PER_SECOND)) is None


def test_the_longest_wait_is_evicted_and_never_a_request_being_answered():
    timeouts, connections = ClientTimeouts(), [Mock() for _ in range(5)]
    answered, reused, uploading, silent, _ = connections
    for connection in connections:
        timeouts.start(connection, REQUEST_SECONDS)
    timeouts.stop(answered)
    timeouts.start(reused, KEEP_ALIVE_SECONDS)
    timeouts.extend(uploading, 50_000)
    timeouts.evict_oldest()
    assert [connection for connection in connections if connection.abort.called] == [silent]


def test_silent_and_trickling_connections_are_closed_and_idle_ones_kept(embedded, connect):
    api = embedded()
    idle, reused = connect(api, GET), connect(api, GET)
    refused_early = connect(api, UNFINISHED_BODY.replace(b"/v1/rank", b"/nowhere"))
    assert [answer_on(each).split()[1] for each in (idle, reused, refused_early)] == [b"200", b"200", b"404"]
    refused_early.sendall(b" " * 100_000)
    reused.sendall(UNFINISHED_HEAD)
    silent, trickling = connect(api), [reused, connect(api, UNFINISHED_HEAD), connect(api, UNFINISHED_BODY)]

    def is_closed_while_trickling():
        for connection in trickling:
            with contextlib.suppress(ConnectionError):
                connection.sendall(b" ")
        return select.select(trickling, [], [], 0)[0] == trickling

    api.until(is_closed_while_trickling)
    assert [answer_on(each) for each in (silent, *trickling)] == [b""] * 4
    for connection in (idle, refused_early):
        connection.sendall(GET)
        assert answer_on(connection).startswith(b"HTTP/1.1 200")


def test_more_connections_than_open_files_keep_no_request_out(site, serving, connect):
    with contextlib.ExitStack() as stack:
        with open_files_limit(1024):
            api = stack.enter_context(serving(site.env))
        stack.enter_context(open_files_limit(2048))
        for sent in (b"", UNFINISHED_HEAD, UNFINISHED_BODY, GET):
            crowd = [connect(api, sent) for _ in range(1100)]
            request = connect(api, GET.replace(b"/healthz", b"/v1/users/u/recommendations"))
            assert answer_on(request).startswith(b"HTTP/1.1 200")
            for connection in crowd:
                connection.close()
    assert "Traceback" not in api.process.log.read_text()
