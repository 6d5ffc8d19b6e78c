"""What the console's tests do again and again."""

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
LEAD = "Café owners win the harbour vote"


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def go_to(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name, exact=True).press("Enter")
    expect(page).to_have_title(f"{name} · Tidings")


def agree(page, verb):
    button(page.get_by_role("dialog"), verb).click()


def says(page, text):
    expect(page.locator("#toast")).to_contain_text(text)


def fits(page):
    return page.evaluate("() => document.documentElement.scrollWidth") <= page.viewport_size["width"]


def rules_of(api):
    return api.get("/v1/rules").json()["rules"]


def show_lists(api, readers, chance=lambda shown: 0.5, **fields):
    """Each reader sees `front`, and that share of them click its first story."""
    events = []
    for number, user_id in enumerate(readers):
        shown = api.get(f"/v1/users/{user_id}/recommendations?placement=front").json()
        event = {"user_id": user_id, "request_id": shown["request_id"], **fields}
        seen = [event | {"article_id": item["article_id"]} for item in shown["items"]]
        events += [each | {"kind": "impression"} for each in seen] + seen[: number % 10 < 10 * chance(shown)]
    api.post("/v1/interactions", json=events).raise_for_status()
    api.call(api.stage.settle())
