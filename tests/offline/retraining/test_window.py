import asyncio
import random
import time

import msgspec
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from offline.retraining import window as windows
from offline.retraining.settings import RetrainSettings
from offline.retraining.tails import read_tail
from offline.retraining.window import read_window
from tidings.brokers.broker import PlainRecord, TopicOffsets
from tidings.brokers.settings import Topic
from tidings.engine.settings import DAY
from tidings.events import Article, Interaction, time_of
from tidings.state import layout
from tidings.state.backend import embedded
from tidings.stores.store import Change


class Times:
    """A broker whose records are just their times, and were sent at those times."""

    def __init__(self, partitions):
        self.partitions, self.records_read = partitions, 0
        self.broker, self.inputs = self, embedded().inputs

    async def read(self, partition, start, end):
        self.records_read += end - start
        times = self.partitions[partition.number][start:end]
        yield [PlainRecord(b"", offset=start + step, timestamp=(1e9 + at) * 1000) for step, at in enumerate(times)]

    def tail(self, most, since):
        extent = TopicOffsets("id", [0] * len(self.partitions), list(map(len, self.partitions)))
        reading = read_tail(self, Topic.INTERACTIONS, extent, lambda *given: (given[3], 0), most, lambda: 1e9 + since)
        return [round(at - 1e9) for at, _ in asyncio.run(reading)]


def window_of(site, **settings):
    return site.run(read_window(site.control, RetrainSettings(min_articles=5, **settings)))


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


@given(st.lists(st.integers(1, 50), min_size=1, max_size=5), st.integers(1, 3000), st.integers(1, 6000))
def test_a_tail_is_the_latest_events_however_unevenly_partitions_share_them(weights, most, since):
    rng, partitions = random.Random(0), [[] for _ in weights]
    for at in range(1, 5001):
        rng.choices(partitions, weights)[0].append(at)
    assert Times(partitions).tail(most, since) == list(range(since, 5001))[-most:]


def test_the_work_follows_the_window_and_not_the_topic():
    for most, since in [(2000, 0), (16_000, 998_001)]:
        broker = Times([range(1, 1_000_001, 2), range(2, 1_000_001, 2)])
        assert len(broker.tail(most, since)) == 2000
        assert broker.records_read <= 6000


def test_an_import_does_not_push_live_traffic_out_of_the_window(memory_site):
    now = time.time()
    live = [Interaction(f"u{number}", "a", at=now - 3000 + number) for number in range(2020)]
    imported = [Interaction(f"u{number}", "a", at=now - 62 * DAY + 80 * number) for number in range(30_000)]
    memory_site.send([*live[:2000], *imported, *live[2000:]])
    assert window_of(memory_site, window_interactions=5000).events == live


def test_the_window_is_counted_back_from_the_latest_event_and_ignores_one_wrong_time(site, newsroom):
    old = newsroom.events(10, reads_each=30)
    newsroom.now += 40 * DAY
    recent = newsroom.events(10, reads_each=30)
    site.send([*old, *recent, Interaction("u1", "a1", at=newsroom.now + 900 * DAY)])
    window = window_of(site)
    assert only(Interaction, window.events) == only(Interaction, recent)
    assert only(Article, window.events) == newsroom.articles
    assert list(map(time_of, window.events)) == sorted(map(time_of, window.events))

    capped = window_of(site, window_interactions=120, window_articles=6)
    assert only(Interaction, capped.events) == only(Interaction, recent)[-119:]  # the wrong time took a place
    assert only(Article, capped.events) == newsroom.articles[-6:]


def test_old_articles_stay_only_while_they_are_read(memory_site, newsroom, monkeypatch):
    monkeypatch.setattr(windows, "ALWAYS_ARTICLES", 5)
    old = newsroom.events(10)
    newsroom.now += 40 * DAY
    recent = newsroom.events(10)
    memory_site.send([*old, *recent, Interaction("ada", "a3", at=newsroom.now)])
    assert only(Article, window_of(memory_site).events) == [old[3], *recent]


def test_updates_are_merged_and_what_cannot_be_recommended_is_left_out(memory_site, newsroom):
    first, second, third = newsroom.events(3)
    embargoed = Article("later", "Budget day", newsroom.now + 100 * DAY)
    updates = [Article("a0", body="More to follow"), Article("a1", withdrawn=True), Article("untitled", section="x")]
    memory_site.send([first, second, third, embargoed, *updates])
    memory_site.run(memory_site.broker.send(Topic.ARTICLES, [b"a2", None], [None, b"{"]))
    memory_site.run(memory_site.broker.send(Topic.INTERACTIONS, [None], [b'{"user_id": "ada"}']))
    window = window_of(memory_site)
    assert window.events == [replace(first, body="More to follow")]
    assert (window.articles, window.bad_records) == (1, 2)


def test_an_article_whose_records_are_out_of_reach_comes_from_the_store(memory_site, newsroom):
    edited, read, idle = articles = newsroom.events(3)
    memory_site.run(memory_site.stock(articles))
    memory_site.run(memory_site.store.commit(Change(write={layout.BODIES: {b"a1": b"Text"}})))
    memory_site.send([Article("a0", section="sport"), Interaction("ada", "a1", at=newsroom.now)])
    assert only(Article, window_of(memory_site).events) == [
        replace(edited, section="sport", body=""),
        replace(read, body="Text"),
        replace(idle, body=""),
    ]


def test_an_erased_readers_earlier_events_are_left_out_on_every_partition(site, newsroom):
    events = newsroom.events(5)
    before = [Interaction(user_id, "a1", at=newsroom.now + at) for at, user_id in enumerate(["ada"] * 20 + ["bob"])]
    late = Interaction("ada", "a2", at=newsroom.now + 30)
    site.send(events)
    keys = [b"%d" % key for key in range(len(before))]
    site.run(site.broker.send(Topic.INTERACTIONS, keys, list(map(msgspec.json.encode, before))))
    site.run(site.control.forget("ada"))
    site.send([late])
    window = window_of(site)
    assert only(Interaction, window.events) == [before[-1]]
    assert window.erased_records == 21


def test_empty_topics_give_an_empty_window(memory_site):
    assert window_of(memory_site).events == []
