import json
import time

import pytest

from streams.http.api import rules
from tidings.brokers.kafka.follower import Follower
from tidings.brokers.settings import Topic
from tidings.state.settings import change_settings


def add(api, action, seconds=60, **target):
    response = api.post("/v1/rules", json={"action": action, "until": time.time() + seconds} | target)
    assert response.status_code == 201
    return f"/v1/rules/{response.json()['rule_id']}"


def test_a_pin_leads_http_and_the_stream_until_it_is_deleted(site):
    site.read_as("pinned-at", "sea12", "sea13")
    follower = Follower(site.kafka, Topic.RECOMMENDATIONS, backlog=0)
    rule = add(site, "pin", article_id="cash29")
    assert site.list_of("pinned-at")[0] == "cash29"

    def pushed():
        lists = [json.loads(record.value) for record in follower.poll() if record.key == b"pinned-at"]
        return any(each["items"][0]["article_id"] == "cash29" for each in lists)

    site.until(pushed)
    follower.close()
    assert [site.delete(rule).status_code for _ in range(2)] == [204, 404]
    assert site.list_of("pinned-at")[0] != "cash29"


def test_boost_block_and_the_end_time(embedded):
    api = embedded()
    api.publish(*api.stories(4))
    add(api, "boost", section="ball", factor=1000)
    assert api.list_of("u")[0].startswith("ball")
    add(api, "block", seconds=2, section="ball")
    for path in ("/v1/recommendations", "/v1/trending", "/v1/articles/sea0/similar"):
        assert api.ids(path, section="ball") == []
    api.until(lambda: len(api.list_of("u", section="ball")) == 4)
    assert [rule["action"] for rule in api.get("/v1/rules").json()["rules"]] == ["boost"]


def test_only_rules_in_force_count_towards_the_limit(embedded, monkeypatch):
    monkeypatch.setattr(rules, "MAX_RULES", 1)
    api, rule = embedded(), {"action": "block", "tag": "t", "until": "2099-01-01T00:00:00Z"}
    add(api, "block", seconds=0.5, tag="brief")
    api.until(lambda: not api.get("/v1/rules").json()["rules"])
    assert [api.put(f"/v1/rules/{name}", json=rule).status_code for name in ("a", "b", "a")] == [200, 409, 200]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"until": 1.7e9}, "until"),
        ({"until": "tomorrow"}, "until"),
        ({"action": "hide"}, "action"),
        ({"action": "pin"}, "article_id"),
        ({"section": "two targets"}, "article_id"),
        ({"factor": 0}, "factor"),
        ({"tags": ["t"]}, "tags"),
    ],
)
def test_a_bad_rule_is_named(site, change, field):
    response = site.post("/v1/rules", json={"action": "boost", "tag": "t", "until": 4e12} | change)
    assert (response.status_code, response.json()["field"]) == (400, field)


def test_the_list_of_changes_says_all_that_a_rule_does(embedded):
    api = embedded()
    api.call(change_settings(api.stage.control, {"site_time_zone": "Europe/Oslo"}))
    api.publish({"article_id": "a", "title": "x" * 400})
    until = {"until": "2099-07-01T16:00:00Z"}
    api.put("/v1/rules/r", json={"action": "pin", "article_id": "a", "position": 2, "placement": "front"} | until)
    api.put("/v1/rules/r", json={"action": "boost", "section": "sea", "factor": 0.5, "starts_at": 4070908800} | until)
    api.delete("/v1/rules/r")
    assert [each["text"] for each in api.get("/v1/changes").json()["changes"]] == [
        "Ended the boost of “sea” by a factor of 0.5",
        "Set a boost of “sea” by a factor of 0.5 from 2099-01-01 01:00 CET until 2099-07-01 18:00 CEST",
        f"Set a pin of “{'x' * 119}…” at position 2 in front until 2099-07-01 18:00 CEST",
    ]
