import json
import subprocess
import sys
import time
from collections import Counter

import pytest

FRONT = {"n": 6, "limits": [{"by": "section", "max": 2}, {"where": {"attributes.premium": True}, "min": 1, "max": 2}]}


@pytest.fixture
def paper(embedded):
    api = embedded()
    api.publish(*(story | {"attributes": {"premium": number % 5 == 0}} for number, story in enumerate(api.stories(8))))
    api.put("/v1/placements/front", json=FRONT).raise_for_status()
    return api


def test_a_placement_shapes_lists_and_a_request_narrows_it(paper):
    answer = paper.get("/v1/users/ann/recommendations", params={"placement": "front", "details": True}).json()
    articles = [item["article"] for item in answer["items"]]
    assert (answer["placement"], set(Counter(each["section"] for each in articles).values())) == ("front", {2})
    assert sum(each["attributes"]["premium"] for each in articles) in (1, 2)
    assert {name[:3] for name in paper.list_of("ann", placement="front", where='{"section": "sea"}')} == {"sea"}
    assert len(paper.list_of("ann", placement="front", n=3)) == 3

    state = paper.get("/v1/placements/front").json()
    assert (state["matches"], paper.get("/v1/placements").json()) == (24, {"placements": [state]})
    paper.put("/v1/placements/front", json=state | {"n": 2}).raise_for_status()
    assert len(paper.list_of("ann", placement="front")) == 2
    assert paper.delete("/v1/placements/front").status_code == 204
    assert paper.get("/v1/recommendations", params={"placement": "front"}).status_code == 404


@pytest.mark.parametrize(
    ("name", "body", "field"),
    [
        ("a.b", {}, "name"),
        ("x", {"where": {"premium": True}}, "where"),
        ("x", {"limits": [{"by": "author", "max": 1}]}, "limits[0].by"),
        ("x", {"limits": [{"by": "section", "min": 1}]}, "limits[0]"),
        ("x", {"limits": [{"where": {"tags": "a"}, "min": 3, "max": 1}]}, "limits[0]"),
        ("x", {"n": 2, "limits": [{"where": {"tags": "a"}, "min": 3}]}, "limits"),
        ("x", {"length": 3}, "length"),
    ],
)
def test_a_bad_placement_is_refused_with_its_field(site, name, body, field):
    answer = site.put(f"/v1/placements/{name}", json=body)
    assert (answer.status_code, answer.json()["field"]) == (400, field)


def test_fields_that_do_nothing_are_named(paper):
    sent = {
        "article_id": "sea0",
        "image": "a.jpg",
        "attributes": {"author": {"name": "x"}, "words": 9, "premium": None},
    }
    assert set(paper.post("/v1/articles", content=json.dumps(sent)).json()["ignored"]) == {"image", "attributes.author"}
    paper.until(lambda: paper.article("sea0").json()["article"]["attributes"] == {"words": 9})
    assert {each["name"] for each in paper.get("/v1/ignored-fields").json()["fields"]} == {"image", "attributes.author"}
    where = {"attributes.premum": True}
    answers = [
        *paper.post("/v1/recommendations", json={"where": where}).json()["warnings"],
        paper.put("/v1/placements/paid", json={"where": where}).json()["warning"],
        paper.post("/v1/rules", json={"action": "block", "until": 4e9, "where": where}).json()["warning"],
    ]
    unknown = "no article has the field “attributes.premum”"
    assert answers == [unknown, *[f"{unknown}; did you mean “attributes.premium”?"] * 2]
    assert paper.put("/v1/users/ann/preferences", json={"mute": [where]}).json()["warnings"] == [unknown]
    misspelt = paper.put("/v1/placements/x", json={"limits": [{"where": {"section": "sae"}, "min": 1}]}).json()
    assert misspelt["warning"].startswith("a minimum of 1 cannot be met, as no article has the section “sae”")


def test_a_page_has_each_article_once_and_its_read_next_keeps_to_the_subject(paper):
    paper.put("/v1/placements/next", json={"n": 3, "related": 0.8})
    paper.put("/v1/placements/front", json=FRONT | {"related": 0})
    paper.read_as("ann", "ball0", "ball1", "ball2", "sea1")
    asked = {"user_id": "ann", "article_id": "sea0", "placements": ["next", "front"], "explain": True}
    lists = paper.post("/v1/page", json=asked).json()["lists"]
    following, front = ([item["article_id"] for item in each["items"]] for each in lists)
    assert ({name[:3] for name in following}, len({*following, *front} - {"sea0", "sea1"})) == ({"sea"}, 9)
    assert len({each["request_id"] for each in lists}) == 2
    assert lists[0]["items"][0]["reasons"][0]["article_id"] == "sea0"


def test_a_rule_waits_for_its_start_and_keeps_to_its_placement(paper):
    pin = {"action": "pin", "article_id": "cash0", "placement": "front", "position": 4, "until": 4e9}
    paper.put("/v1/rules/later", json=pin | {"article_id": "sea0", "starts_at": "2090-01-01T00:00:00Z"})
    paper.put("/v1/rules/soon", json=pin | {"starts_at": (start := time.time() + 0.3)}).raise_for_status()
    paper.until(lambda: time.time() > start)
    assert paper.list_of("ann", placement="front")[3] == "cash0"
    assert paper.get("/v1/recommendations").json()["items"][0]["score"] < 100
    assert len(paper.get("/v1/rules").json()["rules"]) == 2


def test_a_login_and_a_choice_are_in_force_when_they_answer(paper):
    paper.read_as("cookie", "sea0")
    chosen = {"follow": [{"section": "cash"}], "mute": [{"section": "ball"}]}
    assert paper.put("/v1/users/cookie/preferences", json=chosen).json() == chosen
    merges = [paper.post(f"/v1/users/{name}/merge", json={"from": "cookie"}).json() for name in ("ann", "bob")]
    assert merges == [{"merged": True}, {"merged": False}]
    assert paper.get("/v1/users/ann/preferences").json() == chosen
    items = paper.get("/v1/users/ann/recommendations", params={"n": 30, "explain": True}).json()["items"]
    assert Counter(item["article_id"][:3] for item in items) == {"cas": 8, "sea": 7}
    assert {item["reasons"][0]["text"] for item in items if "cash" in item["article_id"]} == {"You follow cash"}
    assert [each["article_id"] for each in paper.get("/v1/users/ann/export").json()["interactions"]] == ["sea0"]
    assert paper.put("/v1/users/ann/preferences", json={"mute": [{"author": "x"}]}).json()["field"] == "mute[0]"


def test_an_audience_is_those_who_read_the_subject_and_not_the_story(paper):
    paper.read_as("sailor", "sea1", "sea2")
    paper.read_as("fan", "ball1", "ball2", "ball3")
    paper.read_as("early", "sea0", "sea1")
    paper.read_as("weary", "sea1", "sea2")
    paper.read_as("cookie", "sea3")
    paper.put("/v1/users/idle/preferences", json={"follow": [{"section": "cash"}]})
    paper.put("/v1/users/weary/preferences", json={"mute": [{"tags": "even"}]})
    paper.post("/v1/users/sailor/merge", json={"from": "cookie"})
    assert [item["user_id"] for item in paper.get("/v1/articles/sea0/audience").json()["items"]] == ["sailor", "fan"]
    assert len(paper.get("/v1/articles/sea0/audience", params={"n": 1}).json()["items"]) == 1
    paper.post("/v1/articles", json={"article_id": "sea0", "withdrawn": True})
    paper.until(lambda: paper.get("/v1/articles/sea0/audience").status_code == 409)


def test_batch_writes_a_list_for_each_reader_of_a_spreadsheet(site, tmp_path):
    def batch(*options):
        return subprocess.run(
            [sys.executable, "-m", "tidings", "batch", *options], env=site.env, capture_output=True, text=True
        )

    site.put("/v1/placements/letter", json={"n": 4, "where": {"section": "sea"}})
    site.read_as("subscriber", *(f"sea{number}" for number in range(26)))
    (path := tmp_path / "readers.csv").write_bytes(
        b"\xef\xbb\xbfName;User ID\r\nA;subscriber\r\n\r\nB;new\r\nA;subscriber"
    )
    lists = [
        json.loads(line) for line in batch("--placement", "letter", "--readers", path, "--details").stdout.splitlines()
    ]
    assert [each["user_id"] for each in lists] == ["subscriber", "new"]
    assert not {item["article"]["article_id"] for item in lists[0]["items"]} & {f"sea{number}" for number in range(26)}
    assert "subscriber" in [json.loads(line)["user_id"] for line in batch().stdout.splitlines()]
    site.delete("/v1/placements/letter")
    assert "there is no placement letter" in batch("--placement", "letter").stderr
