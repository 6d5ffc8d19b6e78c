from hypothesis import given
from hypothesis import strategies as st

from tidings.events import Interaction
from tidings.results.counting import Counting, Known, countable
from tidings.results.counts import Counts, Row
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
