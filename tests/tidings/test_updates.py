from tidings.events import Article
from tidings.updates import apply_update


def test_a_late_update_sets_only_the_fields_that_no_later_one_has():
    late = Article("a", "Old title", section="home")
    assert apply_update(Article("a", "New title"), late, {"title"}) == Article("a", "New title", section="home")
