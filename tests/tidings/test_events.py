import json
from datetime import UTC, datetime, timedelta, timezone

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidings.errors import BadEventError
from tidings.events import (
    EARLIEST_TIME,
    LATEST_TIME,
    MAX_RECORD_BYTES,
    Article,
    Interaction,
    Request,
    convert,
    decode,
    time_of,
)
from tidings.updates import apply_update

ids = st.text(min_size=1, max_size=20)
seconds = st.integers(int(EARLIEST_TIME), int(LATEST_TIME))
times = st.none() | st.floats(EARLIEST_TIME, LATEST_TIME)
articles = st.builds(
    Article,
    article_id=ids,
    title=st.none() | ids,
    published_at=times,
    body=st.none() | st.text(),
    tags=st.none() | st.lists(ids).map(tuple),
    withdrawn=st.none() | st.booleans(),
)
interactions = st.builds(
    Interaction, ids, ids, st.sampled_from(["click", "like", "impression"]), times, st.none() | ids
)
requests = st.builds(Request, ids, ids, times, st.integers(1, 100), st.none() | st.lists(ids))
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes().map("{}Z".format),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def click(**fields):
    return json.dumps({"user_id": "u", "article_id": "a"} | fields).encode()


@given(articles | interactions | requests)
def test_an_event_survives_the_wire(event):
    record = msgspec.json.encode(event)
    assert decode(record, type(event)) == convert(json.loads(record), type(event)) == event


@given(seconds, st.integers(-12, 14))
def test_every_spelling_of_a_time_is_the_same_time(time, zone):
    moment = datetime.fromtimestamp(time, timezone(timedelta(hours=zone)))
    for spelling in (time, float(time), time * 1000, moment.isoformat(), f"{moment.astimezone(UTC):%FT%TZ}"):
        assert time_of(decode(click(at=spelling), Interaction)) == time


def test_integers_are_ids_and_nulls_and_unknown_fields_are_absent():
    assert decode(click(user_id=7, kind=None, at=None, extra={"x": 1}), Interaction) == Interaction("7", "a")
    record = b'{"request_id": 1, "user_id": 2, "n": 5.0, "candidates": [3, "04"]}'
    assert decode(record, Request) == Request("1", "2", n=5, candidates=["3", "04"])


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("user_id", value) for value in (None, "", "x" * 513, True, 1.5, ["u"])),
        *(("kind", value) for value in ("stare", "x" * 100_000, 1)),
        *(("at", value) for value in (0, -1, 5e9, 1e15, 10**400, True, "soon", [], "2024-01-02T03:04:05")),
        *(("at", value) for value in ("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_field_is_named_in_a_short_message(field, value):
    with pytest.raises(BadEventError, match=field) as caught:
        decode(click(**{field: value}), Interaction)
    assert len(str(caught.value)) < 300


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b"", "not JSON"),
        (b'{"user_id": "u"', "not JSON"),
        (click(at=float("nan")), "not JSON"),
        (b'{"user_id": "\xff", "article_id": "a"}', "not JSON"),
        (b'{"user_id": "\\ud800", "article_id": "a"}', "not JSON"),
        (b'{"extra": ' + b"[" * 100_000, "not JSON"),
        (b"[]", "Expected `object`"),
        (b"null", "Expected `object`"),
        (click(extra="x" * MAX_RECORD_BYTES), "the limit is"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_record_gives_its_cause(record, cause):
    with pytest.raises(BadEventError, match=cause):
        decode(record, Interaction)


@given(articles | interactions | requests, st.data())
def test_any_value_in_any_field_is_refused_or_gives_a_valid_event(event, data):
    field = data.draw(st.sampled_from(event.__struct_fields__))
    record = json.dumps(msgspec.to_builtins(event) | {field: data.draw(json_values)}).encode()
    try:
        decoded = decode(record, type(event))
    except BadEventError:
        return
    assert msgspec.json.decode(msgspec.json.encode(decoded), type=type(event)) == decoded


@given(articles, articles)
def test_an_update_changes_the_fields_it_gives_and_no_others(article, update):
    update.article_id = article.article_id
    updated = apply_update(article, update)
    for field in Article.__struct_fields__:
        given_value = getattr(update, field)
        assert getattr(updated, field) == (getattr(article, field) if given_value is None else given_value)
