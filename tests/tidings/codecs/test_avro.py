"""Against a mock, and against a real registry too if TIDINGS_TEST_SCHEMA_REGISTRY has the URL of one to write to."""

import base64
import sys
from datetime import UTC, datetime

import pytest

from tests.support.registry import framed, record_schema, register
from tidings.brokers.settings import KafkaSettings
from tidings.codecs import schema_registry
from tidings.errors import TidingsError, UnavailableError
from tidings.events import Article
from tidings.updates import deletion

FIELDS = {"article_id": "id", "title": "headline", "published_at": "at", "section": "desk.name"}
SOURCE = {"format": "avro", "fields": FIELDS}
STORY = record_schema("Story", id="long", headline="string")
FERRY = {"id": 7, "headline": "Ferry"}


@pytest.fixture(params=["mock", "real"])
def url(request, mock_registry, real_registry_url):
    if request.param == "real" and not real_registry_url:
        pytest.skip("TIDINGS_TEST_SCHEMA_REGISTRY is not set")
    return mock_registry.url if request.param == "mock" else real_registry_url


def test_each_record_is_read_by_its_writers_schema(reading, url, namespace):
    read = reading("articles", SOURCE, schema_registry=url)
    later = record_schema("Story", id="long", headline="string")
    later["fields"].append({"name": "at", "type": ["null", {"type": "long", "logicalType": "timestamp-micros"}]})
    first, second = register(url, namespace, STORY), register(url, namespace, later)
    at = datetime(2026, 3, 2, tzinfo=UTC)
    assert read(framed(second, later, FERRY | {"at": at})) == Article("7", "Ferry", at.timestamp())
    assert read(framed(first, STORY, FERRY)) == Article("7", "Ferry")


def test_a_schema_may_refer_to_another(reading, url, namespace):
    desk = record_schema("Desk", name="string")
    register(url, f"{namespace}-desk", desk)
    references = [{"name": "Desk", "subject": f"{namespace}-desk", "version": 1}]
    number = register(url, namespace, record_schema("Story", id="long", desk="Desk"), references=references)
    value = framed(number, record_schema("Story", id="long", desk=desk), {"id": 7, "desk": {"name": "sea"}})
    assert reading("articles", SOURCE, schema_registry=url)(value) == Article("7", section="sea")


def test_a_tombstones_key_is_avro_or_text(reading, url, namespace):
    key = record_schema("Key", id="long")
    read = reading("articles", SOURCE | {"deleted_id": "_key.id || _key"}, schema_registry=url)
    assert read(None, key=framed(register(url, namespace, key), key, {"id": 7})) == deletion("7")
    assert read(None, key=b"8") == deletion("8")


def test_what_no_wait_would_cure_is_refused(reading, url, namespace):
    read, value = (
        reading("articles", SOURCE, schema_registry=url),
        framed(register(url, namespace, STORY), STORY, FERRY),
    )
    assert "zero byte" in read(b'{"id": 7}')
    assert "zero byte" in read(b"\0\xff\xff\xff\xff")
    assert "not Avro of schema" in read(value[:-2])
    assert "left over" in read(value + b"!")
    assert "has no schema 2000000000" in read(framed(2_000_000_000, STORY, FERRY))


def test_a_schema_of_another_type_is_refused(reading, mock_registry):
    number = register(mock_registry.url, "s", "", schemaType="PROTOBUF")
    assert "PROTOBUF" in reading("articles", SOURCE, schema_registry=mock_registry.url)(framed(number, STORY, FERRY))


@pytest.mark.parametrize("fault", [(500, {}), (429, {}), (401, {}), (404, "a proxy's page"), (200, "a login page")])
def test_a_registry_in_trouble_blames_no_record_and_is_needed_once(reading, mock_registry, fault):
    read = reading("articles", SOURCE, schema_registry=mock_registry.url)
    value, mock_registry.fault = framed(register(mock_registry.url, "s", STORY), STORY, FERRY), fault
    with pytest.raises(UnavailableError, match="the schema registry at"):
        read(value)
    mock_registry.fault = None
    assert read(value) == Article("7", "Ferry")
    mock_registry.fault = fault
    assert read(value) == Article("7", "Ferry")


def test_a_registry_that_has_stopped(reading, mock_registry):
    mock_registry.shutdown()
    mock_registry.server_close()
    with pytest.raises(UnavailableError, match="cannot be reached"):
        reading("articles", SOURCE, schema_registry=mock_registry.url)(framed(1, STORY, FERRY))


def test_a_silent_registry_is_waited_for_once_and_then_asked_in_the_background(reading, mock_registry, monkeypatch):
    read = reading("articles", SOURCE, schema_registry=mock_registry.url)
    value = framed(register(mock_registry.url, "s", STORY), STORY, FERRY)
    mock_registry.is_answering.clear()
    for timeout in (0.05, 60, 60):
        monkeypatch.setattr(schema_registry, "TIMEOUT_SECONDS", timeout)
        with pytest.raises(UnavailableError, match="does not answer"):
            read(value)
    mock_registry.is_answering.set()
    monkeypatch.setattr(schema_registry, "_BRIEF_SECONDS", 60)
    assert read(value) == Article("7", "Ferry")
    assert len(mock_registry.requests) <= 2


def test_the_login_is_sent_and_never_shown(reading, mock_registry):
    login = {"schema_registry_username": "key", "schema_registry_password": "hush"}
    reading("articles", SOURCE, schema_registry=mock_registry.url, **login)(framed(1, STORY, FERRY))
    assert mock_registry.requests[0]["authorization"] == f"Basic {base64.b64encode(b'key:hush').decode()}"
    assert "hush" not in repr(KafkaSettings(**login))
    with pytest.raises(TidingsError, match="with no login") as raised:
        KafkaSettings.load(schema_registry="https://key:hush@registry.example")
    assert "hush" not in str(raised.value)


def test_what_is_missing_is_named(reading, mock_registry, monkeypatch):
    with pytest.raises(TidingsError, match="--schema-registry"):
        reading("articles", SOURCE).codec.check()
    monkeypatch.delitem(sys.modules, "tidings.codecs.avro", raising=False)
    monkeypatch.setitem(sys.modules, "fastavro", None)
    with pytest.raises(TidingsError, match=r"\[avro\]"):
        reading("articles", SOURCE, schema_registry=mock_registry.url).codec.check()
