"""The report in a real browser, on a log whose every text is markup."""

import json
import shutil

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from offline.evaluation.results import Trial, Tuning
from offline.evaluation.settings import EvaluateSettings
from offline.evaluation.study import Study
from offline.report.page import write_report
from offline.settings import TrainSettings
from tidings.events import Article

MARKUP = (
    '</script><!--<script>window.ran=1</script><img src=x onerror="window.ran=1"><a href="//x">$style &amp; %{x}</a>'
)
MODEL = "<b>pair</b>"


@pytest.fixture(scope="module")
def report_path(site, tmp_path_factory):
    events = [
        replace(event, title=f"{MARKUP} {event.title}", section=f"<i>{event.section}</i>")
        if isinstance(event, Article)
        else event
        for event in site[:5000]
    ]
    recipes = {MODEL: TrainSettings(recipe="paper", topic_count=8), "other": TrainSettings(recipe="paper", seed=1)}
    report = Study(recipes, settings=EvaluateSettings(own_articles=3, other_articles=20, max_requests=100)).run(
        events, MARKUP
    )
    trials = [
        Trial(settings=recipes[model.name], seconds=1, quality=0.5, scores=model.scores) for model in report.models
    ]
    trials.append(Trial(settings=recipes[MODEL], seconds=1, failure=MARKUP))
    report.tuning = Tuning(metric=MARKUP, requests=9, seen_until=0, best=recipes[MODEL], trials=trials)
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(report, path)
    return path


@pytest.fixture(scope="module")
def opened(report_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
        page, problems = browser.new_page(viewport={"width": 1280, "height": 900}), []
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
        page.goto(report_path.as_uri())
        yield page, problems
        browser.close()


@pytest.fixture
def page(opened):
    page, problems = opened
    yield page
    assert problems == []
    assert page.evaluate("window.ran") is None
    assert page.locator("img, i, table b, a:not(nav a)").count() == 0


def test_the_page_shows_the_figures_of_the_json(page, report_path):
    figures = json.loads(report_path.with_suffix(".json").read_bytes())
    assert page.evaluate("report") == figures
    assert len(figures["tables"]) == 3
    for table in figures["tables"]:
        for line, row in zip(page.locator(f"#{table['protocol']} tbody tr").all(), table["rows"], strict=True):
            expect(line.locator("th")).to_have_text(row["name"])
            expect(line).to_contain_text(f"{abs(row['metrics'][table['headline']]['mean']):.3f}")
        expect(page.locator(f"#{table['protocol']} .scatterlayer .trace").first).to_be_attached()
    expect(page.locator("#clustering .scatterlayer .point")).to_have_count(8)


def test_headlines_and_labels_stay_text(page):
    expect(page.locator("header p").first).to_have_text(MARKUP)
    page.get_by_role("button", name="Topics").click()
    expect(page.locator("#groups li").first).to_contain_text(MARKUP)
    page.get_by_role("button", name="By original label").click()
    expect(page.locator("#map .legend")).to_contain_text("<i>sport</i>")


def test_the_flat_map_shows_headlines_as_text_and_singles_out_a_group(page):
    page.get_by_role("button", name="2-D").click()
    page.get_by_role("button", name="By original label").click()
    points = page.locator("#map .point")
    points.first.hover(force=True)
    expect(page.locator("#tooltip")).to_contain_text(MARKUP)
    expect(page.locator("#tooltip")).to_contain_text("Label: <i>")
    fills = "points => new Set(points.map(point => point.style.fill)).size"
    assert points.evaluate_all(fills) == 4
    page.locator("#map .legend button").first.click()
    assert points.evaluate_all(fills) == 2


def test_the_3d_map_is_drawn_and_shows_headlines_as_text(page):
    page.get_by_role("button", name="3-D").click()
    canvas = page.locator("#map #scene canvas")
    canvas.scroll_into_view_if_needed()
    box, tooltip = canvas.bounding_box(), page.locator("#tooltip")
    places = [(x / 40, y / 20) for y in (10, 9, 11, 8, 12, 7, 13, 6, 14) for x in range(10, 31)]
    for x, y in places:
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        page.evaluate("new Promise(requestAnimationFrame)")
        if tooltip.is_visible():
            break
    expect(tooltip).to_be_visible()
    expect(tooltip).to_contain_text(MARKUP)
