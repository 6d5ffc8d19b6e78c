import time

import pytest

from tests.support.desk import act, article, headline
from tidings.brokers.settings import Topic
from tidings.codecs import codec
from tidings.engine.engine import Engine
from tidings.models import Model


def fail_when(monkeypatch, owner, name, is_cursed):
    original = getattr(owner, name)

    def failing(*arguments):
        if is_cursed(*arguments):
            raise ZeroDivisionError("our own fault")
        return original(*arguments)

    monkeypatch.setattr(owner, name, failing)


@pytest.mark.parametrize(
    ("topic", "value", "cause"),
    [
        (Topic.INTERACTIONS, b"{not json", "not JSON"),
        (Topic.INTERACTIONS, b"\xff\xfe", "not JSON"),
        (Topic.INTERACTIONS, None, "not JSON"),
        (Topic.INTERACTIONS, b"[" * 100_000, "not JSON"),
        (Topic.INTERACTIONS, b'{"user_id": "u"}', "article_id"),
        (Topic.INTERACTIONS, b'{"user_id": [], "article_id": "a0"}', "user_id"),
        (Topic.INTERACTIONS, b'{"user_id": "u", "article_id": "a0", "kind": "sneeze"}', "kind"),
        (Topic.INTERACTIONS, b'{"user_id": "u", "article_id": "a0", "at": 7}', "$.at"),
        (Topic.ARTICLES, b'{"article_id": "x", "expires_at": null}', "use `clear`"),
        (Topic.ARTICLES, b'{"article_id": "x"}', "title"),
        (Topic.ARTICLES, b'{"article_id": "x", "section": "sport"}', "title"),
        (Topic.ARTICLES, b'{"article_id": "x", "title": "t", "published_at": 4000000000}', "a year ahead"),
        (Topic.ARTICLES, None, "article_id"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_record_is_a_dead_letter_and_the_rest_flow_on(desk, topic, value, cause):
    desk.send(article(0), act("ada", 0))
    desk.send_raw(topic, [value])
    desk.tell(article(1), act("bob", 0))
    (letter,) = desk.dead_letters()
    assert cause in letter.pop("cause")
    assert letter == {"topic": topic.value, "partition": "0", "offset": "1", "key": None, "value": value}
    assert desk.list_of("ada") == desk.list_of("bob") == ["a1"]


@pytest.mark.parametrize("step", ["decode", "observe", "rank"])
def test_an_interaction_that_makes_our_code_raise_is_set_aside(desk, monkeypatch, step):
    curses = {
        "decode": (codec, "interaction_in", lambda record, *_: b"cursed" in record.value),
        "observe": (Engine, "observe", lambda *given: any(event.user_id == "cursed" for event in given[2])),
        "rank": (Engine, "rank", lambda _, readers, *__: "cursed" in readers.user_ids),
    }
    desk.stop()
    fail_when(monkeypatch, *curses[step])
    others = [f"u{number}" for number in range(20)]
    desk.send(article(0), article(1), *(act(user_id, 0) for user_id in [*others[:7], "cursed", *others[7:]]))
    desk.start()
    desk.tell(article(2))
    (letter,) = desk.dead_letters()
    assert (letter["key"], letter["offset"]) == (b"cursed", "7")
    assert "our own fault" in letter["cause"]
    assert all(sorted(desk.list_of(user_id)) == ["a1", "a2"] for user_id in others)


def test_an_article_that_cannot_be_embedded_is_reported_and_kept_without_a_cluster(desk, monkeypatch):
    fail_when(monkeypatch, Model, "embed", lambda _, texts: headline(3) in texts)
    desk.tell(*map(article, range(6)))
    assert [letter["key"] for letter in desk.dead_letters()] == [b"a3"]
    assert [name for name, facts in desk.facts().items() if facts["cluster"] < 0] == ["a3"]


def test_an_ill_formed_new_field_is_dropped_and_its_record_applies(desk, caplog):
    desk.tell(article(0, clear="sky"), act("ada", 1))
    assert (desk.list_of("ada"), desk.dead_letters()) == (["a0"], [])
    assert "without their `clear`" in caplog.text


def test_a_fault_that_is_no_records_doing_stops_the_worker_and_loses_nothing(desk, monkeypatch):
    with monkeypatch.context() as patch:
        fail_when(patch, Model, "embed", lambda *_: True)
        with pytest.raises(ZeroDivisionError):
            desk.tell(article(0), article(1))
    desk.start()
    assert (sorted(desk.facts()), desk.dead_letters()) == (["a0", "a1"], [])


def test_one_read_with_an_old_date_hides_the_article_from_nobody_else(desk):
    desk.tell(article(0), article(1), act("bob", 0, at=time.time() - 3000 * 86_400), act("ada", 1))
    assert (desk.list_of("ada"), desk.list_of("bob")) == (["a0"], ["a1"])


def test_a_field_whose_name_is_not_utf8_is_ignored_like_any_other(desk):
    desk.send_raw(Topic.ARTICLES, [b'{"article_id": "a0", "title": "T", "r\xe9gion": "nord"}'])
    desk.send_raw(Topic.INTERACTIONS, [b'{"user_id": "ann", "article_id": "a0", "r\xe9gion": "nord"}'])
    desk.settle()
    assert desk.facts()["a0"]["reads"] == 1
