"""OAUTHBEARER, against a real broker that takes unsigned tokens and a stand-in for the server that issues them."""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs

import pytest
from msgspec.structs import replace

from tests.support.rounds import go_round, write_with_both_libraries
from tidings.brokers.kafka import tokens
from tidings.brokers.kafka.connection import check_connection_blocking
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.errors import TidingsError, UnavailableError


def unsigned_token(life=3600):
    parts = {"alg": "none"}, {"sub": "desk", "iat": time.time() - 7200, "exp": time.time() + life}
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


class Issuer(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.forms.append(parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        is_known = self.headers["Authorization"] == "Basic " + base64.b64encode(b"desk:correct-horse").decode()
        self.send_response(server.status if is_known else 401)
        self.end_headers()
        grant = {"access_token": unsigned_token(server.life), "expires_in": str(server.life)}
        self.wfile.write(server.body or json.dumps(grant).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def issuer(namespace):
    with ThreadingHTTPServer(("127.0.0.1", 0), Issuer) as server:
        server.forms, server.status, server.life, server.body = [], 200, 3600, b""
        server.given = {
            "namespace": namespace,
            "kafka_sasl_mechanism": "OAUTHBEARER",
            "kafka_token_url": f"http://127.0.0.1:{server.server_port}/token",
            "kafka_username": "desk",
            "kafka_password": "correct-horse",
        }
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_both_libraries_log_in_with_one_token(secure_settings, issuer, written):
    settings = replace(secure_settings, **issuer.given, kafka_token_scope="kafka", kafka_token_extensions="pool=p-1")

    write_with_both_libraries(settings)
    assert {record.key for record in written(settings, Topic.ARTICLES)} == {b"a1", b"a2"}
    assert issuer.forms == [{"grant_type": ["client_credentials"], "scope": ["kafka"]}]


@pytest.mark.parametrize(("source", "value"), [("kafka_token_file", "{}"), ("kafka_token_command", "cat '{}'")])
def test_a_refused_token_is_named_and_the_next_is_tried(secure_settings, tmp_path, source, value):
    file = tmp_path / "the token"
    settings = replace(secure_settings, kafka_sasl_mechanism="OAUTHBEARER", **{source: value.format(file)})
    file.write_text(expired := unsigned_token(life=-3600))
    with pytest.raises(TidingsError, match=f"refused the token from --{source.replace('_', '-')}") as error:
        check_connection_blocking(settings)
    assert expired not in str(error.value)
    file.write_text(unsigned_token() + "\n")
    check_connection_blocking(settings)


def test_a_token_is_renewed_early_and_outlasts_an_outage_of_its_issuer(issuer, monkeypatch):
    monkeypatch.setattr(tokens, "time", clock := SimpleNamespace(time=lambda: clock.now, now=0))
    source = tokens.tokens_for(KafkaSettings(**issuer.given))
    first, clock.now = source.current(), 1700
    assert source.current() == first
    issuer.status, clock.now = 503, 1900
    assert (source.current(), source.current(), len(issuer.forms)) == (first, first, 2)
    clock.now = 3601
    with pytest.raises(UnavailableError, match="HTTP 503"):
        source.current()
    issuer.status = 200
    assert source.current() != first


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"kafka_password": "wrong-horse"}, "HTTP 401.*TIDINGS_KAFKA_PASSWORD"),
        ({}, "did not answer with an access_token"),
        ({"kafka_token_url": "", "kafka_token_file": "absent"}, "cannot read absent"),
        ({"kafka_token_url": "", "kafka_token_command": "false horse"}, "status 1"),
        ({"kafka_token_url": "", "kafka_token_command": "echo a horse"}, "gave no token"),
        ({"kafka_token_url": "", "kafka_token_command": "./absent horse"}, "cannot run"),
    ],
)
def test_a_token_that_cannot_be_had_is_one_line(issuer, mistake, cause):
    issuer.body = b"<html>a horse</html>"
    with pytest.raises(TidingsError, match=cause) as error:
        tokens.tokens_for(KafkaSettings(**issuer.given | mistake)).current()
    assert "horse" not in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.faults
def test_a_round_outlives_many_tokens(secure_settings, issuer, redis_url, tmp_path):
    """The broker ends each connection when its token expires."""
    issuer.life = 4
    go_round(replace(secure_settings, **issuer.given), redis_url, tmp_path)
