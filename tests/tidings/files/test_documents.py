"""JSON in other shapes than an event file's."""

import gzip
import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidings.errors import TidingsError
from tidings.events import Article, Interaction
from tidings.files import opening

T = 1_705_304_520
RECORDS = {
    "event": {"type": "article", "article_id": "1", "title": "One", "published_at": T},
    "event without a type": {"article_id": "1", "title": "One", "published_at": T},
    "reddit": {"id": "1", "title": "One", "created_utc": T},
    "cms": {"id": 1, "type": "article", "headline": "One", "date": T, "related": [{"id": 2, "title": "Two"}]},
}
SHAPES = {
    "alone": lambda record: record,
    "array": lambda record: [record],
    "answer": lambda record: {"meta": {"total": 1}, "data": [record], "links": [{"rel": "next"}]},
    "one answer": lambda record: {"data": record},
    "feed": lambda record: {"title": "Our feed", "items": [record]},
    "listing": lambda record: {"kind": "Listing", "data": {"children": [{"kind": "t3", "data": record}]}},
    "search": lambda record: {"hits": {"hits": [{"_id": "x", "_source": record}]}},
    "pages": lambda record: [{"data": [record]}, {"data": []}],
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("record", RECORDS)
def test_a_record_is_found_in_any_envelope(read, record, shape):
    for indent in (None, 2):
        assert list(read({"a.json": json.dumps(SHAPES[shape](RECORDS[record]), indent=indent)})) == [
            Article("1", "One", T)
        ]


def test_documents_as_tools_write_them(read):
    one, two = {"id": 1, "title": "One", "date": T}, {"id": 2, "title": "Two", "date": T}
    forms = [
        f"{json.dumps(one, indent=2)}\n{json.dumps(two, indent=2)}\n",
        json.dumps({name: {"0": one[name], "1": two[name]} for name in one}),
        json.dumps({name: [one[name], two[name]] for name in one}),
        [one | {"section": float("nan")}, two],
    ]
    expected = [Article("1", "One", T), Article("2", "Two", T)]
    assert [list(read({"a.json": form})) for form in forms] == [expected] * len(forms)
    assert list(read({"a.json.gz": gzip.compress(json.dumps([one, two]).encode())})) == expected
    for indent in (None, 2):
        assert (
            list(read({"a.json": json.dumps([one, two], indent=indent).encode("utf-16")}, encoding="utf-16"))
            == expected
        )
    assert list(read({"a.json": "[]"})) == []


def test_several_arrays_must_be_chosen_from(obey):
    files = {"a.json": json.dumps({"posts": [RECORDS["cms"]], "reads": [{"user": "u", "item": 1, "ts": T}]})}
    assert obey(files, "several arrays", other=True) == [Article("1", "One", T), Interaction("u", "1", at=T)]


def test_articles_and_interactions_without_types_share_a_file(read):
    lines = [RECORDS["event without a type"], {"user_id": "u", "article_id": 1, "at": T, "kind": "like"}]
    log = read({"a.jsonl": lines})
    assert (list(log), log.skipped) == ([Article("1", "One", T), Interaction("u", "1", "like", T)], {})


def test_a_tracker_s_nested_records(obey):
    call = {"type": "track", "event": "Page View", "userId": "u", "timestamp": T, "properties": {"articleId": 1}}
    assert obey({"a.jsonl": [call, call]}, "nested") == [Interaction("u", "1", at=T)] * 2


def test_an_event_s_time_and_kind_under_other_names(obey):
    line = {"type": "interaction", "user_id": "u", "article_id": "1", "timestamp": T, "action": "like"}
    assert obey({"a.jsonl": [line, line]}, "'timestamp'.*'action'") == [Interaction("u", "1", "like", T)] * 2


def test_a_bad_document_is_named(read):
    with pytest.raises(TidingsError, match=r"a\.json, line 3: not JSON"):
        read({"a.json": '[\n{"title": "One"},\n{"title"'})
    with pytest.raises(TidingsError, match="record 2: not an object"):
        read({"a.json": '[{"title": "One"}, 7]'})
    with patch.object(opening, "MAX_DOCUMENT_BYTES", 10), pytest.raises(TidingsError, match="a line of its own"):
        read({"a.json.gz": gzip.compress(b'[{"title": "One"}]')})


_KEYS = st.sampled_from(
    ["id", "title", "user_id", "article_id", "date", "type", "data", "tags", "created_utc", "0", ""]
)
_PLAIN = st.sampled_from([None, True, 1, T, 1e30, "", "article", "One", "[", "\ud83d", "2024-01-15"])


@given(st.recursive(_PLAIN, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=5)))
def test_any_json_gives_events_or_a_message(read, value):
    try:
        log = read({"a.json": json.dumps(value)})
    except TidingsError:
        return
    assert len(list(log)) == len(log)
    assert "\n".join(log.report()).encode()


def test_a_document_of_columns(read):
    columns = {"id": [1, 2], "title": ["A", "B"], "section": ["sport", "arts"], "tags": [["x"], ["y", "z"]]}
    found = [(each.title, each.section, each.tags) for each in read({"posts.json": json.dumps(columns)})]
    assert found == [("A", "sport", ("x",)), ("B", "arts", ("y", "z"))]
