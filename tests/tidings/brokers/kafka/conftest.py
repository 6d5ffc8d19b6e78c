import subprocess

import pytest

from streams.services import KafkaServer
from tidings.brokers.settings import KafkaSettings

PASSWORD = "correct-horse"


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """Self-signed pairs for the broker, for a client that it trusts, and for a stranger."""
    folder = tmp_path_factory.mktemp("tls")
    for name in ("broker", "client", "stranger"):
        request = (
            f"openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name} -addext subjectAltName=IP:127.0.0.1 "
            f"-keyout {name}.key -out {name}.crt"
        )
        subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
    (folder / "broker.pem").write_text((folder / "broker.key").read_text() + (folder / "broker.crt").read_text())
    return folder


@pytest.fixture(scope="session")
def own_broker(tmp_path_factory, certificates):
    """It wants TLS, a client certificate and a login, and only `desk` needs no ACLs. Tests may freeze and kill it."""
    config = {
        "listener.security.protocol.map": "CLIENT:SASL_SSL,CONTROLLER:PLAINTEXT",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificates / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificates / "trusted.pem",
        "listener.name.client.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:desk;User:ANONYMOUS",  # the second is the controller's listener
        "listener.name.client.oauthbearer.connections.max.reauth.ms": 3_600_000,
        "listener.name.client.oauthbearer.sasl.jaas.config": (
            "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
            'unsecuredLoginStringClaim_sub="desk";'
        ),
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "listener.name.client.plain.sasl.jaas.config": (
            "org.apache.kafka.common.security.plain.PlainLoginModule required "
            f'username="desk" password="{PASSWORD}" user_desk="{PASSWORD}" user_clerk="{PASSWORD}";'
        ),
        "listener.name.client.scram-sha-512.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
    }
    trusted = [(certificates / f"{name}.crt").read_text() for name in ("broker", "client")]
    (certificates / "trusted.pem").write_text("".join(trusted))
    with KafkaServer(tmp_path_factory.mktemp("secure-kafka"), config=config) as server:
        yield server


@pytest.fixture
def secure_settings(own_broker, certificates, namespace):
    return KafkaSettings(
        kafka=own_broker.address,
        namespace=namespace,
        partitions=2,
        kafka_ca_file=str(certificates / "broker.crt"),
        kafka_cert_file=str(certificates / "client.crt"),
        kafka_key_file=str(certificates / "client.key"),
        kafka_username="desk",
        kafka_password=PASSWORD,
    )
