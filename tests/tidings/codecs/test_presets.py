import json

import pytest

from tidings.codecs.snowplow import COLUMNS
from tidings.events import Interaction

AT, FERRY = 1772433000.25, "https://news.example/ferry"


def segment(kind, **fields):
    context = {"page": {"url": FERRY}, "campaign": {"medium": "email"}, "ip": "192.0.2.1"}
    common = {"anonymousId": "cookie", "userId": None, "timestamp": "2026-03-02T06:30:00.250Z", "context": context}
    return common | {"type": kind} | fields


def described(name, data):
    return {"schema": f"iglu:{name}/jsonschema/1-0-0", "data": data}


def enriched(**cells):
    usual = {"event": "page_view", "domain_userid": "cookie", "page_url": FERRY, "refr_medium": "search"}
    cells = usual | {"derived_tstamp": "2026-03-02 06:30:00.250"} | cells
    for name in cells.keys() & {"contexts", "derived_contexts", "unstruct_event"}:
        cells[name] = json.dumps(described("com.snowplowanalytics.snowplow/wrapper", cells[name]))
    return "\t".join(cells.get(name, "") for name in COLUMNS).encode()


def test_segment(reading):
    read = reading("interactions", {"preset": "segment"})
    assert read(segment("page")) == Interaction("cookie", "ferry", at=AT, context={"medium": "email"})
    assert read(segment("screen", userId="ada", properties={"article_id": 7})).user_id == "ada"
    merges = [read(segment("identify", userId="ada")), read(segment("alias", userId="ada", previousId="old"))]
    assert [(each.kind, each.previous_id) for each in merges] == [("identify", "cookie"), ("identify", "old")]


@pytest.mark.parametrize(
    "record",
    [
        segment("page", properties={"url": "https://news.example/"}),
        segment("page", anonymousId=None),
        segment("page", userId="undefined"),
        segment("page", anonymousId="00000000-0000-0000-0000-000000000000"),
        segment("screen", context={}),
        segment("identify", traits={"plan": "free"}),
        segment("identify", userId="ada", anonymousId=None),
        segment("track", event="Share"),
        segment("group", groupId="1"),
    ],
)
def test_the_rest_of_segment_is_passed_over(reading, record):
    assert reading("interactions", {"preset": "segment"})(record) is None


def test_a_preset_is_changed_part_by_part(reading):
    fields = {"context": {"plan": "context.traits.plan"}, "at": ""}
    source = {"preset": "segment", "skip": "staff", "kinds": {"Article Shared": "share"}, "fields": fields}
    read, context = reading("interactions", source), segment("")["context"] | {"traits": {"plan": "free"}}
    event = read(segment("track", event="Article Shared", context=context))
    assert (event.kind, event.context, event.at > AT) == ("share", {"medium": "email", "plan": "free"}, True)
    assert [read(segment("page", staff=True)), read(segment("page", anonymousId=None))] == [None, None]


def test_snowplow_as_a_line_and_as_json(reading):
    read = reading("interactions", {"preset": "snowplow"})
    wanted = Interaction("cookie", "ferry", at=AT, context={"device": "Phone", "medium": "search"})
    assert read(enriched(derived_contexts=[described("nl.basjes/yauaa_context", {"deviceClass": "Phone"})])) == wanted
    flat = {"event": "page_view", "domain_userid": "cookie", "page_url": FERRY, "refr_medium": "search"}
    flat |= {"derived_tstamp": "2026-03-02T06:30:00.250Z", "dvce_type": "Phone"}
    assert read(flat) == wanted
    assert read(enriched(user_id="ada")).user_id == "ada"


def test_the_rest_of_snowplow_is_passed_over_or_refused(reading):
    read = reading("interactions", {"preset": "snowplow"})
    robot = [described("com.iab.snowplow/spiders_and_robots", {"spiderOrRobot": True})]
    for record in (enriched(event="page_ping"), enriched(domain_userid=""), enriched(derived_contexts=robot)):
        assert read(record) is None
    assert "2 of 131 columns" in read(b"a\tb")
    assert "self-describing" in read(enriched(contexts="text"))
    assert "Iglu" in read(enriched(contexts=[{"schema": "x", "data": {}}]))


def test_a_sites_own_snowplow_events_and_entities(reading):
    fields = {
        "article_id": "contexts_com_example_news_story_1[0].id",
        "request_id": "unstruct_event_com_example_shown_1.list",
    }
    kinds = {"shown": "impression", "login": "identify"}
    read = reading("interactions", {"preset": "snowplow", "fields": fields, "kinds": kinds})
    shown, story = described("com.example/shown", {"list": "r1"}), described("com.example/newsStory", {"id": 7})
    event = read(enriched(event="unstruct", event_name="shown", unstruct_event=shown, contexts=[story]))
    assert (event.kind, event.article_id, event.request_id) == ("impression", "7", "r1")
    event = read(enriched(event="struct", event_name="event", se_action="login", user_id="ada"))
    assert (event.kind, event.user_id, event.previous_id) == ("identify", "ada", "cookie")
