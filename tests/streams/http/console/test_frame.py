"""What holds on every page: phones, keys, proxies, and users' text."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from playwright.sync_api import expect

from tests.streams.http.console.steps import LEAD, PHONE, agree, button, fits, go_to, rules_of, says, show_lists
from tidings.brokers.settings import Topic

MARKUP = '<img src=x onerror="document.title=1"><b>ferry</b> harbour'
EDITORS_PAGES = ["Stories", "Rules", "Placements", "Results", "Experiments", "Changes"]
EMPTY = {
    "Stories": "There are no stories yet",
    "Rules": "No rule is in force",
    "Placements": "There are none yet",
    "Results": "Nothing was counted",
    "Experiments": "It needs a placement",
    "Changes": "Nothing has been changed",
    "Overview": "No articles yet",
    "Readers": "Find a reader",
    "Playground": "Front page",
    "Models": "serving",
    "Dead letters": "holds 0 records",
    "API": "/v1/trending",
}


def test_every_page_opens_on_an_empty_site_and_fits_a_phone(embedded, open_console):
    page = open_console(embedded().url, **PHONE)
    expect(page.locator("#state")).to_contain_text("0 articles")
    for name, text in EMPTY.items():
        page.get_by_role("navigation").get_by_role("link", name=name, exact=True).tap()
        if name == "Stories":
            expect(page.locator(".finder .headlines.loaded")).to_have_attribute("data-empty", f"{text}.")
        else:
            expect(page.locator("main").get_by_text(text).first).to_be_visible()
        expect(page.locator("#trouble")).to_be_hidden()
        assert fits(page), name
    page.get_by_label("Find an endpoint").fill("PUT placements")
    page.locator(".endpoint:visible > summary").tap()
    expect(page.locator(".endpoint[open]")).to_contain_text("Only articles published or refreshed")
    assert fits(page)


def test_users_text_stays_text_and_stays_on_a_phones_screen(embedded, open_console):
    api, text = embedded(), MARKUP + "x" * 60
    api.post("/v1/articles", json={"article_id": text, "title": text, "section": text, "url": " JavaScript:x", text: 1})
    api.publish({"article_id": "safe", "title": "Ferry harbour tide", "url": "https://news.example/safe"})
    api.put("/v1/placements/front", json={"where": {"section": text}})
    api.put("/v1/experiments/x", json={"placement": "front", "variants": [{"name": MARKUP}, {"name": "b"}]})
    api.put("/v1/rules/r", json={"action": "boost", "section": text, "until": time.time() + 99})
    api.call(api.stage.control.broker.send(Topic.INTERACTIONS, [text.encode()], [text.encode()]))
    show_lists(api, ["a", "b"])
    api.read_as(text, text)
    page = open_console(api.url, **PHONE)

    def check():
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, main b").count() == 0
        assert all(link.startswith(api.url) for link in page.locator("main a").evaluate_all("all => all.map(String)"))
        assert fits(page), page.title()

    for name in [*EDITORS_PAGES, "Overview", "Playground", "Dead letters", "Readers"]:
        go_to(page, name)
        check()
    page.get_by_role("link", name=text).tap()
    expect(page.get_by_text(f"{text} has read 1 article.")).to_be_visible()
    check()
    page.locator("ul.headlines a").tap()
    expect(page.get_by_text("It can be recommended.")).to_be_visible()
    check()
    page.goto(f"{api.url}/#stories/safe")
    expect(page.get_by_role("link", name="Open on the site")).to_have_attribute("href", "https://news.example/safe")


@contextlib.contextmanager
def proxy_to(url, prefix):
    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{prefix}/"):
                return self.send_error(404)
            headers = {"authorization": self.headers["authorization"] or "none", "x-forwarded-for": "192.0.2.1"}
            body = self.rfile.read(int(self.headers["content-length"] or 0))
            answer = client.request(self.command, self.path.removeprefix(prefix), headers=headers, content=body)
            self.send_response_only(answer.status_code)
            for header in answer.headers.items():
                self.send_header(*header)
            self.send_header("connection", "close")
            self.end_headers()
            return self.wfile.write(answer.content)

        do_GET = do_POST = do_PUT = do_DELETE = forward

    class Proxy(ThreadingHTTPServer):
        request_queue_size = 64

    with httpx.Client(base_url=url, trust_env=False) as client, Proxy(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()


def test_an_editors_key_behind_a_proxy_with_a_prefix(embedded, open_console):
    api = embedded(read_key="r-secret", editor_key="e-secret", admin_key="a-secret")
    api.headers["x-api-key"] = "a-secret"
    api.publish({"article_id": "lead", "title": LEAD}, *api.stories(2))
    api.put("/v1/placements/front", json={"n": 3})
    api.read_as("ada-the-reader", "lead")
    with proxy_to(api.url, "/tools/tidings") as url:
        page = open_console(url, key="r-secret")
        expect(page.get_by_role("dialog").locator("output.failed")).to_contain_text("That key is for reading lists")
        answers = []
        page.on("response", lambda answer: answers.append(answer.status))
        page.keyboard.type("e-secret")
        page.keyboard.press("Enter")
        expect(page.get_by_role("navigation").get_by_role("link")).to_have_text([*EDITORS_PAGES, "API"])

        page.get_by_role("link", name=LEAD).click()
        button(page, "Pin this story").click()
        says(page, "Pinned")
        button(page, "Withdraw…").click()
        agree(page, "Withdraw")
        expect(page.get_by_text("Not shown, because it is withdrawn.")).to_be_visible()
        page.get_by_role("link", name="front").click()
        expect(page.locator("ol.headlines li")).to_have_count(3)
        go_to(page, "Results")
        with page.expect_download() as download:
            button(page, "Download CSV").click()
        assert download.value.path().read_text("utf-8-sig").startswith("day,placement")
        go_to(page, "Changes")
        expect(page.locator("tbody tr").first).to_contain_text(f"Withdrew “{LEAD}”")
        expect(page.locator("tbody .tag")).to_have_text(["editor", "editor", "admin"])

        page.goto(f"{url}/#readers/ada-the-reader")
        expect(page.get_by_text("This page needs the admin key")).to_be_visible()
        assert max(answers) < 300
        button(page, "Sign out (editor)").click()
        page.get_by_role("link", name="Read about the API").click()
        page.get_by_text("/v1/trending").click()
        expect(page.locator(".endpoint[open] pre")).to_contain_text(f"{url}/v1/trending")
        page.close()
    assert [rule["action"] for rule in rules_of(api)] == ["pin"]


def test_a_page_of_another_origin_cannot_send_events(embedded, browser):
    api, other = embedded(), embedded()
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{other.url}/healthz")
        send = "url => fetch(url, {method: 'POST', mode: 'no-cors', body: JSON.stringify({user_id: 1, article_id: 1})})"
        page.evaluate(send, f"{api.url}/v1/interactions")
    assert 'tidings_http_requests_total{endpoint="send_interactions",status="403"} 1.0' in api.get("/metrics").text
