"""Someone else's topics, on real Kafka and Redis."""

import contextlib
import json
import time

import msgspec
import pytest
from aiokafka.protocol.metadata import MetadataRequest
from kafka import KafkaProducer, TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType

from offline.retraining.settings import RetrainSettings
from offline.retraining.window import read_window
from streams.worker import feed, metrics, worker
from tests.support.desk import Desk, act, article, headline
from tests.support.registry import framed, record_schema, register
from tidings.brokers.broker import INPUTS
from tidings.brokers.kafka.connection import connection_options
from tidings.brokers.kafka.titles import Titles
from tidings.brokers.kafka.topics import admin_client, describe_names
from tidings.brokers.settings import KafkaSettings
from tidings.client import Client
from tidings.codecs.sources import Sources
from tidings.engine import lookups
from tidings.errors import SettingsConflictError, UnavailableError
from tidings.events import Article, Interaction
from tidings.state import urls
from tidings.state.backend import connect
from tidings.state.export import export_all
from tidings.state.holds import Lookahead
from tidings.state.inputs import sources_in_kafka
from tidings.state.offsets import read_losses
from tidings.state.settings import SharedSettings, change_sources
from tidings.stores.settings import RedisSettings

STORY_FIELDS = {"article_id": "id", "title": "headline", "url": "link", "withdrawn": "pulled"}
STORY = record_schema("Story", id="string", headline="string", link="string", pulled="boolean")


def story(number, pulled=False):
    return {"id": f"a{number}", "headline": headline(number), "link": link(number), "pulled": pulled}


def link(number):
    return f"https://news.example/{number}/"


def page(cookie, url):
    return {"type": "page", "anonymousId": cookie, "properties": {"url": url}}


class Newsroom:
    """It has the topics `cms` and `web`, and starts processes that read them."""

    def __init__(self, runner, kafka, redis_url, stack):
        self.kafka, self._runner, self._redis_url, self._stack = kafka, runner, redis_url, stack
        self.cms, self.web = f"{kafka.namespace}-cms", f"{kafka.namespace}-web"
        self.sources = {
            "articles": {"topic": self.cms, "fields": STORY_FIELDS},
            "interactions": {"topic": self.web, "preset": "segment"},
        }
        self.admin = stack.enter_context(admin_client(kafka))
        self.admin.create_topics(
            {name: {"num_partitions": 3, "replication_factor": 1} for name in (self.cms, self.web)}
        )
        self._producer = stack.enter_context(contextlib.closing(KafkaProducer(**connection_options(kafka))))

    def process(self, sources=None, **settings):
        kafka = msgspec.structs.replace(self.kafka, **KafkaSettings.checked({"sources": sources} | settings))
        connection = connect(kafka, RedisSettings(redis=self._redis_url))
        desk = Desk(self._runner, self._runner.run(connection.__aenter__()), kafka.namespace)
        self._stack.callback(lambda: self._runner.run(connection.__aexit__(None, None, None)))
        self._stack.callback(desk.kill)
        desk.redis_url = self._redis_url
        return desk

    def write(self, topic, *values, key=None, partition=None):
        for value in values:
            value = json.dumps(value).encode() if isinstance(value, dict) else value
            self._producer.send(topic, value, key, partition=partition).get(30)

    def state(self):
        """All that another consumer of its topics could notice."""
        names = [self.cms, self.web]
        ends = [self.admin.list_partition_offsets({TopicPartition(name, n): -1 for n in range(3)}) for name in names]
        configs = self.admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name) for name in names])
        return describe_names(self.kafka, names), ends, configs


@pytest.fixture
def room(runner, kafka_settings, redis_url, monkeypatch):
    monkeypatch.setattr(urls, "REFRESH_SECONDS", 0)
    monkeypatch.setattr(feed, "RETRY_SECONDS", 0.01)
    with contextlib.ExitStack() as stack:
        yield Newsroom(runner, kafka_settings, redis_url, stack)


def reads(desk, *user_ids):
    return [each["reads"] for each in desk.readers(*user_ids).values()]


def test_their_records_count_beside_ours_and_again_in_a_rebuild_with_no_settings(room):
    room.write(room.cms, *map(story, range(3)))
    room.write(room.web, page("ada", "http://www.news.example/0?utm_source=x&from=rss#top"), page("ada", link("about")))
    room.write(room.web, {"type": "track", "event": "Scrolled", "anonymousId": "ada"})
    room.write(room.web, b"garbage", partition=2)
    before, desk = room.state(), room.process(room.sources)
    desk.start()
    with Client(msgspec.structs.replace(room.kafka, sources=desk.control.inputs.codec.sources)) as client:
        client.publish(Article("a3", headline(3)), Interaction("ada", "a1"), Interaction("bob", "a1"))
    desk.settle()
    desk.until(lambda: sorted(desk.list_of("ada")) == ["a2", "a3"])
    (letter,) = desk.dead_letters()
    assert (letter["topic"], letter["partition"], letter["value"]) == (room.web, "2", b"garbage")
    desk.run(desk.control.forget("bob"))
    desk.stop()

    desk.restore()
    (desk := room.process()).start()
    assert reads(desk, "ada", "bob") == [2, 0]
    assert room.state() == before
    room.write(room.cms, None, key=b"a2")
    desk.until(lambda: desk.list_of("ada") == ["a3"])


def test_every_reader_of_the_topics_follows_the_stored_sources(room):
    (first := room.process(room.sources)).run(SharedSettings().store_missing(first.control))
    room.write(room.cms, story(0), story(1))
    room.write(room.web, page("cookie", link(0)), page("cookie", link("about")), page("bob", link(1)))
    room.write(room.web, {"type": "alias", "userId": "ada", "previousId": "cookie"})
    desk = room.process()

    window = desk.run(read_window(desk.control, RetrainSettings()))
    assert (window.articles, len(window.events), window.bad_records) == (2, 4, 0)
    with contextlib.closing(Titles(room.kafka, sources=sources_in_kafka(room.kafka))) as titles:
        assert titles.of(["a1"]) == [headline(1)]
    exported = desk.run(export_all(desk.control, "ada"))["events"]
    assert sorted(each["record"]["type"] for each in exported) == ["alias", "page", "page"]
    assert sorted(desk.run(desk.control.forget("ada"))) == ["ada", "cookie"]
    assert desk.run(read_window(desk.control, RetrainSettings())).erased_records == 2
    desk.start()
    assert reads(desk, "ada", "cookie", "bob") == [0, 0, 1]

    desk.stop()
    room.write(room.cms, story(1, pulled=True))
    desk.run(Lookahead(desk.control).catch_up())
    replica = desk.replica()
    assert lookups.hidden(replica.engine, ["a0", "a1"], time.time()) == {"a1"}


def test_a_process_with_another_mapping_does_not_start(room):
    (first := room.process(room.sources)).run(SharedSettings().store_missing(first.control))
    other = room.sources | {"interactions": {"topic": room.web, "preset": "snowplow"}}
    with pytest.raises(SettingsConflictError, match=r"`sources\.interactions`"):
        room.process(other)
    with pytest.raises(SettingsConflictError):
        sources_in_kafka(msgspec.structs.replace(room.kafka, sources=Sources()))
    first.restore()
    with pytest.raises(SettingsConflictError):
        room.process(other).start()


def test_a_running_deployment_gains_a_source_and_drops_it_without_counting_twice(room, monkeypatch):
    monkeypatch.setattr(worker, "CONTROL_SECONDS", 0.05)
    (desk := room.process()).start()
    desk.tell(article(0, url=link(0)), article(1), act("ada", 0), act("ada", 1, "impression"))
    room.write(room.web, page("expired", link(0)), page("bob", link(0)), partition=0)
    room.admin.delete_records({TopicPartition(room.web, 0): 1})
    with pytest.raises(SettingsConflictError):
        room.process(room.sources)
    counted, operator = metrics.EVENTS.labels("interaction")._value, room.process().control
    before = counted.get()

    desk.run(change_sources(operator, msgspec.convert(room.sources, Sources)))
    desk.until(lambda: reads(desk, "bob") == [1])
    desk.settle()
    desk.run(change_sources(operator, Sources()))
    desk.until(lambda: not desk.broker.sources)
    room.write(room.web, page("eve", link(0)))
    desk.tell(act("dan", 0))
    assert (reads(desk, "eve", "dan"), counted.get() - before) == ([0, 1], 2)
    assert desk.run(read_losses(desk.store)) == {}


def test_a_source_that_is_missing_is_named_and_neither_created_nor_stored(room):
    desk = room.process({"articles": {"topic": (name := f"{room.cms}-misspelt")}})
    with pytest.raises(UnavailableError, match=f"no topic {name}, and Tidings does not create"):
        desk.run(SharedSettings().store_missing(desk.control))
    assert (describe_names(room.kafka, [name]), sources_in_kafka(room.kafka)) == ({}, Sources())


def test_a_broker_that_creates_topics_on_request_is_never_asked_to(room, monkeypatch):
    built, original = [], MetadataRequest.build
    monkeypatch.setattr(MetadataRequest, "build", lambda *given: built.append(original(*given)) or built[-1])
    desk = room.process(room.sources)
    built.clear()
    desk.start()
    assert {each.allow_auto_topic_creation for each in built if room.cms in (each.topics or ())} == {False}


def test_while_the_registry_is_down_its_source_waits_and_our_own_topics_go_on(room, mock_registry):
    number = register(mock_registry.url, "stories", STORY)
    sources = {"articles": room.sources["articles"] | {"format": "avro"}}
    (desk := room.process(sources, schema_registry=mock_registry.url)).start()
    mock_registry.fault = 503, {}
    room.write(room.cms, *(framed(number, STORY, story(each)) for each in range(5)))
    desk.until(lambda: len(mock_registry.requests) > 5)
    desk.send(article(9), act("ada", 9))
    desk.until(lambda: reads(desk, "ada") == [1])

    desk.kill()
    (desk := room.process(schema_registry=mock_registry.url)).launch()
    desk.send(act("bob", 9))
    desk.until(lambda: reads(desk, "bob") == [1])
    assert list(desk.facts()) == ["a9"]
    mock_registry.fault = None
    desk.settle()
    assert (len(desk.facts()), desk.dead_letters()) == (6, [])


def test_an_erasure_waits_for_the_registry_rather_than_miss_a_merge(room, mock_registry):
    login = record_schema("Login", account="string", cookie="string", action="int")
    fields = {"user_id": "account", "previous_id": "cookie", "kind": "action", "url": "page"}
    source = {"topic": room.web, "format": "avro", "fields": fields, "kinds": {"1": "identify"}}
    desk = room.process({"interactions": source}, schema_registry=mock_registry.url)
    number = register(mock_registry.url, "logins", login)
    room.write(room.web, framed(number, login, {"account": "ada", "cookie": "c", "action": 1}))
    mock_registry.fault = 503, {}
    with pytest.raises(UnavailableError):
        desk.run(desk.control.forget("ada"))
    mock_registry.fault = None
    assert desk.run(export_all(desk.control, "ada"))["events"][0]["record"]["cookie"] == "c"
    assert sorted(desk.run(desk.control.forget("ada"))) == ["ada", "c"]


def test_the_command_tries_a_mapping_and_stores_it_only_when_asked(room, run_tidings):
    room.write(room.cms, story(0), {"headline": "No id"})
    room.write(room.web, page("ada", link(0)), page("ada", link("about")))
    tried = run_tidings("sources", "--sources", json.dumps(room.sources)).stdout
    assert f"{room.web}: of the latest 2 records, 1 click, 1 passed over, 0 refused" in tried
    assert "1 refused: Object missing required field `article_id`" in tried
    assert sources_in_kafka(room.kafka) == Sources()
    assert run_tidings("sources", "--store", "--sources", json.dumps(room.sources)).returncode == 0
    assert 'preset = "segment"' in run_tidings("settings").stdout
    findings = run_tidings("doctor").stdout
    assert "1 article, 0 passed over, 1 refused" in findings
    assert f"{room.web} keeps 7 days" in findings


def test_more_partitions_in_our_own_topic_count_nothing_in_the_source_twice(room):
    room.sources["interactions"]["kinds"] = {"Seen": "impression"}
    room.write(room.cms, story(0), story(1))
    for number in range(3):
        seen = page(f"reader{number}", link(1)) | {"type": "track", "event": "Seen"}
        room.write(room.web, page(f"reader{number}", link(0)), *[seen] * (number + 1), b"garbage", partition=number)
    (desk := room.process(room.sources)).start()
    desk.tell(act("ada", 0))
    desk.stop()
    counted = metrics.EVENTS.labels("interaction")._value
    before, facts = counted.get(), desk.facts()

    own = describe_names(room.kafka, list(map(room.kafka.topic, INPUTS)))
    room.admin.create_partitions({name: info.partitions + 1 for name, info in own.items()})
    desk.until(lambda: all(describe_names(room.kafka, [name])[name] != info for name, info in own.items()))
    (desk := room.process()).start()
    assert (counted.get() - before, len(desk.dead_letters()), desk.facts()) == (0, 3, facts)
    room.write(room.web, page("bob", link(0)), partition=2)
    desk.tell(*(act(f"new{number}", 0) for number in range(20)))
    assert counted.get() - before == 21
