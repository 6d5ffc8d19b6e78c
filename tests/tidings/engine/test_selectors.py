import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tidings.engine.preferences import Preferences
from tidings.engine.query import Query
from tidings.engine.reach import doubts
from tidings.selectors import parse

VALUES = st.sampled_from(["a", "b", "1", 1, 2.5, 0, True, False])
FIELDS = st.fixed_dictionaries(
    {"attributes": st.dictionaries(st.sampled_from("xy"), VALUES | st.sampled_from([("a", "b"), ("b",), ()]))},
    optional={"section": st.sampled_from("ab"), "tags": st.sampled_from([("a",), ("a", "b"), ()])},
)
RANGES = st.dictionaries(st.sampled_from(["gte", "gt", "lte", "lt"]), st.sampled_from([0, 1, 2.5]), min_size=1)
CONDITIONS = st.one_of(
    st.dictionaries(st.sampled_from(["section", "tags"]), st.sampled_from(["a", ["a", "b"], None]), min_size=1),
    st.dictionaries(
        st.sampled_from(["attributes.x", "attributes.y"]),
        VALUES | st.none() | st.lists(VALUES, max_size=2) | RANGES,
        min_size=1,
    ),
)
WHERES = st.recursive(
    CONDITIONS,
    lambda parts: st.one_of(
        st.builds(lambda own, part: own | {"not": part}, CONDITIONS | st.just({}), parts),
        st.fixed_dictionaries({"any": st.lists(parts, min_size=1, max_size=3)}),
    ),
    max_leaves=4,
)


def matches(fields, where):
    def holds(key, wanted):
        if key in ("not", "any"):
            return not matches(fields, wanted) if key == "not" else any(matches(fields, each) for each in wanted)
        value = fields["attributes"].get(key[-1]) if "." in key else fields.get(key)
        if isinstance(wanted, dict):
            tests = {"gte": float.__ge__, "gt": float.__gt__, "lte": float.__le__, "lt": float.__lt__}
            return type(value) in (int, float) and all(tests[name](float(value), end) for name, end in wanted.items())
        values = (value or [None]) if isinstance(value, tuple) else [value]
        choices = wanted if isinstance(wanted, list) else [wanted]
        return any(a == b and isinstance(a, bool) == isinstance(b, bool) for a in values for b in choices)

    return all(holds(*each) for each in where.items())


@given(
    st.lists(st.tuples(st.integers(0, 7), FIELDS), min_size=1, max_size=14), st.lists(WHERES, min_size=1, max_size=3)
)
def test_a_selector_gives_what_a_plain_reading_of_it_gives_as_articles_are_edited(new_site, edits, wheres):
    site, articles = new_site(), {}
    for step, (number, fields) in enumerate(edits):
        site.publish(f"a{number}", **fields)
        articles[f"a{number}"] = fields
        if step == 9:
            site.publish("gone")
            site.engine.catalogue.remove(["gone"])  # rows move
        for where in wheres[: 1 + step % 3]:  # so that some are mended after several edits
            wanted = {name for name, each in articles.items() if matches(each, where)}
            assert set(site.list_for("u", Query(where=parse(where)))) == wanted


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ({"premium": True}, "as in `attributes.premium`"),
        ({"section": 7}, "`section` cannot be 7"),
        ({"section": {"gte": 1}}, "takes a value or an array"),
        ({"attributes.words": {"over": 1}}, "gte"),
        ({"attributes.words": {"gte": "many"}}, "needs a number"),
        ({"attributes.x": [["a"]]}, "cannot be"),
        ({"published_at": {"gte": "yesterday"}}, "RFC 3339"),
        ({"not": []}, "a selector is an object"),
        ({"not": {}}, "needs a condition"),
        ({"any": {"section": "a"}}, "takes an array"),
        ({"tags": list(map(str, range(1001)))}, "1,000 values"),
        ({"any": [{"any": [{"section": "a"}] * 100}] * 2}, "100 conditions"),
        ({"not": {"not": {"not": {"not": {"not": {"not": {"not": {"not": {"tags": "a"}}}}}}}}}, "8 levels"),
    ],
)
def test_a_bad_selector_is_refused_with_its_cause(where, cause):
    with pytest.raises(ValueError, match=cause):
        parse(where)


def test_times_have_the_spellings_of_events():
    assert parse({"published_at": {"gte": "2023-11-14T22:13:20Z"}}) == parse({"published_at": {"gte": 1.7e12}})


def test_a_field_that_no_article_has_is_named_with_what_was_meant(new_site):
    (site := new_site()).publish("a", attributes={"premium": True})
    flagged, misspelt = (
        Query(where=parse({f"attributes.{key}": True, "section": "a"})) for key in ("premium", "premum")
    )
    assert doubts(site.engine, flagged) == []
    assert doubts(site.engine, misspelt, suggests=True) == [
        "no article has the field “attributes.premum”; did you mean “attributes.premium”?"
    ]
    site.publish("a", attributes={"premium": 1})
    assert doubts(site.engine, flagged) == [
        "some articles have “attributes.premium” as a number, which never matches a boolean"
    ]
    site.publish("a")
    assert doubts(site.engine, flagged) == ["no article has the field “attributes.premium”"]


@given(
    st.sampled_from(["attributes.x", "priority", "published_at", "article_id"]),
    st.integers(-(2**66), 2**66) | st.floats(),
    st.booleans(),
)
@example("attributes.x", -(10**19), False)
@example("published_at", 10**20, True)
def test_a_selector_that_is_accepted_can_be_stored(field, number, is_bound):
    try:
        selector = parse(where := {field: {"gte": number} if is_bound else number})
    except ValueError:
        return
    assert Preferences.of([where], []).followed == (selector,)
