"""Where Kafka is, how to log in, and what our topics are called."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, ClassVar, Literal, NamedTuple

from msgspec import Meta

from tidings.codecs.sources import Source, Sources
from tidings.settings import Settings

_ADDRESS = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::(\d{1,5}))?")
_REGISTRY = re.compile(rf"https?://{_ADDRESS.pattern}(?:/[\w./~%-]*)?")
_TOKEN_URL = re.compile(rf"(?:https://{_ADDRESS.pattern}|http://(?:localhost|127\.0\.0\.1)(?::\d+)?)(?:/[!-~]*)?", re.A)
_EXTENSION = re.compile(r"(?!auth=)[A-Za-z]+=[!-~]+")
_TOKEN_SOURCES = ("kafka_token_url", "kafka_token_file", "kafka_token_command")


class Topic(StrEnum):
    ARTICLES = "article-published"
    INTERACTIONS = "user-interaction"
    RECOMMENDATIONS = "recommendations"
    DEAD_LETTER = "dead-letter"
    CONTROL = "control"
    CHANGELOG = "article-changelog"
    IDENTITIES = "identity-changelog"


class PlacementTopic(NamedTuple):
    """Where a streamed placement's lists go."""

    placement: str

    @property
    def value(self) -> str:
        return f"{Topic.RECOMMENDATIONS.value}.{self.placement}"


AnyTopic = Topic | PlacementTopic


def list_topic(placement: str | None) -> AnyTopic:
    return PlacementTopic(placement) if placement else Topic.RECOMMENDATIONS


def by_input(sources: Sources) -> dict[Topic, Source]:
    both = {Topic.ARTICLES: sources.articles, Topic.INTERACTIONS: sources.interactions}
    return {topic: source for topic, source in both.items() if source}


def _listed(text: str) -> list[str]:
    return text.replace(",", " ").split()


class KafkaSettings(Settings, frozen=True, kw_only=True):
    tables: ClassVar[tuple[str, ...]] = ("sources",)

    kafka: Annotated[str, Meta(description="Kafka brokers, as host:port[,...].")] = "127.0.0.1:9092"
    namespace: Annotated[
        str, Meta(description="A prefix for topics, consumer groups and Redis keys: letters, digits, - and _.")
    ] = ""
    kafka_tls: Annotated[bool, Meta(description="Use TLS for Kafka. A CA or certificate file implies it.")] = False
    kafka_ca_file: Annotated[str, Meta(description="PEM file of the authorities to trust, if not the system's.")] = ""
    kafka_cert_file: Annotated[str, Meta(description="PEM file of our certificate, for mutual TLS.")] = ""
    kafka_key_file: Annotated[str, Meta(description="PEM file of that certificate's key, unencrypted.")] = ""
    kafka_username: Annotated[str, Meta(description="Log in to Kafka by SASL with this name.")] = ""
    kafka_password: Annotated[str, Meta(description="The SASL password. Others can see flags: use the variable.")] = ""
    kafka_sasl_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"], Meta(description="How to log in.")
    ] = "PLAIN"
    kafka_token_url: Annotated[
        str, Meta(description="For OAUTHBEARER: the endpoint that gives a token for the name and password.")
    ] = ""
    kafka_token_scope: Annotated[str, Meta(description="The scope to ask that endpoint for.")] = ""
    kafka_token_file: Annotated[str, Meta(description="For OAUTHBEARER: a file that holds a current token.")] = ""
    kafka_token_command: Annotated[str, Meta(description="For OAUTHBEARER: a command that prints a token.")] = ""
    kafka_token_extensions: Annotated[str, Meta(description="SASL extensions to send, as name=value[,...].")] = ""
    partitions: Annotated[
        int, Meta(ge=1, le=10_000, description="Partitions of each new topic: the most workers that can share it.")
    ] = 4
    replication: Annotated[
        int, Meta(ge=0, le=100, description="Copies of each new topic; 0 means one per broker, up to three.")
    ] = 0
    topic_retention_days: Annotated[
        int, Meta(ge=1, le=36_500, description="How long new article and interaction topics keep their records.")
    ] = 100
    sources: Annotated[
        Sources | None,
        Meta(description="Existing topics to read as well, and their mappings; see docs/topics.md. JSON in a flag."),
    ] = None
    schema_registry: Annotated[str, Meta(description="The URL of the schema registry, for a source in Avro.")] = ""
    schema_registry_username: Annotated[str, Meta(description="Log in to the registry with this name or key.")] = ""
    schema_registry_password: Annotated[str, Meta(description="Its password or secret: use the variable.")] = ""
    schema_registry_ca_file: Annotated[str, Meta(description="PEM file of the authorities to trust for it.")] = ""

    def __post_init__(self) -> None:
        # These messages repeat no value: an address may have been typed with a password in it.
        addresses = [_ADDRESS.fullmatch(broker) for broker in self.brokers]
        if not addresses or not all(address and int(address[1] or 0) < 2**16 for address in addresses):
            raise ValueError("`kafka` is host:port[,...], with no scheme or login")
        if not re.fullmatch(r"[A-Za-z0-9_-]{0,64}", self.namespace):
            raise ValueError("`namespace` is at most 64 letters, digits, - and _")
        if bool(self.kafka_username) != bool(self.kafka_password):
            raise ValueError("`kafka_username` and `kafka_password` go together")
        self._check_token_source()
        if self.kafka_key_file and not self.kafka_cert_file:
            raise ValueError("`kafka_key_file` needs `kafka_cert_file`")
        if self.schema_registry and not _REGISTRY.fullmatch(self.schema_registry):
            raise ValueError("`schema_registry` is http[s]://host[:port][/path], with no login")
        if bool(self.schema_registry_username) != bool(self.schema_registry_password):
            raise ValueError("`schema_registry_username` and `schema_registry_password` go together")
        names = [source.topic for source in by_input(self.sources or Sources()).values()]
        if len(set(names)) < len(names):
            raise ValueError("`sources` needs one topic for articles and another for interactions")
        for name in names:
            if name in map(self.topic, Topic) or name.startswith(self.topic(PlacementTopic(""))):
                raise ValueError(f"Tidings writes to {name}, so it cannot be a source; give Tidings a `namespace`")

    def _check_token_source(self) -> None:
        given = [name for name in _TOKEN_SOURCES if getattr(self, name)]
        if given and not self.uses_tokens:
            raise ValueError(f"`{given[0]}` needs `kafka_sasl_mechanism` to be OAUTHBEARER")
        if self.uses_tokens and len(given) != 1:
            raise ValueError("OAUTHBEARER needs one of `kafka_token_url`, `kafka_token_file` and `kafka_token_command`")
        if self.kafka_token_url and not _TOKEN_URL.fullmatch(self.kafka_token_url):
            raise ValueError("`kafka_token_url` is https://host[:port][/path], with no login; http is for localhost")
        if self.kafka_token_url and not self.kafka_username:
            raise ValueError("`kafka_token_url` needs the client's id in `kafka_username`, and its `kafka_password`")
        if self.kafka_token_command.isspace():
            raise ValueError("`kafka_token_command` is blank")
        if not all(map(_EXTENSION.fullmatch, _listed(self.kafka_token_extensions))):
            raise ValueError("`kafka_token_extensions` is name=value[,...], and a name has only letters")

    def __rich_repr__(self) -> Iterator[tuple[str, object]]:  # type: ignore[override]
        for name in self.__struct_fields__:
            yield (
                name,
                "***" if name.endswith(("_password", "_command")) and getattr(self, name) else getattr(self, name),
            )

    @property
    def brokers(self) -> list[str]:
        return _listed(self.kafka)

    @property
    def uses_tokens(self) -> bool:
        return self.kafka_sasl_mechanism == "OAUTHBEARER"

    @property
    def token_flag(self) -> str:
        """The flag that says where tokens come from."""
        return next(f"--{name.replace('_', '-')}" for name in _TOKEN_SOURCES if getattr(self, name))

    @property
    def oauth_extensions(self) -> dict[str, str]:
        return dict(each.split("=", 1) for each in _listed(self.kafka_token_extensions))

    @property
    def uses_tls(self) -> bool:
        return bool(self.kafka_tls or self.kafka_ca_file or self.kafka_cert_file)

    def topic(self, topic: AnyTopic) -> str:
        return self.prefixed(topic.value)

    def prefixed(self, name: str) -> str:
        """The name of a topic or consumer group in this namespace."""
        return f"{self.namespace}.{name}" if self.namespace else name
