import socket
import time

import pytest
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion
from msgspec.structs import replace

from tests.support.rounds import write_with_both_libraries
from tidings.brokers.kafka.connection import check_connection_blocking
from tidings.brokers.kafka.topics import admin_client
from tidings.brokers.settings import Topic
from tidings.client import Client
from tidings.errors import TidingsError, UnavailableError

NO_TLS = {"kafka_ca_file": "", "kafka_cert_file": "", "kafka_key_file": ""}


@pytest.fixture
def closed_address():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_both_libraries_write_over_tls_with_a_login(secure_settings, written, mechanism):
    settings = replace(secure_settings, kafka_sasl_mechanism=mechanism)
    if mechanism != "PLAIN":
        login = UserScramCredentialUpsertion("desk", ScramMechanism.SCRAM_SHA_512, settings.kafka_password)
        with admin_client(secure_settings) as admin:
            admin.alter_user_scram_credentials([login])
            while admin.describe_user_scram_credentials(["desk"])["desk"]["error"]:
                time.sleep(0.05)

    write_with_both_libraries(settings)
    assert {record.key for record in written(settings, Topic.ARTICLES)} == {b"a1", b"a2"}


@pytest.mark.parametrize(
    ("mistake", "kind", "remedy"),
    [
        ({"kafka_password": "wrong-horse"}, TidingsError, "TIDINGS_KAFKA_PASSWORD"),
        ({"kafka_sasl_mechanism": "SCRAM-SHA-256"}, TidingsError, "--kafka-sasl-mechanism"),
        ({"kafka_ca_file": ""}, TidingsError, "--kafka-ca-file"),
        ({"kafka_username": "", "kafka_password": ""}, UnavailableError, "--kafka-username"),
        ({"kafka_cert_file": "", "kafka_key_file": ""}, UnavailableError, "--kafka-cert-file"),
        (NO_TLS, UnavailableError, "--kafka-tls"),
    ],
)
def test_a_mistake_is_one_line_with_its_remedy(secure_settings, mistake, kind, remedy):
    with pytest.raises(TidingsError, match=remedy) as error:
        Client(replace(secure_settings, **mistake))
    assert type(error.value) is kind
    assert "horse" not in str(error.value)
    assert "\n" not in str(error.value)


def test_one_live_broker_is_enough(kafka_settings, closed_address):
    with pytest.raises(UnavailableError):
        check_connection_blocking(replace(kafka_settings, kafka=closed_address))
    check_connection_blocking(replace(kafka_settings, kafka=f"{closed_address},{kafka_settings.kafka}"))


def test_a_command_says_in_one_line_that_kafka_is_down(run_tidings, closed_address):
    result = run_tidings("tail", "--kafka", closed_address)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert closed_address in line
    assert "tidings services" in line
