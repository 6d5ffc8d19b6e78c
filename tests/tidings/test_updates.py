from hypothesis import given
from hypothesis import strategies as st

from tidings.events import Article
from tidings.state.merging import Origin, StoredArticle, merge
from tidings.updates import apply_update, surplus_attributes


def test_a_late_update_sets_only_the_fields_that_no_later_one_has():
    late = Article("a", "Old title", section="home")
    assert apply_update(Article("a", "New title"), late, {"title"}) == Article("a", "New title", section="home")


UPDATES = [
    Article("a", attributes={"old": 1, "kept": 1}),
    Article("a", clear=("attributes",), attributes={"kept": 2}),
    Article("a", attributes={"gone": 3, "new": 3}),
    Article("a", attributes={"gone": None}),
]


@given(st.permutations(range(len(UPDATES))))
def test_attributes_merge_by_key_whichever_partition_is_read_first(order):
    stored = StoredArticle.unknown("a")
    for number in order:
        stored = merge(stored, UPDATES[number], Origin(number, 0, 0), 1e9 + number, 1e9)
    assert stored.article.attributes == {"kept": 2, "new": 3}


def test_updates_cannot_grow_an_article_past_its_limits():
    full = Article("a", attributes={str(key): "x" * 4000 for key in range(8)})
    update = Article("a", attributes={"0": "short", "large": "y" * 4096, "larger": "z" * 4096, "flag": True})
    after = apply_update(full, update)
    assert surplus_attributes(after, update) == ["larger"]
    assert after.attributes == full.attributes | {"0": "short", "large": "y" * 4096, "flag": True}
