import json
import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tidings.brokers.settings import KafkaSettings
from tidings.codecs.codec import Codec
from tidings.errors import TidingsError
from tidings.events import Article, Interaction
from tidings.settings import read_settings_file
from tidings.updates import deletion

AT = 1772433000.0
STORIES = {
    "skip": "type != 'story'",
    "fields": {
        "article_id": "id",
        "title": "headlines.basic",
        "published_at": "dates.first",
        "tags": "topics[].name",
        "withdrawn": "status == 'pulled'",
        "attributes": {"premium": "paywall == 'hard'", "author": "credits[0]"},
    },
}
CLICKS = {"fields": {"user_id": "who", "article_id": "what", "kind": "how", "at": "when", "previous_id": "cookie"}}


def test_an_articles_fields_are_found_and_no_others_are_taken(reading):
    story = {"type": "story", "id": 7, "headlines": {"basic": "Ferry"}, "dates": {"first": "2026-03-02T06:30:00Z"}}
    story |= {"topics": [{"name": "sea"}], "paywall": "hard", "priority": 1, "body": "x" * 600_000}
    assert reading("articles", STORIES)(story) == Article(
        "7", "Ferry", AT, tags=("sea",), withdrawn=False, attributes={"premium": True}
    )


def test_a_record_is_passed_over_or_refused_like_our_own(reading):
    read = reading("articles", STORIES)
    assert read({"type": "video"}) is None
    assert "`article_id`" in read({"type": "story"})
    assert "`$.published_at`" in read({"type": "story", "id": 1, "dates": {"first": "yesterday"}})
    assert "not JSON" in read(b"<xml>")
    assert "avro" in read(b"\0\0\0\0\1")
    assert "Expected `object`" in read([1])
    assert read({"type": "story", "id": 1, "credits": [{"nested": 1}]}).attributes == {"premium": False}
    assert list(read.dropped) == ["attributes.author"]


def test_without_fields_a_source_has_our_own_names(reading):
    read = reading("interactions", {"skip": "bot"})
    assert read({"user_id": 1, "article_id": 2, "at": AT}) == Interaction("1", "2", at=AT)
    assert read({"user_id": 1, "article_id": 2, "kind": "Page View"}).kind == "click"
    assert read({"user_id": 1, "kind": "preferences", "mute": [{"section": "sport"}]}).mute == ({"section": "sport"},)
    assert read({"user_id": 1, "article_id": 2, "bot": True}) is None


def test_kinds(reading):
    def kind(word, **kinds):
        event = reading("interactions", CLICKS | {"kinds": kinds})({"who": "u", "what": "a", "how": word})
        return getattr(event, "kind", event)

    assert [kind("Thumbs Up", thumbs_up="like"), kind(2, **{"2": "share"}), kind("view")] == ["like", "share", "click"]
    assert [kind("ping", ping="skip"), kind("view", **{"*": "skip"})] == [None, None]
    assert "`sources.interactions.kinds`" in kind("ping")
    assert "is no kind" in kind(None)


def test_only_an_identify_with_two_ids_merges(reading):
    read = reading("interactions", CLICKS | {"kinds": {"login": "identify"}})
    login = {"who": 7, "how": "login", "when": AT}
    assert read(login | {"cookie": "c"}) == Interaction("7", kind="identify", at=AT, previous_id="c")
    assert [read(login), read(login | {"cookie": "7"}), read(login | {"cookie": ""})] == [None] * 3
    assert read(login | {"how": "read", "what": "a", "cookie": "c"}).previous_id is None
    assert "`user_id`" in read({"how": "login", "cookie": "c"})


def test_an_id_is_taken_from_a_url_or_else_the_url_finds_the_article(reading):
    read = reading("interactions", {"fields": {"user_id": "u", "article_id": r"match(page, '-(\d+)$')", "url": "page"}})
    assert read({"u": 1, "page": "https://news.example/strike-123"}).article_id == "123"
    assert read({"u": 1, "page": "https://news.example/ferry"}).article_id == "ferry"
    assert [read({"u": 1, "page": "https://news.example/"}), read({"u": 1})] == [None, None]
    assert "`sources.interactions.fields.article_id`" in read({"u": 1, "page": 5})


def test_keys_headers_and_json_inside_json(reading):
    fields = {"user_id": "_key", "article_id": "from_json(payload).id", "context": {"app": "_headers.app"}}
    event = reading("interactions", {"fields": fields})({"payload": '{"id": 3}'}, key=b"ada", headers=[("app", b"ios")])
    assert (event.user_id, event.article_id, event.context) == ("ada", "3", {"app": "ios"})


def test_tombstones(reading):
    assert reading("articles", STORIES)(None, key=b"7") == deletion("7")
    assert reading("articles", STORIES | {"deleted_id": "from_json(_key).id"})(None, key=b'{"id": 7}') == deletion("7")
    assert reading("articles", STORIES | {"deleted_id": ""})(None, key=b"7") is None
    assert reading("interactions", CLICKS)(None, key=b"7") is None


@pytest.mark.parametrize(
    ("deleted_id", "key"),
    [("_key", b'{"id": 7}'), ("_key", b'"a7"'), ("_key", (7).to_bytes(8)), ("from_json(_key)", b'{"id": 7}')],
)
def test_a_tombstone_whose_key_is_no_id_is_refused(reading, deleted_id, key):
    assert "`sources.articles.deleted_id`" in reading("articles", STORIES | {"deleted_id": deleted_id})(None, key=key)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3) | st.sampled_from(["read", "identify"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.dictionaries(st.sampled_from(list(CLICKS["fields"].values())), VALUES))
def test_no_record_makes_our_code_fail(reading, record):
    assert "failed" not in str(reading("interactions", CLICKS)(record))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"fields": {"user_id": "a.", "url": "b"}}, "`sources.interactions.fields.user_id` = 'a.' is not a JMESPath"),
        ({"skip": "lower(a)"}, "there is no function lower"),
        ({"skip": "a[?match(b)]"}, "takes 2"),
        ({"skip": "match(a, '(')"}, "unterminated"),
        ({"fields": {"user": "a"}}, "has 'user', which is none of user_id"),
        ({"fields": {"url": "a"}}, "where `user_id` is"),
        ({"fields": {"user_id": "a"}}, "where `article_id` or `url` is"),
        ({"fields": {"user_id": {"a": "b"}}}, "not a table"),
        ({"fields": {"user_id": "a", "url": "b"}, "kinds": {"a": "like"}}, "where `kind` is"),
        ({"kinds": {"a": "love"}}, "has 'love'"),
        ({"feilds": {}}, "unknown field `feilds`"),
        ({"topic": "a b"}, "topic"),
        ({"topic": "user-interaction"}, "cannot be a source"),
        ({"topic": "recommendations.front"}, "cannot be a source"),
    ],
)
def test_a_wrong_setting_is_named_before_any_record_is_read(reading, source, message):
    with pytest.raises(TidingsError, match=message) as raised:
        reading("interactions", source)
    assert "\n" not in str(raised.value)


def test_the_file_and_the_variable_say_the_same(tmp_path, monkeypatch):
    (path := tmp_path / "t.toml").write_text('[sources.articles]\ntopic = "cms"\nfields.attributes.paid = "p"')
    from_file = KafkaSettings.load(file := read_settings_file(path))
    monkeypatch.setenv("TIDINGS_SOURCES", json.dumps(file["sources"]))
    assert KafkaSettings.load() == from_file != KafkaSettings()
    with pytest.raises(TidingsError, match="bad setting"):
        KafkaSettings.load(sources="cms")


def test_the_manuals_settings_are_valid():
    page = (Path(__file__).parents[3] / "docs" / "topics.md").read_text()
    for text in re.findall(r"```toml\n(\[sources.*?)```", page, re.DOTALL):
        kafka = KafkaSettings.load(tomllib.loads(text))
        Codec(kafka).use(kafka.sources)
