import json
import math
import os
import re
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest
from kafka import KafkaProducer

from tidings.brokers.kafka.connection import connection_options
from tidings.brokers.kafka.partitions import partitions_of
from tidings.brokers.kafka.titles import Titles
from tidings.brokers.settings import Topic
from tidings.client import Article, Client, Erased, Interaction, RankedList
from tidings.errors import BadEventError
from tidings.events import Item, decode

ROOT = Path(__file__).parents[2]


def ranked(reader, version, *article_ids):
    return RankedList(reader, f"r{version}", version, 1.7e9, 1.8e9, "m1", [Item(id_, 1.5) for id_ in article_ids])


@pytest.fixture
def client(kafka_settings):
    with Client(kafka_settings) as client:
        yield client


@pytest.fixture
def emit(kafka_settings, topics):
    """Writes as the worker would, all to one partition so that the order is known."""
    producer = KafkaProducer(**connection_options(kafka_settings))

    def send(*updates):
        for update in updates:
            key = b"junk" if isinstance(update, bytes) else update.user_id.encode()
            value = {bytes: update, Erased: None}.get(type(update), msgspec.json.encode(update))
            producer.send(topics[Topic.RECOMMENDATIONS].name, key=key, value=value, partition=0).get(30)

    yield send
    producer.close()


def test_events_arrive_keyed_and_canonical(client, written):
    at = datetime(2026, 3, 2, tzinfo=UTC)
    client.publish(Article(7, title="Færgen sejler", published_at=at), Interaction("ada", 7, kind="like"))
    client.withdraw("7")
    assert [(record.key, json.loads(record.value)) for record in written(client.settings, Topic.ARTICLES)] == [
        (b"7", {"article_id": "7", "title": "Færgen sejler", "published_at": at.timestamp()}),
        (b"7", {"article_id": "7", "withdrawn": True}),
    ]
    [record] = written(client.settings, Topic.INTERACTIONS)
    assert (record.key, json.loads(record.value)) == (b"ada", {"user_id": "ada", "article_id": "7", "kind": "like"})


def test_one_bad_event_keeps_all_from_being_sent(client, topics, written):
    for bad, cause in [
        (Interaction("ada", "a1", kind="view"), "kind"),
        (Interaction("ada", "a1", at=math.nan), "at"),
        (Article("a1", title="\ud800"), "Unicode"),
        (Article("a1", body="x" * 600_000), "limit"),
    ]:
        with pytest.raises(BadEventError, match=cause):
            client.publish(Article("good", title="Good"), bad)
    assert written(client.settings, Topic.ARTICLES) == []


def test_overtaken_lists_are_dropped_and_erasures_reported(client, emit, caplog):
    emit(ranked("past", 1))
    lists = client.lists(idle_timeout=0)
    emit(ranked("ada", 5), ranked("ada", 4), ranked("ada", 5), b"{", ranked("bo", 1), Erased("ada"))
    emit(ranked("ada", 3), ranked("ada", 6))
    assert list(lists) == [ranked("ada", 5), ranked("bo", 1), Erased("ada"), ranked("ada", 6)]
    assert "offset 4" in caplog.text
    assert list(client.lists(["past"], from_beginning=True, idle_timeout=0)) == [ranked("past", 1)]


def test_titles_follow_updates_within_their_capacity(client):
    client.publish(*(Article(f"a{number}", title=f"Story {number}") for number in range(40)))
    titles = Titles(client.settings, capacity=10)
    assert titles.of(["a0", "a39"]) == [None, "Story 39"]
    client.publish(Article("a39", title="Corrected"), Article("a39", section="home"), Article("new", title="x" * 900))
    assert titles.of(["new", "a39"]) == ["x" * 300, "Corrected"]
    titles.close()


def test_tail_shows_titles_as_plain_text(client, emit, run_tidings):
    client.publish(Article("a1", title="Ferry\x1b]0;strike\nends"))
    emit(ranked("bo", 1, "a1"), ranked("ada", 1, "a1", "a2"), Erased("ada"), ranked("ada", 2))
    options = ("tail", "--from-beginning", "--reader", "ada", "--count", 2)
    assert run_tidings(*options).stdout.splitlines() == [
        "ada  2023-11-14 22:13:20 UTC  model m1",
        "   1.   1.500  Ferry ]0;strike ends  [a1]",
        "   2.   1.500  (title unknown)  [a2]",
        "",
        "ada was erased",
        "",
    ]
    first, second = map(json.loads, run_tidings(*options, "--json").stdout.splitlines())
    assert [item["title"] for item in first["items"]] == ["Ferry\x1b]0;strike\nends", None]
    assert second == {"user_id": "ada", "erased": True}


def test_the_kcat_commands_in_the_docs_work(kafka_settings, emit, written):
    if not shutil.which("kcat") and not os.environ.get("CI"):
        pytest.skip("kcat is not installed")
    [script] = re.findall(r"```sh\n([^`]*k -P[^`]*)```", (ROOT / "docs/events.md").read_text())
    script = script.replace("127.0.0.1:9092", kafka_settings.kafka).replace(" -t ", f" -t {kafka_settings.namespace}.")
    emit(ranked("ada", 1, "a1"))
    output = subprocess.run(["sh", "-ec", script], capture_output=True, check=True, timeout=60).stdout
    assert decode(output, RankedList) == ranked("ada", 1, "a1")
    article, tombstone = written(kafka_settings, Topic.ARTICLES)
    assert (decode(article.value, Article).article_id, tombstone.key, tombstone.value) == ("a1", b"a1", None)
    [interaction] = written(kafka_settings, Topic.INTERACTIONS)
    assert decode(interaction.value, Interaction) == Interaction("ada", "a1")
    assert interaction.partition == partitions_of([b"ada"], 2)[0]
