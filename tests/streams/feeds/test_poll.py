"""Each `poll` is a new poller, which knows only what Kafka tells it."""

import asyncio
import contextlib
import json
import subprocess
import sys

import pytest
from kafka import KafkaProducer

from streams.feeds.poller import Output, Poller
from streams.feeds.settings import Limits
from tidings.brokers.kafka.connection import connection_options
from tidings.brokers.settings import Topic
from tidings.client import Article, Client
from tidings.errors import UnavailableError

A, B = "<title>A</title>", "<title>B</title>"


@pytest.fixture
def poll(kafka_settings, topics, written):
    """Returns the records that the run wrote."""

    def records():
        return {(each.partition, each.offset): each.value for each in written(kafka_settings, Topic.ARTICLES)}

    def run(*urls):
        before = records()
        with contextlib.closing(Poller(kafka_settings, Limits(), Output(print, print))) as poller:
            assert asyncio.run(poller.once(urls)) == len(urls)
        new = [json.loads(value) for place, value in records().items() if place not in before]
        return sorted(new, key=lambda record: record["article_id"])

    return run


def test_only_what_is_new_or_changed_is_published(poll, site, rss):
    url = site.page("/feed", rss(a=A, b=B))
    assert poll(url) == [{"article_id": "a", "title": "A"}, {"article_id": "b", "title": "B"}]
    assert poll(url) == []
    site.page("/feed", rss(c=A, b="<title>B2</title>"))
    assert poll(url) == [{"article_id": "b", "title": "B2"}, {"article_id": "c", "title": "A"}]
    site.page("/feed", rss(a=A, c=A + "<comments>https://site.example/c</comments>"))
    assert poll(url) == []


@pytest.mark.parametrize(
    ("header", "condition", "value"),
    [("ETag", "If-None-Match", 'W/"1"'), ("Last-Modified", "If-Modified-Since", "Mon, 02 Mar 2026 06:30:00 GMT")],
)
def test_requests_are_conditional(poll, site, rss, header, condition, value):
    def page(request):
        request.answer(status=304) if request.headers[condition] else request.answer(rss(a=A), {header: value})

    url = site.page("/feed", page)
    assert [len(poll(url)) for _ in range(3)] == [1, 0, 0]
    assert [headers[condition] for headers in site.requests] == [None, value, value]


def test_a_feed_that_was_cut_short_is_asked_for_again(poll, site, rss):
    bodies = [rss(a=A, b=B), rss(a=A, b=B)[:-28]]
    url = site.page("/feed", lambda request: request.answer(bodies.pop(), {"ETag": '"1"'}))
    assert poll(url) + poll(url) == [{"article_id": "a", "title": "A"}, {"article_id": "b", "title": "B"}]
    assert "If-None-Match" not in site.requests[1]


def test_what_kafka_did_not_take_is_sent_next_time(poll, site, rss, monkeypatch):
    def fail(*_):
        raise UnavailableError("down")

    url = site.page("/feed", rss(a=A))
    with monkeypatch.context() as patch:
        patch.setattr(Client, "publish", fail)
        with pytest.raises(UnavailableError):
            poll(url)
    assert len(poll(url)) == 1


def test_an_edit_unsets_what_the_feed_took_back(poll, site, rss):
    poll(site.page("/feed", rss(a=A + '<category>Sport</category><enclosure type="image/png" url="a.png"/>')))
    assert poll(site.page("/feed", rss(a=A))) == [
        {"article_id": "a", "title": "A", "clear": ["section", "tags"], "attributes": {"image": None}}
    ]


def test_an_edit_does_not_date_a_story_anew(poll, site):
    feed = '<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>a</id>{}<updated>{}</updated></entry></feed>'
    (first,) = poll(site.page("/feed", feed.format(A, "2026-03-02T06:30:00Z").encode()))
    assert first["published_at"] == 1772433000
    assert poll(site.page("/feed", feed.format(A, "2026-03-03T06:30:00Z").encode())) == []
    assert poll(site.page("/feed", feed.format(B, "2026-03-04T06:30:00Z").encode())) == [
        {"article_id": "a", "title": "B"}
    ]


def test_two_feeds_with_one_story_do_not_take_turns(poll, site, rss):
    assert len(poll(site.page("/all", rss(a=A)), site.page("/same", rss(a=A)))) == 1
    assert len(poll(site.page("/sport", rss(a=B)))) == 1
    assert poll(site.page("/all", rss(a=A) + b"\n"), site.page("/sport", rss(a=B) + b"\n")) == []


def test_a_deleted_story_stays_deleted_until_the_site_publishes_it(poll, site, rss, kafka_settings):
    poll(site.page("/feed", rss(a=A)))
    with contextlib.closing(KafkaProducer(**connection_options(kafka_settings))) as producer:
        for key in (b"a", b"never-polled"):
            producer.send(kafka_settings.topic(Topic.ARTICLES), key=key, value=None).get(30)
    assert poll(site.page("/feed", rss(f"<guid>never-polled</guid>{A}", a=B))) == []
    assert poll(site.page("/moved", rss(a=B))) == []

    with Client(kafka_settings) as client:
        client.publish(Article("a", title="Back"))
    assert poll(site.page("/feed", rss(a=B))) == [{"article_id": "a", "title": "B"}]


def test_an_edit_does_not_lift_a_withdrawal(poll, site, rss, kafka_settings):
    poll(site.page("/feed", rss(a=A)))
    with Client(kafka_settings) as client:
        client.withdraw("a")
    assert poll(site.page("/feed", rss(a=B))) == [{"article_id": "a", "title": "B"}]


def test_the_command_goes_on_after_bad_feeds(run_tidings, site, rss, kafka_settings, written):
    good = site.page("/feed", rss(a=A + "<link>/a</link>", b="")).replace("//", "//ada:hunter2@")
    bad = [site.page("/page", b"<html>"), site.page("/huge", bytes(2_000_000)), f"{site.url}/gone", "feed.xml"]
    done = run_tidings("poll", *bad, good, "--once", "--max-megabytes", 1)
    assert done.returncode == 0
    assert done.stdout == f"{good.replace('ada:hunter2', '***')}: 1 new, 0 changed, 0 unchanged\n"
    assert len(done.stderr.splitlines()) == len(bad) + 1
    assert "hunter2" not in done.stderr
    (record,) = written(kafka_settings, Topic.ARTICLES)
    assert (record.key, json.loads(record.value)["url"]) == (b"a", f"{site.url}/a")
    assert run_tidings("poll", *bad[:1], "--once").returncode == 1


def test_the_command_polls_until_stopped_beside_a_stalled_feed(site, cli_env, rss):
    stalled, url = site.page("/stalled", lambda request: site.closing.wait()), site.page("/feed", b"down")
    command = [sys.executable, "-m", "tidings", "poll", stalled, url, "--interval", "0.05", "--timeout", "100"]
    with subprocess.Popen(command, env=cli_env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr.readline() == f"{url}: not an RSS or Atom feed\n"
            site.page("/feed", rss(a=A))
            assert process.stdout.readline() == f"{url}: 1 new, 0 changed, 0 unchanged\n"
            site.page("/feed", rss(a=B))
            assert process.stdout.readline() == f"{url}: 0 new, 1 changed, 0 unchanged\n"
        finally:
            process.terminate()
        assert process.wait(60) == 0


def test_a_stray_record_in_the_pollers_topic_stops_nothing(poll, site, rss, kafka_settings):
    poll(site.page("/feed", rss(a=A)))
    with contextlib.closing(KafkaProducer(**connection_options(kafka_settings))) as producer:
        for key in (b"bookmark", b"article/a"):
            producer.send(kafka_settings.prefixed("feed-state"), key=key, value=b"garbage").get(30)
    assert len(poll(site.page("/feed", rss(a=A, b=B)))) == 2
    assert poll(site.page("/feed", rss(b=B, a=A))) == []
