import pytest
from rich.pretty import pretty_repr

from tidings.brokers.kafka.connection import connection_options
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.errors import TidingsError


def test_the_namespace_prefixes_topics_and_groups():
    assert KafkaSettings().topic(Topic.ARTICLES) == "article-published"
    assert KafkaSettings(namespace="trial").topic(Topic.DEAD_LETTER) == "trial.dead-letter"
    assert KafkaSettings(namespace="trial").prefixed("worker") == "trial.worker"


def test_brokers_may_be_typed_with_spaces():
    assert KafkaSettings.load(kafka=" a:1, b.example:2,[::1]:3,").brokers == ["a:1", "b.example:2", "[::1]:3"]


def test_the_password_is_never_shown():
    settings = KafkaSettings(kafka_username="desk", kafka_password="s3cret")
    for shown in (repr(settings), str(settings), pretty_repr(settings)):
        assert "desk" in shown
        assert "s3cret" not in shown


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ({"kafka": "kafka://desk:s3cret@host:9092"}, "host:port"),
        ({"kafka": "host:99999"}, "host:port"),
        ({"kafka": ","}, "host:port"),
        ({"namespace": "a.b"}, "namespace"),
        ({"namespace": "a\n"}, "namespace"),
        ({"kafka_password": "s3cret"}, "kafka_username"),
        ({"kafka_key_file": "key.pem"}, "kafka_cert_file"),
        ({"kafka_sasl_mechanism": "OAUTHBEARER"}, "one of `kafka_token_url`"),
        ({"kafka_token_file": "token"}, "OAUTHBEARER"),
        ({"kafka_sasl_mechanism": "OAUTHBEARER", "kafka_token_url": "http://id.example/s3cret"}, "https"),
        ({"kafka_sasl_mechanism": "OAUTHBEARER", "kafka_token_url": "https://a:s3cret@id.example"}, "no login"),
        ({"kafka_sasl_mechanism": "OAUTHBEARER", "kafka_token_url": "https://id.example"}, "kafka_username"),
        ({"kafka_token_extensions": "s3cret"}, "name=value"),
        ({"partitions": "0"}, "partitions"),
    ],
)
def test_a_bad_setting_is_named(flags, named):
    with pytest.raises(TidingsError, match=named) as error:
        KafkaSettings.load(**flags)
    assert "s3cret" not in str(error.value)


def test_a_missing_tls_file_is_named(tmp_path):
    with pytest.raises(TidingsError, match=r"absent\.pem"):
        connection_options(KafkaSettings(kafka_ca_file=str(tmp_path / "absent.pem")))
