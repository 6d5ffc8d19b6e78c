import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st


def subjects(ids):
    return [each.rstrip("0123456789") for each in ids]


def test_a_list_follows_the_readers_interests_and_omits_their_reads(site):
    site.read_as("sailor", "sea1", "sea2", "sea3")
    answer = site.get("/v1/users/sailor/recommendations?n=5&explain&details=true").json()
    ids = [item["article_id"] for item in answer["items"]]
    assert (answer["user_id"], len(ids), subjects(ids)[:3]) == ("sailor", 5, ["sea"] * 3)
    assert not {"sea1", "sea2", "sea3"} & set(site.list_of("sailor", n=1000))
    assert answer["request_id"].startswith(answer["model"])
    assert all(item["reasons"] and item["article"]["article_id"] == item["article_id"] for item in answer["items"])
    known = site.interests("sailor")
    assert [each["membership"] for each in known["interests"]] == [pytest.approx(1.386, abs=1e-3)]
    assert {article["article_id"] for article in known["recent"]} == {"sea1", "sea2", "sea3"}


def test_an_anonymous_visit_is_personal_and_leaves_nothing_behind(site):
    reads = ["cash21", "cash22", "cash23"]
    by_query = site.ids("/v1/recommendations", read=reads, n=3)
    by_body = [
        item["article_id"] for item in site.post("/v1/recommendations", json={"read": reads, "n": 3}).json()["items"]
    ]
    assert subjects(by_query) == subjects(by_body) == ["cash"] * 3
    assert not set(reads) & set(by_query + by_body)
    assert site.article("cash21").json()["reads"] == 0


def test_a_request_can_give_its_context_as_an_event_does(site):
    for region, name in ((7, "ball28"), (8, "ball29")):
        events = [{"user_id": f"{region}-{n}", "article_id": name, "context": {"region": region}} for n in range(30)]
        site.post("/v1/interactions", json=events)
    site.read_as("last", "ball1")
    for region, name in ((7, "ball28"), (8, "ball29")):
        ranked = site.post(
            "/v1/rank", json={"candidates": ["ball28", "ball29"], "context": {"region": region, "device": None}}
        ).json()
        listed = site.ids("/v1/recommendations", n=1, context=f'{{"region": "{region}"}}')
        assert [ranked["items"][0]["article_id"]] == listed == [name]
    assert site.get("/v1/recommendations?context=north").json()["field"] == "context"


def test_requests_that_share_a_batch_each_get_their_own_answer(site):
    for subject in ("sea", "ball", "cash"):
        site.read_as(f"{subject}-fan", f"{subject}4", f"{subject}5", f"{subject}6")
    asked = [(subject, n) for subject in ("sea", "ball", "cash") for n in (2, 3)] * 15
    with ThreadPoolExecutor(16) as pool:
        answers = list(
            pool.map(lambda each: site.get(f"/v1/users/{each[0]}-fan/recommendations?n={each[1]}").json(), asked)
        )
    for (subject, n), answer in zip(asked, answers, strict=True):
        ids = [item["article_id"] for item in answer["items"]]
        assert (answer["user_id"], len(ids), subjects(ids)[0]) == (f"{subject}-fan", n, subject)
    assert len({answer["request_id"] for answer in answers}) == len(asked)


@given(
    path=st.sampled_from(["/v1/users/nobody/recommendations", "/v1/trending"]),
    sections=st.sets(st.sampled_from(["sea", "ball", "cash"]), min_size=1),
    without=st.sets(st.sampled_from(["sea", "ball"])),
    tag=st.sampled_from([{}, {"tag": "odd"}, {"exclude_tag": "even"}]),
    numbers=st.sets(st.integers(0, 29)),
    n=st.integers(1, 60),
)
def test_filters_hold_and_a_narrow_one_still_fills_the_list(site, path, sections, without, tag, numbers, n):
    excluded = [f"sea{number}" for number in numbers]
    matching = {
        f"{name}{number}" for name in sections - without for number in range(1 if tag else 0, 30, 2 if tag else 1)
    }
    matching -= set(excluded)
    ids = site.ids(path, n=n, section=list(sections), exclude_section=list(without), exclude_id=excluded, **tag)
    assert set(ids) <= matching
    assert len(set(ids)) == len(ids) == min(n, len(matching))


def test_max_age(site):
    day_old = {"article_id": "aged-1", "title": "Yesterday", "published_at": time.time() - 86_400}
    site.publish(day_old | {"section": "aged"}, {"article_id": "aged-0", "title": "Just in", "section": "aged"})
    assert site.list_of("nobody", section="aged", max_age=3600) == ["aged-0"]
    assert len(site.list_of("nobody", section="aged", max_age=90_000)) == 2


@pytest.mark.parametrize("path", ["/v1/users/pager/recommendations", "/v1/trending", "/v1/articles/sea0/similar"])
def test_pages_never_repeat_while_the_ranking_moves(site, path):
    seen, cursor = [], ""
    while cursor is not None:
        page = site.get(path, params={"section": "ball", "n": 8, "cursor": cursor}).json()
        seen, cursor = seen + [item["article_id"] for item in page["items"]], page["next"]
        unseen = next((name for number in range(30) if (name := f"ball{number}") not in seen), "ball0")
        site.read_as(f"{path}{len(seen)}", unseen)
    assert sorted(seen) == sorted(f"ball{number}" for number in range(30))


def test_rank_orders_everything_but_what_is_withdrawn_or_blocked(site):
    site.read_as("ranker", "cash7", "cash8", "cash9")
    old = {"article_id": 77, "title": "Expired", "published_at": time.time() - 99, "expires_at": time.time() - 9}
    site.publish(old, {"article_id": "pulled", "title": "Pulled", "withdrawn": True})
    site.publish({"article_id": "secret", "title": "Secret", "tags": ["legal"]})
    for name, target in (("by-tag", {"tag": "legal"}), ("by-id", {"article_id": "unseen-blocked"})):
        site.put(f"/v1/rules/{name}", json={"action": "block", "until": time.time() + 60} | target).raise_for_status()
    candidates = ["unseen", "sea9", 77, "pulled", "secret", "unseen-blocked", "cash7", "cash10", "sea9"]
    items = site.post("/v1/rank", json={"user_id": "ranker", "candidates": candidates, "details": True}).json()["items"]
    site.delete("/v1/rules/by-tag"), site.delete("/v1/rules/by-id")
    ids = [item["article_id"] for item in items]
    assert (set(ids[:2]), set(ids[2:4]), ids[4:]) == ({"cash7", "cash10"}, {"sea9", "77"}, ["unseen"])
    assert "article" not in items[-1]
    assert site.post("/v1/rank", json={"candidates": []}).json()["items"] == []


def test_similar_stays_on_the_subject_and_passes_over_a_retelling(site):
    title = site.article("sea11").json()["article"]["title"]
    site.publish({"article_id": "retold", "title": f"{title}!"})
    ids = site.ids("/v1/articles/sea11/similar", n=5)
    assert subjects(ids) == ["sea"] * 5
    assert "sea11" not in ids
    assert site.get("/v1/articles/never/similar").json()["field"] == "article_id"


def test_trending_is_by_reads_and_then_by_age(site):
    now, titles = time.time(), ["Quiet older", "Something new", "Read once", "Popular piece"]
    ages = [500, 10, 2000, 3000]
    site.publish(
        *(
            {"article_id": t, "title": t, "section": "hot", "published_at": now - age}
            for t, age in zip(titles, ages, strict=True)
        )
    )
    site.read_as("hot-1", "Popular piece", "Read once")
    site.read_as("hot-2", "Popular piece")
    items = site.get("/v1/trending?section=hot").json()["items"]
    assert [item["article_id"] for item in items] == titles[::-1]
    assert [round(item["score"], 1) for item in items] == [2, 1, 0, 0]


@pytest.mark.parametrize(
    "name", ["a/b/", "/", "a.b..", "two words+", "100%25", "?#&", "Ærø 新闻 مرحبا 🙂", "x" * 512, "007"]
)
def test_any_id_works_in_a_path(site, name):
    site.publish({"article_id": name, "title": "An odd id"})
    site.read_as(name, name)
    assert site.article(name).json()["article"]["article_id"] == site.interests(name)["user_id"] == name
    assert name not in site.list_of(name, n=1000)
    assert name not in site.list_of("nobody", n=1000, exclude_id=name)


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("n=0", "n"),
        ("n=1001", "n"),
        ("n=ten", "n"),
        ("n=1&n=2", "n"),
        ("max_age=nan", "max_age"),
        ("explain=maybe", "explain"),
        ("sections=sea", "sections"),
        ("cursor=abc", "cursor"),
        ("cursor=%C3%A9", "cursor"),
        (f"tag={'x' * 257}", "tag[0]"),
    ],
)
def test_a_bad_parameter_is_named(site, query, field):
    response = site.get(f"/v1/users/u/recommendations?{query}")
    assert (response.status_code, response.json()["field"]) == (400, field)


def test_other_mistakes_are_problem_documents_too(site):
    for response, status in [
        (site.get("/v1/users/a/b/recommendations"), 404),
        (site.get("/v1/interactions"), 405),
        (site.get("/v1/users/%FF/recommendations"), 400),
        (site.get(f"/v1/users/{'x' * 513}/interests"), 400),
        (site.get("/v1/trending?" + "tag=x&" * 3000), 414),
        (site.post("/v1/rank?user_id=u", json={"candidates": []}), 400),
        (site.post("/v1/rank", json={"candidates": ["a"] * 10_001}), 400),
        (site.get("/console/..%2Fsettings.py"), 404),
    ]:
        assert (response.status_code, response.json()["status"]) == (status, status)
        assert response.headers["content-type"] == "application/problem+json"
