import asyncio
import json
import os
import time

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from streams.services import KafkaServer, RedisServer
from tidings.brokers.kafka.producer import BatchProducer
from tidings.brokers.settings import Topic


def samples(text):
    families = text_string_to_metric_families(text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_the_overview_follows_the_workers(site, model):
    async def send_rubbish():
        async with BatchProducer(site.kafka) as producer:
            await producer.send(site.kafka.topic(Topic.INTERACTIONS), [b"k"], [b"\xffrubbish"])

    asyncio.run(send_rubbish())
    shown = site.get("/v1/users/clicker/recommendations?n=2").json()
    events = [{"article_id": item["article_id"], "kind": "impression"} for item in shown["items"]]
    events.append({"article_id": events[0]["article_id"]})
    site.post(
        "/v1/interactions", json=[each | {"user_id": "clicker", "request_id": shown["request_id"]} for each in events]
    )

    site.until(lambda: site.get("/v1/models").json()["models"][0]["feedback"] == {"impressions": 2, "reads": 1})
    site.until(lambda: sum(second["dead_letters"] for second in site.get("/v1/status").json()["seconds"]) == 1)
    (letter,) = site.until(lambda: site.get("/v1/dead-letters").json()["latest"])
    assert (letter["cause"][:8], letter["value"]) == ("not JSON", "\ufffdrubbish")
    status, clusters = site.get("/v1/status").json(), site.get("/v1/clusters").json()["clusters"]
    assert (status["model"], status["latest_readers"][0]) == (model.id, "clicker")
    assert sum(cluster["articles"] for cluster in clusters) == status["articles"] >= 90
    assert [cluster["keywords"] for cluster in clusters if cluster["cluster"] >= 0] == model.keywords
    assert samples(site.get("/metrics").text)["tidings_http_model_age_seconds",] > 0


def test_a_second_server_has_the_rules_and_its_processes_share_their_counts(site, serving):
    rule = {"action": "pin", "article_id": "cash28", "until": time.time() + 300}
    site.put("/v1/rules/lead", json=rule).raise_for_status()
    with serving(site.env | {"TIDINGS_READ_KEY": "r-secret"}, "--processes", 2) as api:
        api.headers.update({"x-api-key": "r-secret", "connection": "close"})
        assert {api.list_of("u")[0] for _ in range(20)} == {"cash28"}
        counts = samples(api.get("/metrics").text)
        assert counts["tidings_http_requests_total", "recommend", "200"] == 20
        assert counts["tidings_http_seconds_count", "recommend"] == 20
    site.delete("/v1/rules/lead")
    log = api.process.log.read_text()
    assert api.process.returncode == 0
    assert [json.loads(line)["message"] for line in log.splitlines()] == ["serving"] * 2
    assert "secret" not in log


@pytest.mark.faults
def test_a_dead_backend_is_a_503_and_the_server_recovers(serving, tmp_path):
    event = {"user_id": "u", "article_id": "a"}
    with KafkaServer(tmp_path / "kafka") as kafka, RedisServer(tmp_path / "redis") as redis:
        env = os.environ | {"TIDINGS_KAFKA": kafka.address, "TIDINGS_REDIS": redis.url, "TIDINGS_PARTITIONS": "1"}
        with serving(env, "--backend-timeout", 1) as api:
            assert api.get("/v1/users/u/recommendations").json()["model"] == "none"
            api.until(lambda: api.post("/v1/interactions", json=event).is_success)
            api.until(lambda: api.get("/v1/status").json()["lag"] >= 1)  # there is no worker to report it

            for fail, mend in ((redis.freeze, redis.thaw), (redis.kill, redis.start)):
                fail()
                assert api.get("/v1/users/u/recommendations").status_code == 503
                assert [api.get(path).status_code for path in ("/readyz", "/healthz", "/metrics")] == [503, 200, 200]
                mend()
                api.until(lambda: api.get("/v1/users/u/recommendations").is_success)

            kafka.freeze()
            assert api.post("/v1/interactions", json=event).status_code == 503
            kafka.thaw()
            api.until(lambda: api.post("/v1/interactions", json=event).is_success)
            kafka.kill()
            for response in (
                api.post("/v1/interactions", json=event),
                api.delete("/v1/users/u"),
                api.get("/v1/dead-letters"),
            ):
                assert (response.status_code, "Kafka" in response.json()["detail"]) == (503, True)
            assert (
                api.get("/v1/users/u/recommendations").status_code == httpx.head(f"{api.url}/readyz").status_code == 200
            )
    assert api.process.returncode == 0
