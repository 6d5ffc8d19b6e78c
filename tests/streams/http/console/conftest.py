"""`open_console(api.url, "rules")` is a Chromium page on that site. Options go to the browser's context."""

import contextlib

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=20_000)


@pytest.fixture
def open_console(browser):
    """No test may see a script fail, the policy broken, or a request to another host."""
    faults = []

    def open_page(url, place="", key=None, clock=None, **options):
        page = stack.enter_context(browser.new_context(reduced_motion="reduce", **options)).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Failed to load resource" in message.text or faults.append(message.text))
        page.on("request", lambda sent: "http://127.0.0.1:" in sent.url[:22] or faults.append(sent.url))
        if clock:
            page.clock.set_system_time(clock)
        page.goto(f"{url}/#{place}")
        if key:
            page.get_by_label("Key", exact=True).fill(key)
            page.keyboard.press("Enter")
        return page

    with contextlib.ExitStack() as stack:
        yield open_page
    assert faults == []


@pytest.fixture
def paper(embedded):
    """A site with twelve stories, among them `lead`, and the placement `front`."""
    api = embedded()
    api.publish(
        {"article_id": "lead", "title": "Café owners win the harbour vote", "section": "sea"}, *api.stories(4)[1:]
    )
    api.put("/v1/placements/front", json={"n": 4})
    return api
