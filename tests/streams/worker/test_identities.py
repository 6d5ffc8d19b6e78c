import pytest

from tests.support.desk import act, article, ids, small_model
from tidings.brokers.settings import PlacementTopic, Topic
from tidings.events import RankedList, decode
from tidings.placements import Limit, Placement
from tidings.rules import Rule
from tidings.state.export import export_all
from tidings.state.readers import count_readers

SPORT = {"section": "s0"}


def identify(user_id, previous_id):
    return {"user_id": user_id, "kind": "identify", "previous_id": previous_id}


@pytest.fixture(params=["idle_desk", "real_desk"])
def paper(request):
    """Ann has read a1 as a cookie and a2 as herself, has logged in, and mutes the section of a0, a4 and so on."""
    desk = request.getfixturevalue(request.param)
    desk.use(small_model())
    desk.start()
    desk.tell(*(article(number, section=f"s{number % 4}") for number in range(12)))
    desk.tell(
        act("cookie", 1), act("ann", 2), act("bob", 3), {"user_id": "cookie", "kind": "preferences", "mute": [SPORT]}
    )
    desk.tell(identify("ann", "cookie"))
    desk.tell(identify("bob", "cookie"))
    return desk


def reads(desk):
    return [each["reads"] for each in desk.readers("ann", "cookie", "bob").values()]


def test_a_merge_and_its_preferences_outlive_redis_and_the_interaction_topic(paper):
    assert reads(paper) == [2, 2, 1]
    paper.tell(act("cookie", 5))
    assert set(paper.list_of("ann")) == set(paper.list_of("cookie")) == {f"a{n}" for n in (3, 6, 7, 9, 10, 11)}

    paper.stop()
    before = paper.readers("ann", "cookie", "bob")
    paper.restore()
    paper.start()
    assert paper.readers("ann", "cookie", "bob") == before

    paper.stop()
    paper.expire(Topic.INTERACTIONS)
    paper.restore()
    paper.start()
    paper.tell(identify("bob", "cookie"), act("cookie", 3))
    assert reads(paper) == [1, 1, 0]
    assert not {"a0", "a4", "a8", "a3"} & set(paper.list_of("ann"))


def test_erasing_either_id_covers_both_through_a_rebuild_and_a_merge_that_still_waits(paper):
    paper.tell(act("tablet", 7))
    paper.stop()
    paper.send(identify("ann", "tablet"))
    assert set(paper.run(paper.control.forget("cookie"))) == {"ann", "cookie", "tablet"}
    for _ in range(2):
        paper.start()
        assert paper.run(count_readers(paper.store)) == 1
        assert [paper.all_lists()[name][-1] for name in ("ann", "cookie", "tablet")] == [None] * 3
        assert not any({record.key: record.value for record in paper.records(Topic.IDENTITIES)}.values())
        paper.stop()
        paper.restore()


def test_an_export_has_the_events_of_every_id_and_nobody_elses(paper):
    paper.tell({"user_id": "cookie", "at": "never"}, {"user_id": "bob", "at": "never"})
    held = paper.run(export_all(paper.control, "cookie"))
    assert (held["user_id"], list(held["merged_ids"]), held["preferences"].mute) == ("ann", ["cookie"], [SPORT])
    assert sorted((each.article_id, each.kind) for each in held["interactions"]) == [("a1", "click"), ("a2", "click")]
    assert sorted(event.get("kind", "") for event in held["events"]) == [
        "",
        "click",
        "click",
        "identify",
        "preferences",
    ]
    assert {each["user_id"] for each in held["lists"]} == {"ann", "cookie"}
    assert [each["user_id"] for each in held["dead_letters"]] == ["cookie"]


def test_an_export_has_nothing_of_the_erased_person_who_had_the_browser_before(paper):
    paper.run(paper.control.forget("ann"))
    paper.wait(0.01)
    paper.tell(identify("carl", "cookie"), act("cookie", 9))
    held = paper.run(export_all(paper.control, "carl"))
    assert {event.get("article_id") for event in held["events"]} == {None, "a9"}


def test_a_streamed_placement_has_pushes_retractions_and_erasures(paper):
    def last(user_id):
        values = [each.value for each in paper.records(PlacementTopic("front")) if each.key == user_id.encode()]
        return values and values[-1] and decode(values[-1], RankedList)

    placement = Placement(n=6, stream=True, limits=(Limit(by="section", max=1),))
    paper.run(paper.control.write(paper.run(paper.control.placement_records("front", placement))))
    first = paper.until(lambda: last("ann"))
    assert (first.placement, sorted(int(name[1:]) % 4 for name in ids(first))) == ("front", [1, 2, 3])

    paper.stop()
    paper.start(push_rate=0)
    paper.run(paper.control.set_rule(Rule(rule_id="r", action="block", until=4e9, where={"attributes.disputed": True})))
    paper.settle()
    paper.tell({"article_id": ids(first)[0], "attributes": {"disputed": True}})
    paper.until(lambda: ids(first)[0] not in ids(last("ann")))

    paper.run(paper.control.write(paper.run(paper.control.placement_records("front", None))))
    paper.run(paper.control.forget("ann"))
    assert last("ann") is last("cookie") is None
