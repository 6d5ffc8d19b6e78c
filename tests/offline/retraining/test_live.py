"""Real workers and trainers, as processes, on real Kafka and Redis."""

import asyncio
import contextlib
import math
import os
import signal
import subprocess
from collections import Counter, defaultdict

import httpx
import msgspec
import pytest
import redis

from streams.services import RedisServer, free_port
from tidings.brokers.broker import Partition
from tidings.brokers.settings import Topic
from tidings.events import Article, Interaction, RankedList
from tidings.models import NOISE
from tidings.registry.decisions import list_decisions
from tidings.registry.models import load_model, publish_model
from tidings.registry.swap import activate, roll_back
from tidings.state import layout
from tidings.state.models import list_models, serving_model_id
from tidings.state.replica import Replica

QUICK = ("--check-seconds", 0.2, "--encoder", "lda", "--topic-count", 4)


def assert_recount(site, events, model):
    """Once everything is counted, each reader's membership and each article's reads are a plain recount."""
    read = defaultdict(set)
    for event in events:
        if isinstance(event, Interaction):
            read[event.user_id].add(event.article_id)
    articles = {event.article_id: event for event in events if isinstance(event, Article)}
    clusters = dict(zip(articles, model.embed([each.text for each in articles.values()]).clusters, strict=True))
    replica = Replica(site.store)

    async def counted():
        readers = await replica.readers(list(read))
        is_done = [len(readers.reads(at)) for at in range(len(read))] == list(map(len, read.values()))
        return is_done and await site.store.count(layout.ARTICLES) == len(articles)

    site.until(counted)
    readers, catalogue = site.run(replica.readers(list(read))), replica.engine.catalogue
    assert readers.model_id == model.id
    for at, article_ids in enumerate(read.values()):
        counts = Counter(clusters[article_id] for article_id in article_ids if clusters[article_id] != NOISE)
        assert readers.membership(at) == {cluster: math.log1p(count) for cluster, count in counts.items()}
    reads = Counter(article_id for article_ids in read.values() for article_id in article_ids)
    facts = map(catalogue.facts, catalogue.rows_of(articles))
    assert [(each["cluster"], each["reads"]) for each in facts] == [(clusters[name], reads[name]) for name in articles]


async def all_lists(site):
    _, starts, ends = await site.broker.offsets(Topic.RECOMMENDATIONS)
    return [
        msgspec.json.decode(record.value, type=RankedList)
        for number, span in enumerate(zip(starts, ends, strict=True))
        async for records in site.broker.read(Partition(Topic.RECOMMENDATIONS, number), *span)
        for record in records
    ]


def wait_for_list(site, model_id):
    async def has_one():
        return any(ranked.model == model_id and ranked.items for ranked in await all_lists(site))

    site.until(has_one)


def status_of(port, path):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}{path}", trust_env=False)


def is_ready(port):
    return (response := status_of(port, "/readyz")) and response.status_code == 200


def child_of(process):
    return subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True).stdout.strip()


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


def test_from_empty_topics_to_a_first_model_and_a_retraining_as_the_site_grows(site, spawn, newsroom):
    ports = free_port(), free_port()
    spawn("worker")
    trainers = [spawn("trainer", *QUICK, "--clusterer", "hdbscan", "--status-port", port) for port in ports]
    site.until(lambda: all(map(is_ready, ports)))
    assert status_of(ports[0], "/healthz").status_code == 200
    site.send(events := newsroom.events(49, reads_each=2))
    wait_for_list(site, "none")
    assert site.run(list_decisions(site.store)) == []

    site.send(more := newsroom.events(1))
    first = site.until(lambda: serving_model_id(site.store))
    assert_recount(site, events := events + more, site.run(load_model(site.store, first)))

    site.until(lambda: any(trainer.logged("promoted") for trainer in trainers))
    site.send(more := newsroom.events(400) + newsroom.events(50, reads_each=2))
    site.until(lambda: sum(len(trainer.logged("promoted") + trainer.logged("declined")) for trainer in trainers) == 2)
    _, decision = site.run(list_decisions(site.store))
    assert (decision.previous, decision.training.articles, decision.outcome) == (first, 500, "promoted")
    model = site.run(load_model(site.store, decision.model))
    assert (model.info.encoder, model.info.clusterer) == ("lda", "hdbscan")
    assert_recount(site, events + more, model)
    wait_for_list(site, model.id)
    site.until(lambda: 'training_events{type="article"} 500' in status_of(ports[1], "/metrics").text)

    restarted = spawn("trainer", *QUICK)
    site.until(lambda: restarted.logged("waiting: the next training is due"))
    for trainer in (*trainers, restarted):
        trainer.terminate()
    assert [trainer.wait(20) for trainer in (*trainers, restarted)] == [0, 0, 0]
    assert sum(len(trainer.logged("training")) for trainer in (*trainers, restarted)) == 2


def test_every_pair_serves_through_swaps_under_traffic_a_rollback_and_a_rebuild(
    site, spawn, newsroom, pair_models, redis_url, namespace, run_tidings
):
    worker = spawn("worker")
    site.send(events := newsroom.events(300, reads_each=2))
    wait_for_list(site, "none")

    async def under_traffic(change):
        changing, after = asyncio.create_task(change), 5
        while after := after - changing.done():
            article, *reads = more = newsroom.events(1, reads_each=4)
            events.extend(more)
            await site.broker.send(Topic.ARTICLES, [None], [msgspec.json.encode(article)])
            await site.broker.send(Topic.INTERACTIONS, [None] * 4, list(map(msgspec.json.encode, reads)))
            await asyncio.sleep(0.02)
        changing.result()

    for model in pair_models:
        site.run(publish_model(site.control, model))
        site.run(under_traffic(activate(site.control, model)))
        assert_recount(site, events, model)
        wait_for_list(site, model.id)
    site.run(under_traffic(roll_back(site.control)))
    assert_recount(site, events, pair_models[-2])
    assert_no_list_mixes_models(site.run(all_lists(site)), newsroom.articles, pair_models)
    assert len(worker.logged("ready")) == 1

    held = run_tidings("trainer", "--once")
    assert (held.returncode, "a rollback holds training" in held.stderr) == (1, True)

    with redis.Redis.from_url(redis_url) as client:
        client.unlink(*client.keys(f"*{namespace}*"))
    assert_recount(site, events, pair_models[-2])
    assert len(site.run(list_models(site.store))) == 4
    assert site.run(list_decisions(site.store))[-1].outcome == "rolled back"


def assert_no_list_mixes_models(lists, articles, models):
    """The paper's score depends on the cluster alone, so it gives away the model that placed each article."""
    ids, texts = [article.article_id for article in articles], [article.text for article in articles]
    for model in models:
        clusters = dict(zip(ids, model.embed(texts).clusters, strict=True))
        for ranked in (ranked for ranked in lists if ranked.model == model.id):
            scores = {(clusters[item.article_id], round(item.score, 2)) for item in ranked.items}
            assert len(scores) == len(dict(scores))
            assert NOISE not in dict(scores)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_training_ends_with_its_trainer(site, spawn, newsroom, number, status):
    site.send(newsroom.events(60))
    trainer = spawn("trainer", *QUICK, "--tune")
    child = site.until(lambda: child_of(trainer))
    trainer.send_signal(number)
    assert trainer.wait(20) == status
    site.until(lambda: not is_running(child))
    assert site.run(site.store.count(layout.MODELS)) == 0


@pytest.mark.faults
def test_a_trainer_outlives_an_outage_and_a_killed_training(site, spawn, newsroom, tmp_path):
    port = free_port()
    with RedisServer(tmp_path / "redis") as server:
        trainer = spawn("trainer", *QUICK, "--redis", server.url, "--status-port", port, "--interval-hours", 1e-4)
        site.until(lambda: is_ready(port))
        server.kill()
        site.until(lambda: status_of(port, "/readyz").status_code == 503)
        assert status_of(port, "/healthz").status_code == 200
        site.send(newsroom.events(60))
        server.start()
        os.kill(int(site.until(lambda: child_of(trainer))), signal.SIGKILL)
        site.until(lambda: trainer.logged("promoted"))
    (failure,) = trainer.logged("failed")
    assert "was killed" in failure["reason"]


@pytest.mark.faults
def test_once_tunes_and_keeps_its_figures(site, newsroom, pair_models, run_tidings):
    site.run(publish_model(site.control, pair_models[0]))
    site.run(activate(site.control, pair_models[0]))
    site.send(newsroom.events(300, reads_each=5))
    result = run_tidings("trainer", "--once", *QUICK, "--tune", "--tune-trials", 2, "--tune-keep", "encoder")
    decision = site.run(list_decisions(site.store))[-1]
    assert result.returncode == 0
    assert '"trials":2' in result.stderr
    assert '"message":"Fitting LDA: 0 of 60 updates"' in result.stderr
    assert decision.reason in result.stdout
    assert decision.scores.since > pair_models[0].info.trained_until
    is_no_worse = decision.scores.candidate >= decision.scores.active
    assert site.run(serving_model_id(site.store)) == (decision.model if is_no_worse else pair_models[0].id)


def test_once_says_why_it_made_no_model(site, newsroom, run_tidings):
    site.send(newsroom.events(7))
    too_few, too_slow = run_tidings("trainer", "--once"), run_tidings("trainer", "--once", "--timeout-hours", 1e-6)
    assert (too_few.returncode, too_slow.returncode) == (1, 1)
    assert too_few.stderr == "Error: there are 7 of 50 articles; send more, or lower --min-articles\n"
    assert "raise --timeout-hours" in too_slow.stderr.splitlines()[-1]
    assert [decision.outcome for decision in site.run(list_decisions(site.store))] == ["failed"]
