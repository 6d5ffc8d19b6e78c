"""What readers' lists hold, and when they are sent."""

import math
import random
import time
from collections import Counter

import pytest

from tests.support.desk import act, article, headline, ids, small_model
from tidings.brokers.settings import Topic
from tidings.rules import Rule


def rule(action, number, seconds=3600):
    return Rule(rule_id=action, action=action, article_id=f"a{number}", until=time.time() + seconds)


def test_a_list_holds_nothing_that_it_must_not(desk):
    now = time.time()
    desk.tell(
        *map(article, range(9)),
        article(10, published_at=now + 600),
        article(11, published_at=now - 60, expires_at=now - 1),
        article(12, withdrawn=True),
    )
    kinds = ["click", "comment", "publish", "like", "share", "dislike", "impression"]
    desk.tell(*(act("ada", number, kind) for number, kind in enumerate(kinds)))
    assert sorted(desk.list_of("ada")) == ["a6", "a7", "a8"]


@pytest.mark.parametrize("seed", range(3))
def test_no_list_holds_an_earlier_read_and_no_last_list_a_withdrawn_article(desk, seed):
    rng, barred, withdrawn, seen = random.Random(seed), {}, set(), Counter()
    for _ in range(12):
        gone = rng.randrange(30)
        acts = [act(f"u{rng.randrange(5)}", rng.randrange(30), rng.choice(["click", "dislike"])) for _ in range(3)]
        desk.send(*acts)
        desk.tell({"article_id": f"a{gone}", "withdrawn": True}, *(article(rng.randrange(30)) for _ in range(4)))
        withdrawn.add(f"a{gone}")
        for event in acts:
            barred.setdefault(event["user_id"], set()).add(event["article_id"])
        for user_id, lists in desk.all_lists().items():
            assert not barred[user_id] & {name for each in lists[seen[user_id] :] for name in ids(each)}
            assert not withdrawn & set(ids(lists[-1]))
            assert [each.version for each in lists] == sorted({each.version for each in lists})
            seen[user_id] = len(lists)
    assert any(desk.list_of(user_id) for user_id in barred)


def test_repeats_count_once_and_impressions_are_not_reads(desk):
    desk.tell(*map(article, range(3)), act("ada", 0), act("ada", 0), act("ada", 1, "impression"))
    desk.tell(act("ada", 0, "like"), act("ada", 1, "impression"), act("bob", 0))
    ada, facts = desk.readers("ada")["ada"], desk.facts()
    assert (ada["reads"], ada["membership"]) == (1, {facts["a0"]["cluster"]: math.log(2)})
    assert [(facts[name]["reads"], facts[name]["shown"]) for name in ("a0", "a1")] == [(2, 0), (0, 2)]


def test_a_read_before_its_article_counts_when_the_article_comes(desk):
    desk.tell(act("ada", 0))
    assert desk.readers("ada")["ada"]["membership"] == {}
    desk.tell(article(0), article(1))
    assert desk.readers("ada")["ada"]["membership"] == {desk.facts()["a0"]["cluster"]: math.log(2)}
    assert (desk.facts()["a0"]["reads"], desk.list_of("ada")) == (1, ["a1"])


def test_with_no_model_a_new_reader_gets_what_is_popular_and_every_read_is_kept(idle_desk):
    idle_desk.start()
    idle_desk.tell(*map(article, range(20)), *(act(f"u{reader}", 7) for reader in range(30)))
    idle_desk.tell(act("ada", 0, "impression"))
    assert idle_desk.list_of("ada")[0] == "a7"
    idle_desk.use(small_model())
    idle_desk.settle()
    assert idle_desk.readers("u0")["u0"]["membership"] == {idle_desk.facts()["a7"]["cluster"]: math.log(2)}
    assert idle_desk.all_lists()["ada"][-1].model == small_model().id


def test_an_update_keeps_omitted_fields_and_changed_text_is_embedded_again(desk):
    desk.tell(article(0, section="sport", url="https://example.org/0"), article(1))
    before = desk.facts()
    desk.tell({"article_id": "a0", "title": headline(1)})
    assert before["a0"]["cluster"] != before["a1"]["cluster"]
    assert desk.facts()["a0"] == before["a0"] | {"title": headline(1), "cluster": before["a1"]["cluster"]}


def test_a_new_article_is_pushed_and_a_withdrawn_one_leaves(desk):
    desk.tell(article(0), article(1), article(2), act("ada", 0))
    desk.tell(article(3))
    assert sorted(desk.list_of("ada")) == ["a1", "a2", "a3"]
    desk.tell({"article_id": "a1", "withdrawn": True})
    desk.send_raw(Topic.ARTICLES, [None], [b"a2"])
    desk.settle()
    assert desk.list_of("ada") == ["a3"]
    desk.tell(article(1), article(2))  # a deleted one is published anew, and a withdrawn one stays so
    assert sorted(desk.list_of("ada")) == ["a2", "a3"]


def test_only_lists_that_changed_are_pushed(desk):
    desk.tell(article(0), article(1), act("ada", 0), act("bob", 1))
    desk.tell({"article_id": "a0", "withdrawn": True})
    desk.tell({"article_id": "a1", "url": "https://example.org/1"})
    assert {name: list(map(ids, lists)) for name, lists in desk.all_lists().items()} == {
        "ada": [["a1"]],
        "bob": [["a0"], []],
    }


def test_pushes_can_be_turned_off(idle_desk):
    idle_desk.start(push_rate=0)
    idle_desk.tell(article(0), act("ada", 0))
    idle_desk.tell(article(1))
    assert idle_desk.list_of("ada") == []


def test_an_embargo_and_an_expiry_are_pushed_with_no_event(desk):
    then = time.time() + 1
    desk.tell(article(0), article(1, published_at=then), article(2, expires_at=then), act("ada", 0))
    desk.until(lambda: desk.list_of("ada") == ["a1"])
    for ranked in desk.all_lists()["ada"]:
        assert ids(ranked) == (["a2"] if ranked.at < then else ["a1"])
        assert ranked.at >= then or ranked.valid_until == then


def test_rules_are_pushed_and_so_is_their_end(desk):
    desk.tell(*map(article, range(4)), act("ada", 0))
    first, *_, last = desk.list_of("ada")
    desk.run(desk.control.set_rule(rule("pin", last[1:])))
    desk.until(lambda: desk.list_of("ada")[0] == last)
    desk.run(desk.control.set_rule(rule("block", first[1:], seconds=1)))
    desk.until(lambda: first not in desk.list_of("ada"))
    desk.until(lambda: first in desk.list_of("ada"))
