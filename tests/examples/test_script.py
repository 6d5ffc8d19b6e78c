import gzip
import hmac
import json
import re
import time

import pytest
from playwright.sync_api import expect

from streams.services import free_port
from tidings.brokers.settings import Topic

SECRET, ORIGIN = "a secret of some length", "http://localhost:1"
KEYS = {"public_key": "open", "origins": ORIGIN, "signing_secret": SECRET, "admin_key": "admin"}
MARKUP = '<img src=x onerror="window.ran=1">'


def token_of(user_id, seconds=60):
    claim = f"{user_id}:{int(time.time() + seconds)}"
    return f"{claim}:{hmac.digest(SECRET.encode(), claim.encode(), 'sha256').hex()}"


def visitor(page):
    return next((each["value"].partition(":")[0] for each in page.context.cookies() if each["name"] == "tidings"), None)


def waited(page, look):
    """The browser's own events are handled only while Playwright waits."""
    for _ in range(600):
        if found := look():
            return found
        page.wait_for_timeout(50)
    raise AssertionError("it never happened")


def test_a_site_with_only_a_feed_and_a_script_tag(
    cli_env, running, serving, example, run_tidings, page, kafka_settings, written
):
    def events():
        return [json.loads(record.value) for record in written(kafka_settings, Topic.INTERACTIONS)]

    site = f"http://127.0.0.1:{(port := free_port())}"
    env = cli_env | {f"TIDINGS_{name.upper()}": value for name, value in (KEYS | {"origins": site}).items()}
    with (
        running(env, "worker"),
        serving(env) as api,
        example("static", "--port", port, "--tidings", api.url, "--key", "open") as paper,
    ):
        paper.stdout.readline()
        api.headers["x-api-key"] = "admin"
        assert run_tidings("poll", f"{site}/feed.xml", "--once").returncode == 0
        api.until(lambda: len(api.ids("/v1/trending", n=50)) >= 20)
        sent = []
        page.on("request", lambda request: request.url.startswith(api.url) and sent.append(request))
        page.set_viewport_size({"width": 390, "height": 420})

        # Before consent: a list, and nothing that identifies.
        page.goto(f"{site}/?email=someone")
        expect(page.locator("#box[data-tidings-state=drawn] article")).to_have_count(8)
        page.wait_for_timeout(2200)
        assert [each.post_data_json for each in sent if each.post_data] == [{"boxes": [{"n": 8}], "url": f"{site}/"}]
        assert page.context.cookies() == []

        # After it: impressions of what is on screen, and no more.
        page.get_by_role("button", name="Remember what I read").click()
        seen = waited(page, events)
        links = page.locator("#box a")
        ids = [link.get_attribute("href").rpartition("/")[2] for link in links.all()]
        assert 0 < len(seen) < 6
        assert [(each["kind"], each["article_id"], each["position"]) for each in seen] == [
            ("impression", name, place) for place, name in enumerate(ids[: len(seen)], 1)
        ]
        assert {each["user_id"] for each in seen} == {visitor(page)}

        # A click names its list. The story's page is found by its URL, and reports its reading time.
        links.first.click()
        expect(page.locator("#box[data-tidings-state=drawn] article")).to_have_count(3)
        assert f"/stories/{ids[0]}" not in page.locator("#box").inner_html()
        page.wait_for_timeout(300)
        page.goto(site)
        waited(page, lambda: any(each["article_id"] == ids[0] and each.get("dwell_seconds") for each in events()))
        total = api.until(lambda: (total := api.get("/v1/report").json()["total"])["reading_seconds"] and total)
        assert total["clicks"] == 1

        page.get_by_role("button", name="Do not").click()
        assert page.context.cookies() == []


@pytest.fixture
def api(embedded):
    api = embedded(**KEYS)
    api.headers["x-api-key"] = "admin"
    attributes = {"image": "javascript:window.ran=1", "author": MARKUP, "cost": 900}
    api.publish(
        *(
            {"article_id": name, "title": f"{name} {MARKUP}", "url": f"{ORIGIN}/{name}", "attributes": attributes}
            for name in "ab"
        )
    )
    api.publish({"article_id": "c", "title": "A link that runs", "url": "javascript:window.ran=1"})
    return api


@pytest.fixture
def visit(api, page):
    def open_page(body, **options):
        data = " ".join(
            f'data-{name.replace("_", "-")}="{value}"' for name, value in ({"consent": "true"} | options).items()
        )
        script = f'<script src="{api.url}/tidings.js" data-key="open" {data}></script>'
        html = f"<!doctype html>{script}{body}"
        page.route(f"{ORIGIN}/**", lambda route: route.fulfill(content_type="text/html", body=html))
        page.goto(ORIGIN)
        expect(page.locator("[data-tidings]")).to_have_attribute("data-tidings-state", re.compile("."))

    page.context.grant_permissions(["local-network-access"])
    return open_page


def test_text_stays_text_and_only_web_addresses_are_links(visit, page):
    template = """<p><a data-field="url"><b data-field="title"></b></a><img data-field="attributes.image">
        <i data-field="attributes.author"></i><u data-field="attributes.cost"></u></p>"""
    for inside in ("", f"<template>{template}</template>"):
        visit(f"<div data-tidings>{inside}</div>")
        assert sorted(page.locator("a").all_inner_texts()) == [f"a {MARKUP}", f"b {MARKUP}"]
        assert (page.locator("img, u").count(), page.evaluate("window.ran")) == (0, None)
    assert page.locator("i").all_inner_texts() == [MARKUP] * 2


def test_the_sites_own_box_is_tracked_as_a_variant(api, visit, page):
    api.put("/v1/placements/front", json={})
    variants = [{"name": "own", "ranker": "external", "share": 1e6}, {"name": "ours", "share": 1e-6}]
    api.put("/v1/experiments/x", json={"placement": "front", "variants": variants})
    links = '<a href="/a?x=1">A</a> <a href="/archive" onclick="return false">Old</a> <a href="/b" hidden>B</a>'
    visit(f'<div data-tidings="front">{links}</div>', consent="false")
    expect(page.locator(".tidings-item")).to_have_count(2)
    page.evaluate("tidings.push(['consent']); tidings.push(['draw'])")
    page.get_by_text("Old").click()
    own = waited(page, lambda: (own := api.get("/v1/experiments/x").json()["variants"][0])["impressions"] > 1 and own)
    assert (own["readers"], own["clicks"]) == (1, 1)
    assert api.get("/v1/report").json()["days"][0]["rows"][-1]["impressions"] == 2


def test_a_list_waits_for_the_consent_tool_of_a_reader_who_has_consented_before(api, visit, page):
    visit("<div data-tidings></div>")
    api.read_as(visitor(page), "a")
    visit(
        "<div data-tidings></div><script>setTimeout(() => tidings.push(['consent']), 300)</script>",
        consent="false",
        timeout=30_000,
    )
    assert page.locator("a").all_inner_texts() == [f"b {MARKUP}"]


def test_a_logout_or_a_merge_gives_the_browser_a_new_id(api, visit, page):
    visit(box := "<div data-tidings></div>")
    ids = [visitor(page)]
    visit(box, user_token=token_of("ann"))
    assert visitor(page) == ids[0]
    visit(box)
    ids.append(visitor(page))
    page.evaluate("tidings.logout()")
    ids.append(visitor(page))
    api.read_as("bob", "a")
    api.post("/v1/users/bob/merge", json={"from": ids[-1]})
    visit(box)
    assert len({*ids, visitor(page)} - {None}) == 4
    assert page.locator("a").count() == 2


@pytest.mark.parametrize("fail", [lambda route: route.abort(), lambda route: None], ids=["down", "silent"])
def test_the_page_keeps_its_own_markup_when_tidings_fails(visit, page, fail):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.route("**/v1/browser/**", fail)
    visit('<div data-tidings><a href="/a">Latest</a></div>', timeout=100)
    assert (page.locator("[data-tidings-state=failed]").inner_text(), errors) == ("Latest", [])


def test_the_public_key_opens_nothing_else(embedded):
    api = embedded(**KEYS, public_rate=2)

    def ask(path="lists", key="open", origin=ORIGIN, client="203.0.113.1", **body):
        body = ({"boxes": [{}]} if path == "lists" else {"events": []}) | body
        return api.post(
            f"/v1/browser/{path}", params={"key": key}, json=body, headers={"origin": origin, "x-forwarded-for": client}
        )

    assert len(gzip.compress(api.get("/tidings.js").content)) < 6000
    assert ask(token=token_of("ann")).headers["access-control-allow-origin"] == ORIGIN
    foreign = ask(origin="https://other.example")
    assert (ask(key="admin").status_code, foreign.status_code) == (401, 403)
    assert "access-control-allow-origin" not in foreign.headers
    assert [bool(each["request_id"]) for each in ask(boxes=[{"placement": "gone"}, {}]).json()["lists"]] == [
        False,
        True,
    ]
    for token in ("ann", token_of("ann").replace("ann", "bob"), token_of("ann", -1), "visitor-x:9999999999:é"):
        assert [ask(path, token=token).status_code for path in ("lists", "events")] == [403, 403]
    for path, operations in api.document["paths"].items():
        for method, operation in operations.items():
            if operation.get("security"):
                assert api.request(
                    method, re.sub(r"\{\w+\}", "x", path), headers={"x-api-key": "open"}
                ).status_code in (401, 403)
    api.until(lambda: ask(client=f"{time.time_ns() % 250}.0.0.1, 203.0.113.1").status_code == 429)
    assert ask(client="203.0.113.2").status_code == 200
