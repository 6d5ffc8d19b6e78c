"""The endpoints behind the console."""

import asyncio
import time

import pytest

from streams.http.state import checkup
from tidings.brokers.kafka.producer import BatchProducer
from tidings.brokers.settings import Topic
from tidings.doctor.findings import Finding
from tidings.engine import newsdesk
from tidings.state.backend import embedded as embedded_backend


@pytest.fixture
def paper(embedded):
    api = embedded()
    api.publish(*api.stories(8))
    return api


def test_search(paper, monkeypatch):
    monkeypatch.setattr(newsdesk, "_FOLDED_AT_ONCE", 5)
    now = time.time()
    paper.publish(
        {"article_id": "art", "title": "Ærø’s CAFÉ opens", "published_at": now - 900, "url": "https://news.example/a"},
        {"article_id": "older", "title": "Art fair: café closes", "published_at": now - 600},
        {"article_id": "inside", "title": "Party at the cafe", "published_at": now - 300},
        {"article_id": "later", "title": "Art prize for 北京大学", "published_at": now + 9000},
    )
    found = {
        "cafe": ["inside", "older", "art"],
        " art ": ["art", "later", "older", "inside"],
        "closes, ART": ["older"],
        "ærø's": ["art"],
        "大学": ["later"],
        "https://news.example/a": ["art"],
        "?!": [],
        "cafe zebra": [],
    }
    assert {words: paper.ids("/v1/articles", q=words) for words in found} == found
    newest = paper.get("/v1/articles?n=1").json()
    assert (newest["total"], newest["items"][0]["obstacle"]) == (28, "it is under embargo")

    paper.post(
        "/v1/articles", json=[{"article_id": "older", "title": "Zebra café"}, {"article_id": "art", "withdrawn": True}]
    )
    paper.call(paper.stage.settle())
    assert (paper.ids("/v1/articles", q="cafe zebra"), paper.ids("/v1/articles", q="closes")) == (["older"], [])
    assert paper.get("/v1/articles?q=opens").json()["items"][0]["obstacle"] == "it is withdrawn"


def test_a_storys_standing_agrees_with_its_lists(paper):
    story = {"article_id": "..", "title": "Tide tables", "section": "sea", "published_at": time.time() - 7200}
    paper.post("/v1/articles", json=story)
    paper.call(paper.stage.settle())
    placements = {
        "all": ({"n": 50}, None),
        "barred": ({"limits": [{"where": {"section": "sea"}, "max": 0}]}, "a quota allows none of its kind"),
        "blocked": ({}, "a rule blocks it here"),
        "fresh": ({"max_age": 3600}, "it is older than the 1 h that the placement allows"),
        "other": ({"where": {"not": {"section": "sea"}}}, "the placement's filter excludes it"),
        "short": ({"n": 1, "ranker": "latest"}, None),
    }
    for name, (fields, _) in placements.items():
        paper.put(f"/v1/placements/{name}", json={"n": 50} | fields)
    paper.put("/v1/rules/r", json={"action": "block", "section": "sea", "placement": "blocked", "until": 4e9})
    paper.put("/v1/rules/other", json={"action": "boost", "section": "cash", "until": 4e9})
    shown = paper.get("/v1/users/u/recommendations?placement=all").json()
    event = {"user_id": "u", "article_id": "..", "request_id": shown["request_id"]}
    paper.post("/v1/interactions", json=[event | {"kind": kind} for kind in ("impression", "click", "click", "like")])
    paper.call(paper.stage.settle())

    standing = paper.get("/v1/standing", params={"article_id": ".."}).json()
    assert (standing["reads"], standing["obstacle"], [rule["rule_id"] for rule in standing["rules"]]) == (
        1,
        None,
        ["r"],
    )
    for each, (name, (_, obstacle)) in zip(standing["placements"], placements.items(), strict=False):
        assert (each["placement"], each["obstacle"]) == (name, obstacle)
        assert bool(each["position"]) == (".." in paper.ids("/v1/recommendations", placement=name)) == (name == "all")
        assert each["impressions"] == each["clicks"] == (name == "all")
    assert paper.get("/v1/standing?article_id=nothing").status_code == 404


@pytest.mark.parametrize(
    ("limit", "pin", "is_shown"),
    [
        ({"by": "section"}, None, False),
        ({"by": "tags"}, None, True),  # it has none
        ({"where": {"section": "sea"}}, {"article_id": "old"}, True),
        ({"where": {"section": "sea"}}, {"where": {"section": "sea"}}, False),  # which is on a newer story
    ],
)
def test_a_storys_standing_under_a_quota_of_none(paper, limit, pin, is_shown):
    paper.publish({"article_id": "old", "title": "Tide tables", "section": "sea", "published_at": time.time() - 7200})
    paper.put("/v1/placements/front", json={"n": 50, "limits": [limit | {"max": 0}]})
    if pin:
        paper.put("/v1/rules/r", json={"action": "pin", "until": 4e9} | pin)
    assert ("old" in paper.ids("/v1/recommendations", placement="front")) == is_shown
    front = paper.get("/v1/standing?article_id=old").json()["placements"][0]
    assert front["obstacle"] == (None if is_shown else "a quota allows none of its kind")


def test_a_preview_obeys_its_draft_and_stores_nothing(paper):
    def sections(**body):
        return [item["article"]["section"] for item in paper.post("/v1/preview", json=body).json()["items"]]

    assert sorted(sections(placement={"limits": [{"by": "section", "max": 1}]})) == ["ball", "cash", "sea"]
    assert [sections(placement={"n": 1, "explore_share": 0}, interest=each) for each in ("sea", "cash")] == [
        ["sea"],
        ["cash"],
    ]
    paper.put("/v1/rules/r", json={"action": "block", "section": "sea", "placement": "front", "until": 4e9})
    only_sea = {"n": 1, "where": {"section": "sea"}}
    assert (sections(placement=only_sea), sections(placement=only_sea, name="front")) == (["sea"], [])
    assert (
        "did you mean “sea”"
        in paper.post("/v1/preview", json={"placement": {"where": {"section": "Sea"}}}).json()["warning"]
    )
    for body in ({"placement": {}, "user_id": "ada"}, {"placement": {"limits": [{"max": 1}]}}):
        assert paper.post("/v1/preview", json=body).status_code == 400
    assert (paper.get("/v1/placements").json()["placements"], paper.get("/v1/status").json()["readers"]) == ([], 0)


def test_models_that_cannot_be_chosen(paper, model):
    assert paper.post("/v1/models/nothing/activate").status_code == 404
    assert paper.post("/v1/models/rollback", json={}).status_code == 409
    assert paper.post(f"/v1/models/{model.id}/activate").json() == {"wanted": model.id}
    assert paper.get("/v1/changes").json()["changes"] == []


def test_dead_letters_over_several_partitions_and_health_on_a_bare_server(cli_env, kafka_settings, serving):
    async def send(values):
        async with BatchProducer(kafka_settings) as producer:
            await producer.send(kafka_settings.topic(Topic.DEAD_LETTER), values, values)

    with serving(cli_env) as api:
        asyncio.run(send(sent := [b"%d" % number for number in range(23)]))
        page = api.get("/v1/dead-letters?n=5").json()
        asyncio.run(send([b"newer than the cursor"]))
        letters = page["latest"]
        while page["next"]:
            page = api.get("/v1/dead-letters", params={"n": 5, "cursor": page["next"]}).json()
            letters += page["latest"]
        assert sorted(each["key"].encode() for each in letters) == sorted(sent)
        assert api.get("/v1/dead-letters?cursor=x").status_code == 400

        checks = api.until(lambda: api.get("/v1/health").json()["checks"])
        assert {each["subject"] for each in checks if each["status"] != "ok"} == {"workers", "trainer"}


def test_a_check_that_hangs_is_reported_and_is_not_started_twice(monkeypatch):
    async def run():
        async def check_kafka_side(*_):
            started.append(True)
            await thawed.wait()
            return [Finding("ok", "kafka", "back")]

        async def kafka_status():
            await asyncio.sleep(0.01)
            return [each.status for each in await checks.findings() if each.subject == "kafka"]

        monkeypatch.setattr(checkup, "check_kafka_side", check_kafka_side)
        for name in ("FRESH_SECONDS", "_PATIENCE_SECONDS", "_FIRST_WAIT_SECONDS"):
            monkeypatch.setattr(checkup, name, 0)
        checks, started, thawed = checkup.Checkup(embedded_backend(), None), [], asyncio.Event()
        while await kafka_status() != ["FAIL"]:
            pass
        assert (await kafka_status(), len(started)) == (["FAIL"], 1)
        thawed.set()
        assert await kafka_status() == ["ok"]

    asyncio.run(asyncio.wait_for(run(), 30))
