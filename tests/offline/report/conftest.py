"""A report on a log whose every text is markup, and a real browser to open it in."""

from copy import deepcopy

import pytest
from msgspec.structs import replace

from offline.evaluation.results import Trial, Tuning
from offline.evaluation.settings import EvaluateSettings
from offline.evaluation.study import Study
from offline.report.page import write_report
from offline.settings import TrainSettings
from offline.training import train
from tests.support.sections import site
from tidings.events import Article

MARKUP = (
    '</script><!--<script>window.ran=1</script><img src=x onerror="window.ran=1"><a href="//x">$style &amp; %{x}</a>'
)


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="package")
def evaluated(site):  # noqa: F811
    events = [
        replace(event, title=f"{MARKUP} {event.title}", section=f"<i>{event.section}</i>")
        if isinstance(event, Article)
        else event
        for event in site[:5000]
    ]
    recipes = {
        "<b>pair</b>": TrainSettings(recipe="paper", topic_count=8),
        "learned": TrainSettings(encoder="ngrams", topic_count=8),
    }
    given = {f"model /home/ann/{'long' * 40}<i>": train(events[:2000], TrainSettings(recipe="paper", seed=1))}
    settings = EvaluateSettings(own_articles=3, other_articles=20, max_requests=100)
    report = Study(recipes, given, settings).run(events, MARKUP)
    recipe = recipes["learned"]
    trials = [Trial(settings=recipe, seconds=1, quality=0.5, scores=model.scores) for model in report.models]
    trials.append(Trial(settings=recipe, seconds=1, failure=MARKUP))
    report.tuning = Tuning(metric=MARKUP, requests=9, seen_until=0, best=recipe, trials=trials)
    report.notes.append(MARKUP)
    return report


@pytest.fixture
def report(evaluated):
    """A test may change it before it opens the page."""
    return deepcopy(evaluated)


@pytest.fixture
def open_page(report, browser, tmp_path):
    """Narrow pages have touch. Any page fails its test if it logs an error, uses the network or obeys markup."""
    pages, problems = [], []

    def open_at(width=1280, **options):
        write_report(report, tmp_path / "report.html")
        is_phone = width < 500
        page = browser.new_page(
            viewport={"width": width, "height": 750}, has_touch=is_phone, is_mobile=is_phone, **options
        )
        pages.append(page)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        if options.get("java_script_enabled", True):
            page.wait_for_function("() => !document.querySelector('.chart svg:empty')")
        return page

    yield open_at
    for page in pages:
        assert page.evaluate("window.ran") is None
        assert page.locator("img, i, table b, a:not(nav a)").count() == 0
        page.close()
    assert problems == []
