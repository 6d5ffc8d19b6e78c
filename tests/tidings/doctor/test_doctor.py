import time

import pytest
import redis
from click.testing import CliRunner
from kafka.admin import ConfigResource, ConfigResourceType

from streams.services import RedisServer, free_port
from tidings.brokers.kafka.topics import admin_client, describe_topics
from tidings.brokers.settings import Topic
from tidings.cli import main
from tidings.doctor import state
from tidings.events import Article, Interaction
from tidings.registry.decisions import keep_decision
from tidings.registry.models import publish_model
from tidings.registry.swap import activate
from tidings.state import layout
from tidings.state.decisions import Decision
from tidings.stores.store import Change


@pytest.fixture
def doctor(cli_env):
    """Gives the lines that are not "ok", having checked that the exit status agrees with them."""

    def run(*arguments):
        result = CliRunner(env=cli_env).invoke(main, ["doctor", *arguments], catch_exceptions=False)
        lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
        assert lines
        assert result.exit_code == any(line.startswith("FAIL") for line in lines)
        return "\n".join(line for line in lines if not line.startswith("ok"))

    return run


def test_it_creates_nothing(doctor, kafka_settings, redis_url):
    said = doctor()
    assert said.count("does not exist") == len(Topic)
    assert "warn model none yet" in said
    assert describe_topics(kafka_settings) == {}
    with redis.Redis.from_url(redis_url) as client:
        assert client.keys(f"*{kafka_settings.namespace}*") == []


def test_a_site_is_well_once_its_worker_and_trainer_run(doctor, site, spawn, newsroom, pair_models, monkeypatch):
    site.send(newsroom.events(20, reads_each=1))
    site.run(publish_model(site.control, pair_models[0]))
    site.run(activate(site.control, pair_models[0]))
    monkeypatch.setattr(state, "SLOW_SECONDS", 0.001)
    said = doctor()
    assert "FAIL workers none is running" in said
    assert "warn lag 40 records wait" in said
    assert "warn trainer none is running" in said
    spawn("worker")
    spawn("trainer")
    site.until(lambda: doctor() == "")


def test_articles_that_are_all_too_old(doctor, site, spawn):
    site.send([Article("old", "Ferry strike ends", time.time() - 100 * 86_400), Interaction("ada", "unknown")])
    spawn("worker")
    site.until(lambda: "warn articles 0 of 1 can be recommended" in doctor())
    site.send([Article("new", "Ferries sail again")])
    site.until(lambda: "warn articles" not in doctor())


def test_topics_that_would_lose_data(doctor, topics, kafka_settings, site):
    changes = {
        Topic.ARTICLES: {"cleanup.policy": "compact"},
        Topic.INTERACTIONS: {"retention.ms": str(7 * 86_400_000)},
        Topic.CONTROL: {"cleanup.policy": "compact,delete", "retention.ms": "86400000"},
    }
    with admin_client(kafka_settings) as admin:
        admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, topics[t].name, c) for t, c in changes.items()])
    said = site.until(lambda: (said := doctor()).count(" topic ") == 3 and said)
    assert f"FAIL topic {topics[Topic.ARTICLES].name} is compacted" in said
    assert "keeps 7 days and the engine 90" in said
    assert "will lose models and erasures" in said
    assert "keeps 7 days" not in doctor("--retention-days", "7")


def test_damaged_and_foreign_state(doctor, site, pair_models):
    model = pair_models[0]
    site.run(publish_model(site.control, model))
    site.run(activate(site.control, model))
    site.run(keep_decision(site.control, Decision("failed", "out of\x1b[2J memory")))
    damage = {layout.MODEL_PARTS: {f"{model.id}/0".encode(): b"x"}, layout.LOSSES: {b"user-interaction/0": b"1200"}}
    site.run(site.store.commit(Change(write=damage)))
    said = doctor()
    assert "FAIL model the published model is damaged" in said
    assert "warn losses Kafka dropped 1,200 records" in said
    assert "hours ago: out of [2J memory" in said
    site.run(site.store.commit(Change(write={layout.META: {layout.SERVING: None}})))
    assert f"FAIL model {model.id} is active but none serves" in doctor()
    site.run(site.store.commit(Change(write={layout.META: {layout.FORMAT_FIELD: b"99"}})))
    assert "FAIL format Redis holds Tidings state of format 99" in doctor()


def test_a_careless_redis_and_servers_that_are_down(doctor, tmp_path):
    no_kafka = ("--kafka", f"127.0.0.1:{free_port()}")
    config = {"appendonly": "no", "maxmemory-policy": "allkeys-lru", "maxmemory": "100kb"}
    with RedisServer(tmp_path, config=config) as server:
        said = doctor("--redis", server.url, *no_kafka)
    for line in ("FAIL kafka cannot reach", "maxmemory-policy to noeviction", "warn persistence", "FAIL memory"):
        assert line in said
    said = doctor("--redis", server.url.replace("//", "//:hunter2@"), *no_kafka)
    assert "FAIL redis cannot reach" in said
    assert "hunter2" not in said
