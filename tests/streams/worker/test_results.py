import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from streams.worker import maintenance
from tests.support.desk import act, article, small_model
from tidings.brokers.settings import PlacementTopic, Topic
from tidings.engine.settings import DAY
from tidings.events import RankedList, decode
from tidings.experiments import Experiment, Variant
from tidings.placements import Placement
from tidings.state.days import days_between
from tidings.state.placements import EXPERIMENTS

ZONE = "Asia/Kathmandu"


def report(desk):
    async def all_days(replica):
        return [each.whole async for each in days_between(replica, "", "9")]

    days = desk.run(all_days(desk.replica()))
    return [(day.lists, day.readers, day.impressions, day.clicks, day.reading_seconds) for day in days]


@pytest.mark.parametrize("fixture", ["idle_desk", "real_desk"])
def test_days_end_at_the_sites_midnight_and_come_back_whole(request, monkeypatch, fixture):
    monkeypatch.setattr(maintenance, "CHECKPOINT_ENTRIES", 0)
    desk = request.getfixturevalue(fixture)
    desk.given = {"site_time_zone": ZONE}
    desk.use(small_model())
    desk.start()
    experiment = Experiment(
        name="x", placement="front", variants=(Variant(name="a"), Variant(name="b", ranker="latest")), started_at=1
    )
    records = desk.run(desk.control.placement_records("front", Placement(stream=True)))
    desk.run(desk.control.write({**records, **EXPERIMENTS.records({"x": experiment})}))
    desk.tell(*map(article, range(4)))
    desk.tell(act("ann", 3), act("bob", 3))
    lists = {each.key.decode(): decode(each.value, RankedList) for each in desk.records(PlacementTopic("front"))}
    assert {name: each.variant for name, each in lists.items()} == {
        name: "ab"[experiment.variant_of(name)] for name in ("ann", "bob")
    }

    midnight = datetime.fromtimestamp(time.time() - DAY, ZoneInfo(ZONE)).replace(hour=0, minute=0, second=0).timestamp()
    ann, bob = ({"request_id": lists[name].request_id} for name in ("ann", "bob"))
    events = [
        *(act("ann", number, "impression", at=midnight - 2, **ann) for number in (0, 1)),
        act("ann", 1, at=midnight + 1, dwell_seconds=5, **ann),
        act("ann", 1, at=midnight + 40, dwell_seconds=39),
        act("bob", 0, "impression", **bob),
        act("bob", 0, "share", **bob),
        act("bob", 1, request_id="the site's own"),
    ]
    desk.tell(*events, *events)
    desk.tell(*events)
    assert report(desk) == (whole := [(1, 1, 2, 0, 0), (0, 0, 0, 1, 39), (1, 1, 1, 0, 0)])
    groups = desk.replica().counts.groups
    desk.until(lambda: len(desk.replica().stored_days) == 2 and report(desk))

    desk.kill()
    desk.restore()
    desk.start()
    assert (report(desk), desk.replica().counts.groups) == (whole, groups)

    desk.stop()
    desk.expire(Topic.INTERACTIONS)
    desk.restore()
    desk.start()
    assert report(desk) == whole[:2]
    assert not any(
        b"ann" in (record.value or b"") for record in desk.records(Topic.CONTROL) if record.key.startswith(b"days")
    )
