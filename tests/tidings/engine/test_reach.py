import pytest

from tidings.engine.reach import reach_of
from tidings.engine.settings import DAY
from tidings.rules import Rule


@pytest.mark.parametrize(
    ("action", "target", "matches", "warning"),
    [
        ("block", {"section": "business"}, 2, None),
        ("boost", {"section": "business"}, 1, None),
        ("block", {"section": "Business"}, 0, "no article has the section “Business”; did you mean “business”?"),
        ("boost", {"tag": "busines"}, 0, "no article has the tag “busines”; did you mean the section “business”?"),
        ("boost", {"tag": "history"}, 0, "none of the 1 articles that it names can be recommended now"),
        ("pin", {"article_id": "old"}, 0, "the article cannot be recommended, because it is over 90 days old"),
        ("pin", {"article_id": "Rates rise "}, 0, "no article has the id “Rates rise ”; did you mean “new”?"),
        ("pin", {"article_id": "what"}, 0, "no article has the id “what”"),
    ],
)
def test_a_rule_that_matches_nothing_says_why(new_site, action, target, matches, warning):
    site = new_site()
    site.publish("new", section="business", title="Rates rise")
    site.publish("old", section="business", tags=("history",), published_at=site.now - 100 * DAY)
    site.engine.editorial.replace([rule := Rule(rule_id="r", action=action, until=2e9, **target)])

    assert reach_of(site.engine, rule, site.now) == (matches, warning)
