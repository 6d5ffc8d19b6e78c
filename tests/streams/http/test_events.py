import json
import socket
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streams.http.serving.inputs import MAX_BATCH, MAX_BODY_BYTES
from tidings.brokers.kafka.follower import Follower
from tidings.brokers.settings import Topic

ONE, TWO = '{"user_id": "spelling", "article_id": 1}', '{"user_id": "spelling",\n "article_id": "é", "at": 1.7e9}'


def records_of(site, topic):
    follower = Follower(site.kafka, topic, backlog=None)
    try:
        return list(follower.catch_up())
    finally:
        follower.close()


def test_events_are_in_kafka_as_sent_by_the_time_of_the_answer(site):
    event = {"user_id": 4711, "article_id": "x", "kind": "like", "at": int(time.time() * 1000), "campaign": "ours"}
    assert site.post("/v1/interactions", json=event).status_code == 202
    assert [json.loads(each.value) for each in records_of(site, Topic.INTERACTIONS) if each.key == b"4711"] == [event]


def test_kinds_have_the_words_of_files_and_reach_the_topic_in_its_own(site):
    words = {"view": "click", "Page View": "click", "page_view": "click", "READ": "click", "Like": "like"}
    events = [{"user_id": "wordy", "article_id": "x", "kind": word, "own": [1.5]} for word in words]
    assert site.post("/v1/interactions", json=events).json()["accepted"] == len(words)
    sent = [json.loads(each.value) for each in records_of(site, Topic.INTERACTIONS) if each.key == b"wordy"]
    assert sent == [event | {"kind": words[event["kind"]]} for event in events]


@pytest.mark.parametrize(
    "body", [f"[{ONE},{TWO}]", f"{ONE}\n{TWO}\n", f"{ONE}\r\n\r\n{TWO}", f"{ONE}{TWO}", f"\ufeff \n[{ONE},{TWO}]\n"]
)
def test_bodies_as_curl_and_editors_make_them(site, body):
    form = {"content-type": "application/x-www-form-urlencoded"}
    assert site.post("/v1/interactions", content=body.encode(), headers=form).json() == {"accepted": 2}


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("interactions", {"user_id": "u"}, "article_id"),
        ("interactions", {"user_id": "", "article_id": "a"}, "user_id"),
        ("interactions", [json.loads(ONE), {"user_id": "u", "article_id": "a", "kind": "glance"}], "[1].kind"),
        ("interactions", {"user_id": "u", "article_id": "a", "at": "2026-03-02 08:00"}, "at"),
        ("interactions", {"user_id": "u", "article_id": "a", "at": 7}, "at"),
        ("interactions", [7], "[0]"),
        ("articles", {"article_id": "a"}, "title"),
        ("articles", [{"article_id": "a", "title": "A"}, {"article_id": "untitled", "section": "s"}], "[1].title"),
        ("articles", {"article_id": "a", "title": "A", "tags": ["fine", 3]}, "tags[1]"),
        ("articles", [{"article_id": "a", "title": "A", "body": "x" * 600_000}], "[0]"),
    ],
)
def test_a_bad_event_is_named(site, path, body, field):
    response = site.post(f"/v1/{path}", json=body)
    assert (response.status_code, response.json()["field"]) == (400, field)


def test_one_bad_event_keeps_the_whole_request_out(site):
    assert site.post("/v1/interactions", json=[{"user_id": "whole", "article_id": "a"}, {}]).status_code == 400
    assert b"whole" not in [record.key for record in records_of(site, Topic.INTERACTIONS)]


@pytest.mark.parametrize("body", [b"", b"user_id=u", b"{'user_id': 1}", b"[" * 100_000, b'{"user_id": "\xff"}', b"[{}"])
@pytest.mark.parametrize("path", ["/v1/interactions", "/v1/rank"])
def test_what_is_not_json_is_a_400(site, path, body):
    assert site.post(path, content=body).status_code == 400


def test_limits(site):
    assert site.post("/v1/interactions", content="{}" * (MAX_BATCH + 1)).status_code == 413
    assert site.post("/v1/articles", content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413
    assert site.post("/v1/articles", content=iter([b" " * MAX_BODY_BYTES, b"{}"])).status_code == 413
    assert site.post("/v1/articles", content=b"x", headers={"content-encoding": "gzip"}).status_code == 415


def test_an_offer_of_http2_is_passed_over(site):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": ""}
    for body in (ONE, ONE.ljust(300_000), ONE):
        assert site.post("/v1/interactions", content=body, headers=offer).json() == {"accepted": 1}


def test_requests_as_they_come_over_the_wire(site):
    def answer(*parts):
        with socket.create_connection(("127.0.0.1", site.base_url.port), timeout=10) as connection:
            for part in parts:
                connection.sendall(part)
                time.sleep(0.1)
            return connection.recv(4096)

    start, body = b"POST /v1/interactions HTTP/1.1\r\nHost: localhost\r\n", ONE.encode().ljust(100_000)
    assert answer(start, b"Content-Length: 100000\r\n\r\n" + body).startswith(b"HTTP/1.1 202")
    assert answer(start + b"Content-Length: 9\r\nExpect: 100-continue\r\n\r\n").startswith(b"HTTP/1.1 100")
    assert b"percent-encode" in answer("GET /v1/trending?tag=Økonomi HTTP/1.1\r\n\r\n".encode())
    assert b"headers are over 65,536 bytes" in answer(start, b"X: " + b"x" * 65_600)


def test_an_update_may_follow_its_article_at_once(site):
    site.post("/v1/articles", json={"article_id": "draft", "title": "Draft", "url": "https://news.example/1"})
    assert site.post("/v1/articles", json={"article_id": "draft", "section": "edited"}).status_code == 202
    site.until(lambda: site.list_of("nobody", section="edited") == ["draft"])
    assert site.article("draft").json()["article"]["url"] == "https://news.example/1"
    site.post("/v1/articles", json=[{"article_id": name, "withdrawn": True} for name in ("draft", "never-seen")])
    site.until(lambda: not site.article("draft").json()["recommendable"])


def test_erasure(site):
    site.read_as("leaver/1", "sea20", "sea21")
    assert site.delete("/v1/users/leaver%2F1").status_code == 204
    assert site.interests("leaver/1")["reads"] == 0
    site.until(lambda: [r.value for r in records_of(site, Topic.RECOMMENDATIONS) if r.key == b"leaver/1"][-1] is None)


def test_the_server_and_its_schema_accept_just_what_a_worker_does(embedded):
    api = embedded()
    ids = st.sampled_from(["a", 7, "", None, 1.5, True])
    optional = {"kind": st.sampled_from(["like", "Page View", "glance", None]), "request_id": ids}
    optional["at"] = st.sampled_from([None, 1.7e9, 1.7e12, "2024-01-01T00:00:00Z", 5, [1]])
    schema = api.validator({"$ref": "#/components/schemas/InteractionEvent"})
    refused = []

    @given(st.fixed_dictionaries({"user_id": st.sampled_from(["u", 1]), "article_id": ids}, optional=optional))
    def check(event):
        is_accepted = api.post("/v1/interactions", json=event).is_success
        assert is_accepted == schema.is_valid(event)
        if not is_accepted:
            refused.append(json.dumps(event).encode())

    check()
    api.call(api.stage.control.broker.send(Topic.INTERACTIONS, [None] * len(refused), refused))
    api.call(api.stage.settle())
    assert api.get("/v1/dead-letters").json()["total"] == len(refused) > 0
