"""Which part of a log is test data. No setting moves it, so that tuning can keep clear of it."""

from datetime import UTC, datetime

import numpy as np
from xxhash import xxh3_64_intdigest

from offline.evaluation.experiment import TooLittleDataError
from offline.evaluation.timeline import Timeline, only_reads
from tidings.engine.jit.kernel import Array
from tidings.engine.kinds import PUBLISH
from tidings.events import Article, Interaction

TRAINING_SHARE = 0.75
TEST_HALF, VALIDATION_HALF = 1, 2  # bits of the hash of an article's id


def time_cut(timeline: Timeline) -> float:
    """The time by which three quarters of the reads, and of the impressions, have passed."""
    reads = only_reads(timeline.interactions)
    series = (reads["at"][reads["kinds"] & PUBLISH == 0], timeline.impressions["at"])
    cut = max((float(times[int(len(times) * TRAINING_SHARE)]) for times in series if len(times)), default=0)
    if not np.any(reads["at"] < cut):
        raise TooLittleDataError("the reads are too few, or not spread over time; give each interaction its time")
    return cut


def is_held_out(article_id: str, half: int) -> bool:
    return bool(xxh3_64_intdigest(article_id.encode()) & half)


def without_test_data(timeline: Timeline) -> list[Article | Interaction]:
    """The events on which no protocol tests."""
    try:
        events = timeline.before(time_cut(timeline))
    except TooLittleDataError:
        events = timeline.events
    return [event for event in events if not is_held_out(event.article_id, TEST_HALF)]


def sorted_sample(count: int, limit: int, seed: int) -> Array:
    """A sorted random sample of the numbers below `count`."""
    return np.sort(np.random.default_rng(seed).choice(count, min(count, limit), replace=False))


def date(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"
