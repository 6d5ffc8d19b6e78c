import shutil
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from tidings.brokers.settings import Topic

MARKUP = '<img src=x onerror="document.title=1"><b>ferry</b> harbour'
PAGES = ["Overview", "Readers", "Playground", "Rules", "Models", "Dead letters"]

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """No test may see a script fail, the policy broken, or a request to another host."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Failed to load resource" in message.text or faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield page
    assert faults == []


def go_to(page, name):
    page.get_by_role("link", name=name, exact=True).press("Enter")
    expect(page).to_have_title(f"{name} · Tidings")


def test_every_page_opens_on_an_empty_site_and_fits_a_phone(embedded, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(embedded().url)
    expect(page.locator("#state")).to_contain_text("0 articles")
    for name in PAGES:
        with page.expect_response("**/v1/status"):
            go_to(page, name)
        page.wait_for_timeout(150)
        expect(page.locator("#trouble")).to_be_hidden()
        assert page.evaluate("() => document.documentElement.scrollWidth") == 375


def test_users_text_stays_text(embedded, page):
    api = embedded()
    hostile = {"article_id": MARKUP, "title": MARKUP, "section": MARKUP, "url": " JavaScript:document.title=1"}
    api.publish(hostile, {"article_id": "safe", "title": "Ferry harbour tide", "url": "https://news.example/safe"})
    api.read_as(MARKUP, MARKUP)
    api.put("/v1/rules/r", json={"action": "boost", "section": MARKUP, "until": time.time() + 99})
    api.call(api.stage.control.broker.send(Topic.INTERACTIONS, [None], [MARKUP.encode()]))
    page.goto(api.url)
    for name in ("Overview", "Readers", "Playground", "Rules", "Dead letters"):
        go_to(page, name)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, main b").count() == 0
        links = page.locator("main a").evaluate_all("links => links.map((link) => link.href)")
        assert all(link.startswith((api.url, "https://news.example/safe")) for link in links)
    go_to(page, "Readers")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_text(f"{MARKUP} has read 1 article.")).to_be_visible()
    expect(page.get_by_role("link", name="Ferry harbour tide")).to_have_attribute("href", "https://news.example/safe")


def test_the_playground_by_keyboard_in_a_replay_of_old_data(embedded, page):
    api, then = embedded(), 1.6e9
    api.publish(*(story | {"published_at": then} for story in api.stories(6)))
    page.goto(f"{api.url}/#playground")
    expect(page.locator("#state")).to_contain_text("replaying")
    page.locator("ul.headlines button[title^='Article sea']").first.press("Enter")
    expect(page.get_by_text("Your click changed this list")).to_be_visible()
    expect(page.locator("ul.headlines button:focus")).to_have_count(1)
    expect(page.locator(".interests li")).to_have_count(1)
    assert page.locator("ol.headlines button").first.get_attribute("title").startswith("Article sea")

    page.get_by_label("Headline").fill("Captain steers ferry and trawler to harbour")
    page.get_by_role("button", name="Publish").press("Enter")
    expect(page.locator("form output")).to_contain_text("It is number")
    expect(page.locator("li.marked")).to_contain_text("Captain steers")
    assert then <= api.get("/v1/status").json()["now"] < then + 600

    page.get_by_role("button", name="Forget me").press("Enter")
    expect(page.locator(".interests li")).to_have_count(0)
    assert api.get("/v1/status").json()["readers"] == 0


def test_the_key_the_map_and_rules(embedded, page):
    api = embedded(read_key="r-secret", admin_key="a-secret")
    api.headers["x-api-key"] = "a-secret"
    api.publish(*api.stories(3))
    page.goto(api.url)
    for key, hint in (("r-secret", "kept in this tab"), ("a-secret", "That was not the admin key")):
        expect(page.get_by_role("dialog")).to_contain_text(hint)
        page.get_by_label("Admin key", exact=True).fill(key)
        page.keyboard.press("Enter")
    expect(page.locator(".map g")).to_have_count(3)
    for number in range(3):
        page.locator(".map g").nth(number).press("Enter")
        title = api.get("/v1/clusters").json()["clusters"][number]["headlines"][0]["article"]["title"]
        expect(page.locator(".headlines")).to_contain_text(title)

    go_to(page, "Rules")
    page.get_by_label("Id or name").fill("cash2")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert api.list_of("u")[0] == "cash2"
    page.get_by_role("button", name="End now").click()
    expect(page.get_by_text("No rule is in force.")).to_be_visible()
    go_to(page, "Models")
    expect(page.locator("tbody").first).to_contain_text("serving")


def test_a_page_of_another_origin_cannot_send_events(embedded, browser):
    api, other = embedded(), embedded()
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{other.url}/healthz")
        send = "url => fetch(url, {method: 'POST', mode: 'no-cors', body: JSON.stringify({user_id: 1, article_id: 1})})"
        page.evaluate(send, f"{api.url}/v1/interactions")
    assert 'tidings_http_requests_total{endpoint="send_interactions",status="403"} 1.0' in api.get("/metrics").text
