"""An editor's work: stories, rules, placements, results and experiments."""

import re
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.streams.http.console.steps import LEAD, PHONE, agree, button, fits, go_to, rules_of, says, show_lists
from tidings.state.settings import change_settings

ZONE = "Pacific/Auckland"


def time_in_zone(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(ZONE)).timestamp()


def tab_to(page, target):
    for _ in range(80):
        if target.evaluate("node => node === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("Tab never reaches it")


def test_a_story_is_found_pinned_and_withdrawn_by_touch(paper, open_console):
    paper.put("/v1/placements/sport", json={"where": {"section": "ball"}})
    page = open_console(paper.url, "stories", **PHONE)
    page.get_by_label("Search by headline").fill("cafe VOTE")
    expect(page.locator(".headlines li")).to_have_count(1)
    page.get_by_role("link", name=LEAD).tap()
    expect(page.get_by_role("row", name="sport")).to_contain_text("filter leaves it out by “section”")
    page.get_by_label("Where", exact=True).select_option("front")
    page.get_by_label("Position").fill("2")
    assert button(page, "Pin this story").bounding_box()["height"] >= 44
    button(page, "Pin this story").tap()
    says(page, f"Pinned “{LEAD}” in front until")
    expect(page.get_by_text("Number 2").first).to_be_visible()
    assert paper.list_of("u", placement="front")[1] == "lead"
    assert fits(page)

    button(page, "Withdraw…").tap()
    button(page.get_by_role("dialog"), "Withdraw").tap()
    says(page, "Withdrew")
    assert "lead" not in paper.list_of("u", placement="front")
    button(page, "Undo").tap()
    says(page, "Restored")
    assert paper.list_of("u", placement="front")[1] == "lead"


def test_a_story_is_blocked_and_unblocked_by_keyboard(paper, open_console):
    page = open_console(paper.url, "stories")
    tab_to(page, page.get_by_label("Search by headline"))
    page.keyboard.type("owners")
    expect(page.locator(".headlines li")).to_have_count(1)
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=LEAD)).to_be_focused()
    tab_to(page, page.get_by_role("radio", name="Pin"))
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    tab_to(page, button(page, "Block this story"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("Not shown, because a rule blocks it.")).to_be_visible()
    tab_to(page, button(page, "End now"))
    page.keyboard.press("Space")
    expect(page.get_by_text("It can be recommended.")).to_be_visible()
    assert rules_of(paper) == []


def test_a_double_click_does_it_once(paper, open_console):
    for name in ("sea1", "sea2"):
        paper.post("/v1/rules", json={"action": "pin", "article_id": name, "until": time.time() + 999})
    page = open_console(paper.url, "rules")
    page.get_by_role("radio", name="Boost").check()
    page.get_by_label("Story", exact=True).fill("owners")
    button(page, LEAD).click()
    page.get_by_label("Boost factor").fill("3")
    button(page, "Add rule").dblclick(delay=60)
    says(page, f"Boosted “{LEAD}”")
    button(page, "Add rule").click()
    says(page, "It replaces the earlier boost")
    assert [rule["factor"] for rule in rules_of(paper) if rule["action"] == "boost"] == [3]
    expect(page.locator("tbody tr").first).to_contain_text(LEAD)

    # By the second press of a slow double click, the next row's button is under the pointer.
    button(page, "End now").first.click()
    expect(page.locator("tbody tr")).to_have_count(2)
    button(page, "End now").first.dispatch_event("click", {"detail": 2})
    says(page, "Ended the boost")
    button(page, "Undo").dblclick()
    expect(page.locator("tbody tr")).to_have_count(3)
    assert len(rules_of(paper)) == 3


def test_rules_keep_the_sites_time_when_the_browsers_clock_is_off(paper, open_console):
    paper.call(change_settings(paper.stage.control, {"site_time_zone": ZONE}))
    paper.until(lambda: paper.get("/v1/site").json()["time_zone"] == ZONE)
    before = time.time()
    page = open_console(paper.url, "stories/lead", clock=before + 3600, timezone_id="America/Los_Angeles")
    button(page, "Pin this story").click()
    says(page, "Pinned")
    assert before - 60 < rules_of(paper)[0]["until"] - 2 * 3600 < time.time() + 60

    page.get_by_role("radio", name="Block").check()
    page.get_by_label("Starts").select_option(label="At a time…")
    page.get_by_label("Lasts").select_option(label="Until a time…")
    page.get_by_label(f"From ({ZONE})").fill("2037-04-05T00:00")
    page.get_by_label(f"Until ({ZONE})").fill("2037-04-05T06:00")  # the clocks go back in between
    button(page, "Block this story").click()
    expect(page.get_by_text("From 5 Apr 2037, 00:00 until 5 Apr 2037, 06:00", exact=True)).to_be_visible()
    block = rules_of(paper)[1]
    assert (block["starts_at"], block["until"]) == (time_in_zone("2037-04-05T00:00"), time_in_zone("2037-04-05T06:00"))


def test_a_placement_is_edited_beside_its_preview(paper, open_console):
    page = open_console(paper.url, "placements")
    page.get_by_role("link", name="New placement").click()
    page.get_by_label("Name").fill("side")
    page.get_by_label("Length").fill("5")
    shown = page.locator("ol.headlines li")
    expect(shown).to_have_count(5)
    button(page, "Add a condition").click()
    page.get_by_label("Test").select_option("not")
    page.get_by_label("Values").fill("sea")
    button(page, "Add a quota").click()
    expect(page.get_by_text("8 stories to choose from. It fills only 4 of its 5 places.")).to_be_visible()
    assert paper.get("/v1/placements/side").status_code == 404

    page.get_by_role("link", name="Rules").click()
    agree(page, "Cancel")
    button(page, "Save").dblclick()
    says(page, "Saved side.")
    saved = paper.get("/v1/placements/side").json()
    assert (saved["n"], saved["where"], saved["limits"]) == (
        5,
        {"not": {"section": "sea"}},
        [{"by": "section", "max": 2}],
    )

    expect(page.get_by_role("heading", name="side")).to_be_visible()
    paper.put("/v1/placements/side", json={"n": 1})
    page.get_by_label("Length").fill("3")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("Someone has changed it")
    agree(page, "Replace")
    button(page, "Undo").click()
    expect(page.get_by_label("Length")).to_have_value("1")
    button(page, "Delete…").click()
    agree(page, "Delete")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert paper.get("/v1/report").json()["days"] == []


def test_saving_keeps_whatever_the_api_set(paper, open_console):
    selectors = [
        {"section": ["sea", "7"], "attributes.paid": False, "priority": {"gte": 2, "lte": 4}},
        {"not": {"any": [{"tags": "odd"}, {"attributes.image": None}]}},
        {"attributes.paid": "true", "section": "Arts, books"},
        {"any": [{"section": "sea"}, {"priority": {"gt": 3}}], "not": {"tags": "odd", "section": "cash"}},
    ]
    limits = [{"where": where, "min": 0, "max": 3} for where in selectors]
    fields = {"where": selectors[0], "limits": limits, "max_age": 1000, "explore_share": 0.07, "related": 0}
    before = paper.put("/v1/placements/front", json=fields | {"ranker": "latest"}).json()
    page = open_console(paper.url, "placements/front")
    expect(page.get_by_label("Selector, as JSON")).to_have_count(2)
    button(page, "Save").click()
    says(page, "Saved front.")
    assert paper.get("/v1/placements/front").json() == before


def test_results_turn_over_at_the_sites_midnight(embedded, open_console):
    api, midnight = embedded(), time_in_zone("2021-03-03T00:00")
    api.call(change_settings(api.stage.control, {"site_time_zone": ZONE}))
    api.publish(*(story | {"published_at": midnight - 900} for story in api.stories(2)))
    api.put("/v1/placements/front", json={"n": 5})
    show_lists(api, ["a", "b"], lambda _: 0.1, at=midnight - 600)
    page = open_console(api.url, "results", timezone_id="America/Los_Angeles")
    chart = page.locator("section", has_text="Click rate by day")
    expect(chart).to_contain_text(re.compile(r"Today, Tue,? 2 Mar: 10\.0% · of 10 shown"))

    show_lists(api, ["c"], lambda _: 1, at=midnight + 60)
    expect(page.locator("#state")).to_contain_text("3 Mar 2021, 00:0")
    page.get_by_role("radio", name="30 days").check()
    expect(chart).to_contain_text(re.compile(r"Today, Wed,? 3 Mar: 20\.0% · of 5 shown"))
    chart.get_by_role("group").press("ArrowLeft")
    expect(chart).to_contain_text("2 Mar: 10.0%")
    page.get_by_role("radio", name="Today").check()
    expect(page.locator(".figures dd")).to_have_text(["1", "1", "5", "1", "20.0%", "–"])


def test_an_experiment_is_started_read_and_adopted(paper, open_console):
    page = open_console(paper.url, "experiments", **PHONE)
    page.get_by_label("Name").fill("trial")
    page.get_by_label("Order").last.select_option("latest")
    button(page, "Start").dblclick()
    expect(page.locator(".verdict")).to_contain_text("It is too early to say")
    show_lists(
        paper, [f"u{number}" for number in range(130)], lambda shown: 0.1 + 0.8 * (shown["variant"] == "personal")
    )
    expect(page.locator(".verdict")).to_contain_text("“personal” wins")
    expect(page.locator(".track.good")).to_have_count(2)
    assert fits(page)
    button(page, "Adopt “personal”…").tap()
    agree(page, "Adopt")
    expect(page.get_by_text("“personal” was adopted.")).to_be_visible()
    assert paper.get("/v1/placements/front").json()["ranker"] == "latest"
    go_to(page, "Changes")
    expect(page.locator("tbody tr")).to_have_count(3)
