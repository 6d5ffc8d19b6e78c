"""What the first screen says."""

import pytest
from playwright.sync_api import expect

from offline.evaluation.intervals import Estimate


def replay_of(report):
    table = next(table for table in report.tables if table.protocol == "replay")
    return table, {row.name: row for row in table.rows}


def test_a_phones_first_screen_has_the_score_its_baseline_and_their_meaning_without_scripts(report, open_page):
    report.featured = ["learned"]
    table, rows = replay_of(report)
    card = open_page(390, java_script_enabled=False).locator(".verdict").first
    scores = [f"{rows[name].metrics['nDCG@10'].mean:.3f}" for name in ("learned", table.best_baseline)]
    expect(card.locator(".score b")).to_have_text(scores)
    expect(card).to_contain_text("Score (nDCG@10): 1 if what the reader opened comes first")
    expect(card).to_contain_text(f"Best baseline ({table.best_baseline}): ")
    box = card.bounding_box()
    assert box["y"] + box["height"] < 750


def test_it_opens_with_the_given_and_the_default_model_though_another_scores_higher(report, open_page):
    table, rows = replay_of(report)
    table.rows.sort(key=lambda row: row.name != "<b>pair</b>")
    rows["<b>pair</b>"].metrics["nDCG@10"] = Estimate(0.99, 0.98, 1)
    page = open_page()
    cards, given = page.locator(".verdict"), report.featured[0]
    expect(cards.first.locator(".score span")).to_have_text([given, "learned (default)", table.best_baseline])
    expect(cards.first).to_contain_text("<b>pair</b> scored highest here: 0.990")
    expect(cards.last).to_contain_text(f"“{given}” was left out of this test")
    assert "/home/ann" not in page.content()


@pytest.mark.parametrize(
    ("lead", "readers", "standing", "words"),
    [
        ((0.02, 0.01, 0.03), 50, "ahead", "ahead of the best baseline.Lead +0.020 (95% interval +0.010 to +0.030)"),
        ((-0.02, -0.03, -0.01), 50, "behind", "behind the best baseline.Lead −0.020 (95% interval −0.030 to −0.010)"),
        ((0.02, -0.01, 0.05), 50, "level", "not clearly better or worse"),
        ((0.02, 0.02, 0.02), 1, "unknown", "too few readers to judge"),
    ],
)
def test_the_card_and_the_table_claim_only_what_the_interval_shows(report, open_page, lead, readers, standing, words):
    table, rows = replay_of(report)
    rows["learned"].lead, table.readers = Estimate(*lead), readers
    page = open_page()
    expect(page.locator(".verdict").first.locator(".finding").last).to_contain_text(words)
    expect(page.locator("#replay tr", has_text="learned").locator("td").nth(1)).to_have_class(standing)
