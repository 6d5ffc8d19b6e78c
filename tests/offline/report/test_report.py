"""The report's tables, maps and cards in a real browser, on screen and on paper."""

import json
import math
import re
from itertools import combinations

import pytest
from playwright.sync_api import expect


def centre(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def luminance(colour):
    channels = [int(channel) / 255 for channel in re.findall(r"\d+", colour)]
    return sum(weight * channel**2.2 for weight, channel in zip((0.2126, 0.7152, 0.0722), channels, strict=True))


def style(page, selector, name):
    return page.locator(selector).first.evaluate("(node, name) => getComputedStyle(node)[name]", name)


def test_the_page_shows_the_figures_of_the_json(open_page, tmp_path):
    page, figures = open_page(), json.loads((tmp_path / "report.json").read_bytes())
    assert page.evaluate("report") == figures
    assert len(figures["tables"]) >= 3
    for table in figures["tables"]:
        for line, row in zip(page.locator(f"#{table['protocol']} tbody tr").all(), table["rows"], strict=True):
            expect(line.locator("th")).to_have_text(row["name"])
            expect(line.locator("td").first).to_contain_text(f"{abs(row['metrics'][table['headline']]['mean']):.3f}")
        expect(page.locator(f"#{table['protocol']} polyline").first).to_be_attached()
    expect(page.locator("#clustering .point")).to_have_count(12)


def test_every_column_and_baseline_is_explained(open_page):
    cards = open_page().locator(".card:has(table)").all()
    assert len(cards) >= 4
    for card in cards:
        terms = card.locator("thead th, th.baseline span:last-child").evaluate_all(
            "nodes => nodes.map(node => node.firstChild.textContent.replace(/^MAP@.*/, 'MAP'))"
        )
        assert set(terms) <= set(card.locator("dt").all_text_contents())


def test_a_slice_too_small_to_score_is_named_and_has_no_column(report, open_page):
    table = next(table for table in report.tables if table.protocol == "replay")
    assert "new readers" in table.small_slices
    table.small_slices = {"new readers": 1}
    page = open_page()
    expect(page.locator("#replay")).to_contain_text("Too few to score apart: new readers (1 read).")
    expect(page.locator("#replay thead")).not_to_contain_text("new readers")


def test_clustering_gives_chance_and_says_which_model_it_shows(report, open_page):
    page, chance = open_page(), report.models[0].cluster_agreement.shuffled_nmi
    expect(page.locator("#clustering tbody tr").first).to_contain_text(f"chance {chance:.3f}")
    for section in ("#clustering", "#map", "#groups"):
        expect(page.locator(section)).to_contain_text(f"{report.featured[0]}, as tested under “Replay”")
    page.locator("#map").get_by_role("button", name="learned").click()
    expect(page.locator("#map")).to_contain_text("From learned, as tested")


def test_headlines_and_labels_stay_text(open_page, markup):
    page = open_page()
    expect(page.locator(".source")).to_have_text(markup)
    expect(page.locator(".note").last).to_have_text(markup)
    page.get_by_role("button", name="Topics", exact=True).click()
    expect(page.locator("#groups li").first).to_contain_text(markup)
    page.get_by_role("button", name="By section").click()
    expect(page.locator("#map .key")).to_contain_text("<i>sport</i>")


def test_only_the_picked_group_answers_the_pointer(open_page, markup):
    page = open_page()
    page.get_by_role("button", name="By section").click()
    page.locator("#map .key button", has_text="sport").click()
    tooltip = page.locator("#map .tooltip")
    page.locator("#map .point").first.hover(force=True)
    expect(tooltip).to_contain_text(markup)
    for dimmed in page.locator("#map .dimmed").all()[::10]:
        page.mouse.move(*centre(dimmed.bounding_box()))
        assert tooltip.is_hidden() or "Section: <i>sport</i>" in tooltip.text_content()
    expect(page.locator("#map .dimmed").first).to_be_attached()
    page.locator("#map .key button", has_text="sport").click()
    expect(page.locator("#map .dimmed")).to_have_count(0)


def test_the_arrow_keys_step_through_a_charts_points(open_page):
    page = open_page()
    page.locator("#replay .chart").focus()
    for place in (1, 2):
        page.keyboard.press("ArrowRight")
        expect(page.locator("#replay .tooltip")).to_contain_text(f"at place {place}")
    page.keyboard.press("Escape")
    expect(page.locator("#replay .tooltip")).to_be_hidden()


def test_no_two_of_the_default_number_of_clusters_look_alike(open_page):
    looks = open_page().evaluate(r"Array.from({length: 32}, (_, index) => oklab(colour(index).match(/\d+/g)))")
    assert min(math.dist(*pair) for pair in combinations(looks, 2)) > 0.07  # 0.02 can just be noticed


def test_a_model_without_topics_says_so(report, open_page):
    model = next(model for model in report.models if model.name == report.featured[0])
    model.topics, model.topic_count, model.topic_agreement = [], 0, None
    page = open_page()
    page.get_by_role("button", name="Topics", exact=True).click()
    expect(page.locator("#groups")).to_contain_text("It has no topics.")


@pytest.mark.parametrize(("missing", "last"), [("tables", "Clusters and topics"), ("models", "Unread articles")])
def test_a_report_without_reads_or_without_texts_has_the_rest(report, open_page, missing, last):
    setattr(report, missing, [])
    if missing == "tables":
        for model in report.models:
            model.protocol = None
    expect(open_page().locator("nav a").last).to_have_text(last)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_in_the_readers_theme(open_page, scheme):
    page = open_page(color_scheme=scheme)
    card = luminance(style(page, ".card", "backgroundColor"))
    assert (card < 0.1) == (scheme == "dark")
    inks = [style(page, selector, "color") for selector in ("h1", "td small", "summary", ".finding strong")]
    for ink in map(luminance, [*inks, style(page, "svg text", "fill")]):
        assert (max(ink, card) + 0.05) / (min(ink, card) + 0.05) > 4.5


def test_paper_is_light_and_has_every_legend_column_and_explanation(open_page):
    page = open_page(690, color_scheme="dark")  # A4 within its margins
    page.locator("#map").get_by_role("button", name="learned").click()
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert style(page, "body", "backgroundColor") == "rgb(255, 255, 255)"
    assert style(page, ".key .dot", "printColorAdjust") == "exact"
    expect(page.locator(".key button").last).to_be_visible()
    expect(page.locator("#replay dd").first).to_be_visible()
    overflows = "node => node.scrollHeight > node.clientHeight + 1 || node.scrollWidth > node.clientWidth + 1"
    assert not page.locator(".key, .scroll").evaluate_all(f"nodes => nodes.some({overflows})")
