import contextlib
import json
import re
import socket
import threading
from collections import Counter
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit
from wsgiref.simple_server import make_server

import pytest
from playwright.sync_api import expect

from examples.newspaper.__main__ import ThreadingServer
from examples.newspaper.recommender import Recommender
from examples.newspaper.site import Site
from examples.newspaper.stories import load_stories
from tidings.brokers.settings import Topic

STORIES = load_stories()
MARKUP = '"><img src=x onerror="window.ran=1"><script>window.ran=1</script> &amp;'


@pytest.fixture
def api(cli_env, running, serving):
    with running(cli_env, "worker"), serving(cli_env) as api:
        yield api


@contextlib.contextmanager
def hosted(stories, recommender):
    with make_server("127.0.0.1", 0, Site(stories, recommender), ThreadingServer) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def links(page, box):
    return [urlsplit(link.get_attribute("href")) for link in page.locator(f"#{box} h3 a").all()]


def shown(page, box):
    return [STORIES[link.path.removeprefix("/stories/")] for link in links(page, box)]


def press(page, name, within=None):
    with page.expect_navigation():
        (page.get_by_role("form", name=re.compile(f"^{within}")) if within else page).get_by_role(
            "button", name=name
        ).click()


def log_in(page, name):
    page.get_by_label("Any name").fill(name)
    press(page, "Log in")


def reads(api, reader):
    return {article["article_id"] for article in api.interests(reader)["recent"]}


def test_a_day_at_the_paper(api, example, page, kafka_settings, written, tmp_path):
    api.until(lambda: api.get("/v1/placements").is_success)
    with example("serve", "--port", 0, "--tidings", api.url) as process:
        url = process.stdout.readline().split()[-1]
        api.until(lambda: all(api.article(story_id).is_success for story_id in STORIES))

        # The front page keeps its quotas, and has no story twice.
        api.until(lambda: page.goto(url) and links(page, "most-read"))
        front, most_read = shown(page, "front"), shown(page, "most-read")
        assert (len(front), len(most_read), len({*front, *most_read})) == (7, 5, 12)
        assert max(Counter(story.section for story in front).values()) == 2
        assert sum(story.premium for story in front) in (1, 2)

        # A click and the impressions before it name their list.
        (request_id,) = parse_qs(links(page, "front")[0].query)["from"]
        first = next(story for story in front if not story.premium)
        page.get_by_role("link", name=first.title).click()
        expect(page.locator("h1")).to_have_text(first.title)
        expect(page.locator("#read-next article")).to_have_count(3)
        assert first not in shown(page, "read-next")
        events = [json.loads(record.value) for record in written(kafka_settings, Topic.INTERACTIONS)]
        assert {(event["kind"], event["article_id"]) for event in events if event["request_id"] == request_id} == {
            ("click", first.id),
            *(("impression", story.id) for story in front),
        }

        page.goto(f"{url}/stories/strike-cost")
        expect(page.locator(".story")).to_contain_text("Log in to read")
        assert "ferry" in shown(page, "read-next")[0].title.lower()

        # What a visitor has read and chosen follows them into their account.
        page.goto(f"{url}/sections")
        press(page, "Mute", within="Sport")
        press(page, "Follow", within="Culture")
        log_in(page, "Tester")
        api.until(lambda: reads(api, "account-tester") == {first.id})
        page.reload()
        stories = shown(page, "front") + shown(page, "most-read")
        assert first not in stories
        assert "Sport" not in {story.section for story in stories}
        expect(page.locator("#front")).to_contain_text("You follow Culture")

        # The next person at this browser is somebody else.
        press(page, "Log out")
        assert "Sport" in {story.section for story in shown(page, "front")}
        page.goto(f"{url}/stories/choir")
        log_in(page, "other")
        api.until(lambda: reads(api, "account-other") == {"choir"})
        assert reads(api, "account-tester") == {first.id}

    (readers := tmp_path / "readers.txt").write_text("account-tester\naccount-other\n")
    with example("newsletter", readers) as process:
        _, letter, other = process.stdout.read().split("To: ")
    stories = [story for story in STORIES.values() if f"{story.title}\n{url}/stories/{story.id}?from=" in letter]
    assert (letter.split()[0], other.split()[0], len(stories)) == ("account-tester", "account-other", 4)
    assert first not in stories
    assert "Sport" not in {story.section for story in stories}


def test_text_stays_text(api, page):
    stories = {
        name: replace(story, title=f"{story.title} {MARKUP}", body=MARKUP, section=f"{story.section} {MARKUP}")
        for name, story in STORIES.items()
    }
    with hosted(stories, recommender := Recommender(api.url, timeout=30)) as url:
        recommender.set_up(stories.values(), url)
        api.until(lambda: all(api.article(story_id).is_success for story_id in STORIES))
        page.goto(f"{url}/sections")
        press(page, "Follow", within="Culture")
        log_in(page, MARKUP[:40])
        expect(page.locator("#front .reason").first).to_have_text(f"You follow Culture {MARKUP}")
        for path in ("/", "/stories/derby", "/sections"):
            page.goto(url + path)
            expect(page.locator("main")).to_contain_text(MARKUP)
            assert (page.locator("img, script").count(), page.evaluate("window.ran")) == (0, None)


@pytest.mark.parametrize("is_listening", [False, True], ids=["refused", "silent"])
def test_the_site_works_while_tidings_is_down(page, is_listening):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if is_listening:
            dead.listen()
        with hosted(STORIES, Recommender(f"http://127.0.0.1:{dead.getsockname()[1]}", timeout=0.1)) as url:
            page.set_viewport_size({"width": 360, "height": 700})
            page.goto(url)
            assert shown(page, "front") == list(STORIES.values())[:7]
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            log_in(page, "tester")
            page.goto(f"{url}/stories/cannery")
            expect(page.locator(".story")).to_contain_text(STORIES["cannery"].body)
            assert len(shown(page, "read-next")) == 3
            assert [page.goto(url + path).status for path in ("/sections", "/stories/none")] == [503, 404]
