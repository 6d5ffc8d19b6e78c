import asyncio
import csv
import io
import random
from datetime import date, timedelta

import pytest

from tidings.results.report import Day, StoredDay
from tidings.state.days import DAYS

PLAN = {
    "placement": "front",
    "variants": [{"name": "=own", "ranker": "external"}, {"name": "ours", "n": 2, "where": {"section": "sea"}}],
}


@pytest.fixture
def paper(embedded):
    api = embedded()
    api.publish(*api.stories(4))
    api.put("/v1/placements/front", json={"n": 5})
    api.put("/v1/experiments/test", json=PLAN).raise_for_status()
    return api


def front(api, user_id, **params):
    return api.get(f"/v1/users/{user_id}/recommendations", params={"placement": "front"} | params).json()


def test_an_experiment_from_its_start_to_the_adoption_of_its_winner(paper):
    rng, events, variants = random.Random(0), [], {}
    for user_id in [*(f"u{number}" for number in range(200)), "playground-1"]:
        shown = front(paper, user_id, n=4)
        variants[user_id], ids = shown["variant"], [item["article_id"] for item in shown["items"]]
        assert [name[:3] for name in ids] == ["sea"] * 2 * (shown["variant"] == "ours")
        for name in ids or ["cash0", "cash1"]:
            event = {"user_id": user_id, "article_id": name, "request_id": shown["request_id"]}
            is_clicked = rng.random() < (0.6 if ids else 0.1)
            events += [event | {"kind": kind} for kind in ["impression", *["click", "like", "click"] * is_clicked]]
    paper.post("/v1/interactions", json=events * 2)
    paper.call(paper.stage.settle())
    clicks = len(
        {
            (each["user_id"], each["article_id"])
            for each in events
            if each["kind"] == "click" and each["user_id"][0] == "u"
        }
    )

    state = paper.put("/v1/experiments/test", json=PLAN).json()
    assert [sum(each[name] for each in state["variants"]) for name in ("readers", "impressions", "clicks")] == [
        200,
        400,
        clicks,
    ]
    assert state["verdict"]["sentence"].startswith("“ours” wins: its readers click")
    assert all(front(paper, user_id)["variant"] == variants[user_id] for user_id in list(variants)[:10])
    assert "variant" not in paper.get("/v1/recommendations", params={"placement": "front"}).json()

    (day,) = paper.get("/v1/report", params={"placement": "front"}).json()["days"]
    assert (day["lists"], day["readers"], day["clicks"], [each["impressions"] for each in day["positions"]]) == (
        200,
        200,
        clicks,
        [200, 200],
    )
    assert day["stories"][0]["title"]
    lines = list(csv.DictReader(io.StringIO(paper.get("/v1/report.csv").content.decode("utf-8-sig"))))
    assert [line["variant"] for line in lines] == ["'=own", "ours"]
    assert 'tidings_results_clicks_total{experiment="test"' in paper.get("/metrics").text

    assert "now mixes figures" in paper.put("/v1/placements/front", json={"n": 4}).json()["warning"]
    assert paper.put("/v1/placements/front", json={"limits": [{"where": {"tags": "odd"}, "min": 3}]}).status_code == 409
    assert paper.delete("/v1/placements/front").status_code == 409
    assert paper.post("/v1/experiments/test/stop", json={"adopt": "=own"}).status_code == 400
    for _ in range(2):
        stopped = paper.post("/v1/experiments/test/stop", json={"adopt": "ours"}).json()
        assert (stopped["adopted"], stopped["variants"]) == ("ours", state["variants"])
    shown = front(paper, "new")
    assert (len(shown["items"]), "variant" in shown) == (2, False)
    assert [each["text"].split()[0] for each in paper.get("/v1/changes").json()["changes"]] == [
        "Stopped",
        "Set",
        "Started",
        "Set",
    ]


def test_a_merged_reader_has_one_variant_and_counts_once(paper):
    shown = {each["variant"]: each for each in (front(paper, f"u{number}") for number in range(40))}
    cookie, account = shown["=own"], shown["ours"]
    paper.post(
        "/v1/interactions",
        json=[
            {name: each[name] for name in ("user_id", "request_id")} | {"article_id": "sea0", "kind": "impression"}
            for each in shown.values()
        ],
    )
    paper.call(paper.stage.settle())
    paper.post(f"/v1/users/{account['user_id']}/merge", json={"from": cookie["user_id"]})
    paper.call(paper.stage.settle())
    assert front(paper, cookie["user_id"])["variant"] == "ours"
    (held,) = paper.get(f"/v1/users/{cookie['user_id']}/export").json()["experiments"]
    assert held == {"experiment": "test", "variant": "ours", "impressions": 2, "clicks": 0}
    assert [
        (each["readers"], each["impressions"]) for each in paper.get("/v1/experiments/test").json()["variants"]
    ] == [(0, 0), (1, 2)]


@pytest.mark.parametrize(
    ("name", "plan", "status"),
    [
        ("other", PLAN, 409),
        ("test", PLAN | {"variants": PLAN["variants"][::-1]}, 409),
        ("other", PLAN | {"placement": "missing"}, 404),
        ("other", PLAN | {"variants": PLAN["variants"][:1] * 2}, 400),
        ("other", PLAN | {"variants": [{"name": "a"}, {"name": "b", "where": {"premium": True}}]}, 400),
    ],
)
def test_a_plan_that_cannot_run_is_refused(paper, name, plan, status):
    assert paper.put(f"/v1/experiments/{name}", json=plan).status_code == status


def test_a_playground_headline_reaches_only_the_playground(paper):
    paper.publish({"article_id": "test", "title": "Testing, testing", "attributes": {"tidings:playground": True}})
    assert "test" in paper.list_of("playground-1", n=20)
    assert "test" not in paper.list_of("ann", n=20) + paper.ids("/v1/trending", n=20) + paper.ids(
        "/v1/articles/sea0/similar", n=20
    )


@pytest.mark.parametrize("path", ["/v1/report", "/v1/report.csv"])
def test_other_requests_get_a_turn_after_each_day_of_a_report(paper, monkeypatch, path):
    def of(stored, placement):
        steps.append(stored.whole.day)
        asyncio.get_running_loop().call_soon(steps.append, "turn")
        return stored.whole

    days, steps = [str(date.today() - timedelta(back)) for back in (9, 8, 7)], []
    paper.call(paper.stage.control.write(DAYS.records({day: StoredDay(Day(day=day), {}) for day in days})))
    monkeypatch.setattr(StoredDay, "of", of)
    paper.get(path).raise_for_status()
    assert steps[:5] == [days[0], "turn", days[1], "turn", days[2]]
