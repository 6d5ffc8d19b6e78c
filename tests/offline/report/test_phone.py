"""The report under a finger, and on a narrow screen."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"


def middle(locator):
    locator.evaluate("node => node.scrollIntoView({block: 'center', inline: 'nearest'})")
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def swipe(page, start, across, down):
    session, steps = page.context.new_cdp_session(page), 10
    for step in range(steps + 1):
        finger = {"x": start[0] + across * step / steps, "y": start[1] + down * step / steps}
        session.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [finger]}
        )
    page.wait_for_timeout(150)  # a finger that rests before it lifts does not fling the page
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def overlap(a, b):
    return a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]


@pytest.mark.parametrize("view", ["2-D", "3-D"])
def test_a_tap_on_the_map_shows_the_whole_headline(open_page, markup, view):
    page = open_page(390)
    page.get_by_role("button", name=view).tap()
    for point in (page.locator("#map .point").first, page.locator("#map .point").last):
        page.touchscreen.tap(*middle(point))
        expect(page.locator("#map .tooltip")).to_contain_text(markup)
        expect(page.locator("#map .tooltip")).to_be_in_viewport(ratio=1)
    page.locator("#map h2").tap()
    expect(page.locator("#map .tooltip")).to_be_hidden()


def test_a_tap_on_a_chart_shows_its_figure(open_page):
    page = open_page(390)
    page.touchscreen.tap(*middle(page.locator("#replay .point").first))
    expect(page.locator("#replay .tooltip")).to_contain_text("% at place 1")


@pytest.mark.parametrize("view", ["2-D", "3-D"])
def test_a_swipe_over_any_chart_scrolls_the_page(open_page, view):
    page = open_page(390)
    page.get_by_role("button", name=view).tap()
    for chart in page.locator(".chart" if view == "2-D" else "#map .chart").all():
        start, before = middle(chart), page.evaluate("scrollY")
        swipe(page, start, 0, -120)
        assert page.evaluate("scrollY") > before + 60


def test_a_sideways_swipe_turns_the_3d_map(open_page):
    page = open_page(390)
    page.get_by_role("button", name="3-D").tap()
    picture = page.locator("#map svg")
    before = picture.inner_html()
    swipe(page, middle(picture), 100, 0)
    assert picture.inner_html() != before


def test_zooming_keeps_the_tapped_article_in_view_and_a_drag_then_moves_the_map(open_page):
    page = open_page(390)
    points, ring = page.locator("#map .point"), page.locator("#map .ring")
    count = points.count()
    page.touchscreen.tap(*middle(points.first))
    for _ in range(3):
        page.get_by_role("button", name="Zoom in").tap()
    expect(ring).to_be_visible()
    assert points.count() < count
    before = page.locator("#map svg").inner_html()
    swipe(page, middle(page.locator("#map svg")), -60, -60)
    assert page.locator("#map svg").inner_html() != before


def test_tables_rest_on_whole_columns_beside_the_row_names(open_page):
    page = open_page(390)
    expect(page.locator("#replay thead th").first).to_contain_text("nDCG@10")
    for scroller in page.locator(".scroll").all():
        cells, frame = scroller.locator("tbody tr").first.locator("th, td"), scroller.bounding_box()
        for distance in (0, 70, 160, 5000):
            scroller.evaluate("(node, left) => node.scrollTo({left})", distance)
            name, *others = cells.evaluate_all(BOXES)
            edge = frame["x"] + frame["width"]
            shown = [box for box in others if box["right"] > name["right"] + 1 and box["left"] < edge - 1]
            assert name["left"] == pytest.approx(frame["x"], abs=1)
            assert (shown[0]["left"], shown[-1]["right"]) == pytest.approx((name["right"], edge), abs=1)
    swipe(page, middle(page.locator("#replay .scroll")), 150, 0)
    assert page.locator("#replay .scroll").evaluate("node => node.scrollLeft < node.scrollWidth - node.clientWidth - 9")


@pytest.mark.parametrize("width", [320, 390, 768, 1280])
def test_nothing_is_cut_overprinted_or_wider_than_the_screen(report, open_page, width):
    report.tuning.metric = "RA"
    for group in (group for model in report.models for group in model.clusters):
        group.keywords = ["Donaudampfschifffahrtsgesellschaftskapitän" * 2] * 4
    page = open_page(width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    is_cut = "node => node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 1"
    texts = page.locator(".group li, .group h3, .key button, .verdict, th, td")
    assert texts.evaluate_all(f"nodes => nodes.filter({is_cut}).map(node => node.textContent)") == []
    for picture in page.locator("section:not(#map) svg").all():
        labels, frame = picture.locator("text").evaluate_all(BOXES), picture.bounding_box()
        assert not any(overlap(*pair) for pair in combinations(labels, 2))
        assert all(frame["x"] - 1 <= box["left"] < box["right"] <= frame["x"] + frame["width"] + 1 for box in labels)
