from itertools import pairwise

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from tidings.engine.engine import Engine
from tidings.engine.settings import EngineSettings
from tidings.events import Interaction
from tidings.models import Model
from tidings.results.counting import Counting, Known, countable
from tidings.results.counts import Counts, DayCounts, Row, RowCounts, StoryCounts
from tidings.results.report import summarised
from tidings.state.layout import pack

NOW = 1.7e9
KNOWN = Known({"m"}, {"front"})
ROW = Row("front", "", "", "m")


def event(user, number, article, kind, **fields):
    return Interaction(f"u{user}", f"a{article}", kind, NOW, f"m-60a24181e4000-{number}.front", **fields)


def counted(*batches, ledgers=None):
    total, ledgers = Counts(), {} if ledgers is None else ledgers
    for events in map(countable, batches):
        (counting := Counting(KNOWN, "UTC", ledgers)).count(events, [each.user_id for each in events])
        total.add(counting.counts, 1)
    return total.days.get("2023-11-14")


SMALL = st.integers(0, 2)


@given(st.lists(st.lists(st.tuples(SMALL, SMALL, SMALL, st.sampled_from(["impression", "click", "like"])))))
def test_counts_are_those_of_the_distinct_events_however_they_are_batched(batches):
    day = counted([event(9, 0, 0, "impression")], *([event(*each) for each in batch] for batch in batches))
    shown, clicked = (
        {each[:3] for batch in batches for each in batch if each[3] == kind} for kind in ("impression", "click")
    )
    row, readers = day.rows[ROW], 1 + len({each[0] for each in shown})
    assert (sum(row.impressions), sum(row.clicks)) == (1 + len(shown), len(clicked))
    assert (row.lists, row.readers, day.readers) == (1 + len({each[:2] for each in shown}), readers, readers)


def test_a_click_has_its_impressions_position():
    shown = [event(0, 0, 0, "impression"), event(0, 0, 1, "impression"), event(0, 0, 2, "impression", position=5)]
    row = counted(shown, [event(0, 0, 1, "click"), event(0, 0, 2, "click"), event(0, 0, 7, "click")]).rows[ROW]
    assert (row.impressions, row.clicks) == ([0, 1, 1, 0, 0, 1], [1, 0, 1, 0, 0, 1])


def test_a_reading_time_finds_its_list_after_the_next_click():
    clicks = [[event(0, number, number, "click")] for number in range(3)]
    dwells = [[Interaction("u0", f"a{number}", at=NOW, dwell_seconds=20)] for number in range(4)]
    assert counted(*clicks, *dwells).rows[ROW].seconds == 60


@given(st.lists(st.integers(0, 420), max_size=3).map(sorted))
def test_a_list_that_comes_back_much_later_counts_the_same_in_any_batches(cuts):
    events = [event(0, number, each, "impression") for number in range(41) for each in range(10)]
    events = [*events[:5], *events[10:], *events[5:10]]
    assert counted(*(events[start:end] for start, end in pairwise([0, *cuts, 420]))) == counted(events)


def test_the_largest_day_fits_in_a_record():
    rows = {
        Row(f"p{n % 100}", "x" * 64, "v" * 64, str(n)): RowCounts(1, 1, 0, [1] * 31, [], {"u" * 500: StoryCounts(1)})
        for n in range(2000)
    }
    day = summarised(Engine(Model.untrained(), EngineSettings()), "2023-11-14", DayCounts(rows))
    day.shrink_to_fit()
    assert 800_000 < len(msgspec.json.encode(day)) <= 900_000
    assert day.whole.impressions == 62_000


def test_a_ledger_stays_small_and_old_lists_still_count_once():
    lists = [[*(event(0, n, each, "impression") for each in range(10)), event(0, n, 0, "click")] for n in range(2000)]
    row = counted(*lists, *lists[-250:], ledgers=(ledgers := {})).rows[ROW]
    assert (row.lists, sum(row.impressions), sum(row.clicks)) == (2000, 20_000, 2000)
    assert len(pack(ledgers["u0"])) < 10_000


def test_a_made_up_request_id_adds_no_placement_or_model():
    made_up = [
        Interaction("u", "a", "click", NOW, name) for name in ("m-60a24181e4000-0.x", "y-60a24181e4000-0.front.z.1")
    ]
    assert list(counted(made_up).rows) == [Row("front", "", "", "other")]
