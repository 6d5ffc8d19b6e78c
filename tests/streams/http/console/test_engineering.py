"""The pages that need the admin key."""

import json
import time
from unittest.mock import AsyncMock

from playwright.sync_api import expect

from offline.settings import TrainSettings
from offline.training import train
from tests.streams.http.console.steps import LEAD, agree, button, fits, go_to, says
from tidings.brokers.settings import Topic
from tidings.events import Article
from tidings.registry.models import publish_model


def test_the_map_by_keyboard(paper, open_console):
    page = open_console(paper.url)
    clusters = paper.get("/v1/clusters").json()["clusters"]
    expect(page.locator(".map g")).to_have_count(len(clusters))
    for number, cluster in enumerate(clusters):
        page.locator(".map g").nth(number).press("Enter")
        expect(page.locator(".headlines")).to_contain_text(cluster["headlines"][0]["article"]["title"])


def test_readers_with_awkward_ids_are_looked_up_exported_and_erased(paper, open_console):
    reads = [{"user_id": "anna+news@example.com", "article_id": story["article_id"]} for story in paper.stories(4)[1:]]
    paper.publish({"article_id": "old", "title": "Tide tables", "published_at": time.time() - 9 * 86_400})
    paper.post("/v1/interactions", json=[*reads, {"user_id": "..", "article_id": "old", "at": time.time() - 7200}])
    page = open_console(paper.url, "readers/anna+news@example.com")
    expect(page.get_by_text("anna+news@example.com has read 11 articles.")).to_be_visible()
    button(page, "Show all 11").click()
    expect(page.locator("ul.headlines li")).to_have_count(11)
    assert page.locator(".tag").evaluate_all("tags => tags.every((tag) => tag.scrollWidth <= tag.clientWidth)")

    for typed, answer in (("nobody", "No reader has the id “nobody”"), (".. ", ".. has read 1 article.")):
        page.get_by_label("Reader id").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator(".verdict")).to_contain_text(answer)
    expect(page.locator("ul.headlines")).to_contain_text("read 2 h ago")
    with page.expect_download() as download:
        button(page, "Export").click()
    assert [each["article_id"] for each in json.loads(download.value.path().read_text())["interactions"]] == ["old"]
    button(page, "Erase…").dblclick()
    agree(page, "Erase")
    expect(page.locator(".verdict")).to_contain_text("No reader has the id “..”")
    assert paper.get("/v1/status").json()["readers"] == 1


def test_a_model_is_activated_and_rolled_back(embedded, model, open_console, monkeypatch):
    monkeypatch.setattr("streams.worker.worker.CONTROL_SECONDS", 0.1)
    paper = embedded()
    paper.publish(*paper.stories(2))
    articles = [Article(story["article_id"], story["title"], 1.7e9) for story in paper.stories(10)]
    other = train(articles, TrainSettings(encoder="ngrams", cluster_count=2))
    paper.call(publish_model(paper.stage.control, other))
    page = open_console(paper.url, "models")
    expect(page.get_by_text("No trainer is running, so no new model will come.")).to_be_visible()
    button(page, "Activate…").click()
    agree(page, "Activate")
    expect(page.get_by_role("row", name="serving")).to_contain_text(other.id)
    assert paper.post("/v1/models/rollback", json={"leaving": model.id}).status_code == 409
    button(page, "Roll back…").click()
    button(page.get_by_role("dialog"), "Roll back").dblclick()
    expect(page.get_by_role("cell", name=f"Rolled back from {other.id} to {model.id}")).to_be_visible()
    expect(page.get_by_role("row", name="serving")).to_contain_text(model.id)


def test_every_dead_letter_can_be_read_and_ignored_fields_are_named(paper, open_console):
    long = json.dumps({"user_id": "u", "article_id": "a", "kind": "k" * 300, "pad": "x" * 20_000}).encode()
    values = [b"the oldest", *[b"rubbish"] * 74, long]
    paper.call(paper.stage.control.broker.send(Topic.INTERACTIONS, [b"its-key"] * 76, values))
    paper.post("/v1/articles", json={"article_id": "new", "title": "Tides", "byline": "Ada"}).raise_for_status()
    paper.call(paper.stage.settle())
    page = open_console(paper.url, "dead-letters")
    letters = page.locator(".letters li")
    expect(letters).to_have_count(50)
    letters.locator("summary").click()
    expect(letters.first).to_contain_text(f"key its-key · {len(long):,} bytes")
    expect(letters.first.get_by_text("Cut here.")).to_be_visible()
    assert fits(page)
    button(page, "Older").click()
    expect(letters).to_have_count(26)
    expect(letters.last).to_contain_text("the oldest")
    expect(button(page, "Older")).to_be_disabled()
    go_to(page, "Stories")
    expect(page.locator("section", has_text="Ignored fields")).to_contain_text("byline")


def test_the_playground_by_keyboard_in_a_replay_of_old_data(embedded, open_console):
    api, then = embedded(), 1.6e9
    api.publish(*(story | {"published_at": then} for story in api.stories(6)))
    page = open_console(api.url, "playground")
    expect(page.locator("#state")).to_contain_text("replaying")
    page.locator("ul.headlines button[title^='Article sea']").first.press("Enter")
    expect(page.get_by_text("Your click changed this list")).to_be_visible()
    expect(page.locator("ul.headlines button:focus")).to_have_count(1)
    expect(page.locator(".interests li")).to_have_count(1)
    assert page.locator("ol.headlines button").first.get_attribute("title").startswith("Article sea")

    page.get_by_label("Headline").fill("  \n ")
    button(page, "Publish").press("Enter")
    expect(page.locator("form output")).to_have_text("A headline needs some words.")
    page.get_by_label("Headline").fill("Captain steers ferry and trawler to harbour")
    button(page, "Publish").dblclick()
    says(page, "It is number")
    expect(page.locator("li.marked")).to_contain_text("Captain steers")
    assert api.get("/v1/articles?q=steers").json()["total"] == 1
    assert not any(name.startswith("playground") for name in api.list_of("real", n=50) + api.ids("/v1/trending", n=50))
    assert then <= api.get("/v1/status").json()["now"] < then + 600
    button(page, "Withdraw").press("Enter")
    expect(page.locator("li.marked")).to_have_count(0)

    button(page, "Forget me").press("Enter")
    expect(page.locator(".interests li")).to_have_count(0)
    assert api.get("/v1/status").json()["readers"] == 0


def test_the_playground_offers_every_story_and_drops_a_withdrawn_one(paper, open_console):
    page = open_console(paper.url, "playground")
    offered, seen = page.locator("ul.headlines button"), set()
    for count in (10, 2, 10):
        expect(offered).to_have_count(count)
        seen.update(offered.all_inner_texts())
        button(page, "Other headlines").click()
    assert len(seen) == 12
    assert LEAD in seen
    expect(offered).to_have_count(2)
    withdrawn = offered.first.get_attribute("title")
    paper.post("/v1/articles", json={"article_id": withdrawn.removeprefix("Article "), "withdrawn": True})
    expect(page.get_by_title(withdrawn, exact=True)).to_have_count(0)


def test_the_playground_before_the_first_model(embedded, open_console, monkeypatch):
    for step in ("publish_model", "activate"):
        monkeypatch.setattr(f"streams.demo.stage.{step}", AsyncMock())
    api = embedded()
    api.publish(*api.stories(4))
    page = open_console(api.url, "playground")
    expect(page.locator("#state")).to_contain_text("no model yet")
    page.locator("ul.headlines button").first.click()
    expect(page.get_by_text("Your click changed this list")).to_be_visible()
    expect(page.locator("ol.headlines li")).to_have_count(10)
    expect(page.locator(".interests")).to_have_attribute("data-empty", "Interests come with the first model.")
    page.get_by_label("Headline").fill("Captain steers ferry")
    button(page, "Publish").click()
    says(page, "It landed in no cluster")
