import asyncio
import json
import signal
import socket
import subprocess
import time

import pytest
from kafka import KafkaConsumer, TopicPartition

from streams.replay import pacing, sending
from streams.replay.sending import Replay, schedule
from streams.replay.settings import ReplaySettings
from tidings.brokers.broker import Partition
from tidings.brokers.kafka.producer import BatchProducer
from tidings.brokers.memory import MemoryBroker
from tidings.brokers.settings import Topic
from tidings.errors import UnavailableError
from tidings.events import Interaction, Request
from tidings.files import read_events
from tidings.files.settings import FileSettings

T = 1_600_000_000  # 2020-09-13T12:26:40Z
DAY = 86_400
EVENTS = [
    {"type": "article", "article_id": "a", "title": "One", "published_at": T},
    {"type": "interaction", "user_id": "u", "article_id": "a", "at": T + 1},
    {"type": "request", "request_id": "r", "user_id": "u", "at": T + 2},
    {"type": "interaction", "user_id": "u", "article_id": "a", "kind": "like", "at": T + DAY},
    {"type": "article", "article_id": "a", "withdrawn": True},
]


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text("".join(json.dumps(event) + "\n" for event in EVENTS))
    return path


def replay(path, kafka, **file_settings):
    run = Replay(read_events([path], FileSettings(**file_settings)), kafka, ReplaySettings())
    asyncio.run(run.run())
    return run


def records_of(kafka, topic):
    with KafkaConsumer(bootstrap_servers=kafka.brokers, auto_offset_reset="earliest", fetch_max_wait_ms=20) as consumer:
        partitions = [TopicPartition(kafka.topic(topic), number) for number in range(kafka.partitions)]
        consumer.assign(partitions)
        total, records = sum(consumer.end_offsets(partitions).values()), []
        while len(records) < total:
            records += [record for batch in consumer.poll(100).values() for record in batch]
    return records


def test_events_reach_their_topics_keyed_with_old_times_in_the_payload_only(run_tidings, kafka_settings, path):
    started = time.time()
    result = run_tidings("replay", path)
    assert (result.returncode, result.stdout) == (0, "sent 2 articles, 2 interactions; skipped 1 requests\n")
    for topic, event_type, key in ((Topic.ARTICLES, "article", b"a"), (Topic.INTERACTIONS, "interaction", b"u")):
        records = records_of(kafka_settings, topic)
        expected = [event for event in EVENTS if event["type"] == event_type]
        assert [json.loads(record.value) | {"type": event_type} for record in records] == expected
        assert all(record.key == key and record.timestamp / 1000 >= started for record in records)


def test_history_can_be_sent_after_live_traffic(kafka_settings, topics, path, run_tidings):
    assert run_tidings("clock", "--present").stdout.endswith("the present.\n")
    run = replay(path, kafka_settings)
    assert run.sent == {"articles": 2, "interactions": 2}
    assert "none of their reads is kept" in run.caution()


def test_an_import_waits_for_the_workers(monkeypatch):
    monkeypatch.setitem(pacing.MOST_WAITING, Topic.INTERACTIONS, 10)

    async def run():
        broker = MemoryBroker()
        await broker.send(Topic.INTERACTIONS, [None] * 8, [b""] * 8)
        waiting = asyncio.create_task(pacing.Pacing(broker, True).wait_for_room(Topic.INTERACTIONS, 5))
        await asyncio.sleep(0.1)
        assert not waiting.done()
        broker.committed[Partition(Topic.INTERACTIONS, 0)] = 3
        await waiting

    asyncio.run(run())


def test_a_failure_says_where_to_resume(kafka_settings, path, monkeypatch):
    send = BatchProducer.send

    async def failing(producer, topic, keys, values, headers):
        if any(b"like" in value for value in values):
            raise UnavailableError("Kafka is down")
        await send(producer, topic, keys, values)

    monkeypatch.setattr(BatchProducer, "send", failing)
    monkeypatch.setattr(sending, "_BATCH_BYTES", 1)
    with pytest.raises(UnavailableError, match=r"2 events were sent; .* --since 2020-09-13T12:26:41Z"):
        replay(path, kafka_settings)


def test_a_paced_replay_holds_back_what_is_not_due_and_stops_cleanly(cli_env, kafka_settings, topics, path):
    command = ["tidings", "replay", path, "--speed", "10", "--longest-wait", "600"]
    with subprocess.Popen(command, env=cli_env, stderr=subprocess.PIPE, text=True) as process:
        while not records_of(kafka_settings, Topic.INTERACTIONS):
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert "to go on, add --since 2020-09-13T12:26:4" in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert len(records_of(kafka_settings, Topic.INTERACTIONS)) == 1


@pytest.mark.parametrize(
    ("speed", "expected"), [(1, [0, 6, 6, 16]), ("60x", [0, 0.1, 0.1, 10.1]), ("max", [0] * 4), ("0", [0] * 4)]
)
def test_the_schedule_follows_the_speed_and_skips_idle_gaps(speed, expected):
    events = [(T - 5, Request("r", "u")), *((T + gap, Interaction("u", "a")) for gap in (0, 6, 6, DAY))]
    assert [due for due, _, _ in schedule(events, ReplaySettings.load({"speed": speed}))] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--speed", "-2"], "`speed` is a positive multiple"),
        (["--speed", "fast"], "`speed` is a positive multiple"),
        (["--since", "2030-01-01"], "nothing to send (read 0 events; skipped 5 outside the time range)"),
        (["--kafka", "127.0.0.1:{port}"], "cannot reach Kafka"),
    ],
)
def test_errors_are_one_line(run_tidings, path, arguments, cause):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        port = unanswered.getsockname()[1]
        result = run_tidings("replay", path, *(argument.format(port=port) for argument in arguments))
    *_, line = result.stderr.splitlines()  # after the report on the files, if they were read
    assert result.returncode == 1
    assert cause in line
