import pytest

from tidings.events import time_of
from tidings.files import read_events


@pytest.mark.parametrize(
    ("folder", "articles", "interactions"),
    [
        ("reddit-college", 36_862, 575_776),
        ("reddit-eras", 31, 53),
        ("caixin", 1_533, 67_039),
        ("mind", 25_387, 456_682),
        ("news-aggregator", 22_397, 0),
    ],
)
def test_public_data_loads_as_it_is(shared_data, folder, articles, interactions):
    log = read_events([shared_data / folder])
    assert (log.counts["articles"], log.counts["interactions"]) == (articles, interactions)
    times = [time_of(event) for event in log if time_of(event) is not None]
    assert times == sorted(times)
