"""Training a candidate, and judging whether it should replace the active model."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from math import inf, nextafter
from typing import NamedTuple

import numpy as np

from offline.evaluation.comparison import compare_models
from offline.evaluation.experiment import TooLittleDataError
from offline.evaluation.protocols.replay import replay
from offline.evaluation.timeline import Timeline
from tidings.engine.kinds import PUBLISH
from tidings.engine.settings import EngineSettings
from tidings.events import Article, Event
from tidings.models import Model
from tidings.state.decisions import Decision, Scores

TEST_READS = 2000
_TEST_SHARE = 0.2


class Active(NamedTuple):
    model: Model
    trained_until: float


def judge_candidate(
    events: Sequence[Event],
    active: Active | None,
    fit: Callable[[Sequence[Event]], Model],
    engine: EngineSettings,
    min_articles: int,
    min_test_reads: int,
) -> tuple[Model, Decision]:
    """The candidate is the very model that was tested, so it has not seen the latest reads."""
    if active is None:
        candidate = fit(events)
        return candidate, Decision("promoted", "no model was serving", candidate.id)
    timeline = Timeline(events)
    if (cut := _cut(timeline, active.trained_until, min_articles, min_test_reads)) is None:
        candidate = fit(events)
        return candidate, _untested(timeline, candidate, active, min_test_reads)

    candidate = fit(timeline.before(cut))
    comparison = compare_models(events, cut, [active.model, candidate], engine, TEST_READS)
    gain, reads = comparison.difference(1, 0), comparison.requests
    scores = Scores(reads, cut, comparison.score(1).mean, comparison.score(0).mean, gain.low, gain.high)
    reason = f"nDCG@10 of {scores.candidate:.4f} against {scores.active:.4f} on {reads:,} reads that neither had seen"
    return candidate, Decision(
        "promoted" if gain.mean >= 0 else "declined", reason, candidate.id, active.model.id, scores
    )


def _cut(timeline: Timeline, trained_until: float, min_articles: int, min_test_reads: int) -> float | None:
    """Where the test begins, if there can be one. The candidate gets half of the new reads, and of the articles."""
    reads = timeline.reads[timeline.reads["kinds"] & PUBLISH == 0]
    times = reads["at"][np.isin(reads["article"], list(timeline.publications))].tolist()
    unseen = len(times) - bisect_right(times, trained_until)
    held_out = min(unseen // 2, max(int(len(times) * _TEST_SHARE), 2 * min_test_reads), 2 * TEST_READS)
    if held_out < min_test_reads:
        return None
    cut = max(float(times[-held_out]), nextafter(trained_until, inf))
    try:
        test = replay(timeline, cut, min_test_reads, seed=0)
    except TooLittleDataError:
        return None
    articles = sum(isinstance(event, Article) for event in test.training)
    is_fair = articles >= max(min_articles, len(timeline.publications) / 2)
    return cut if is_fair and len(test.queries) >= min_test_reads else None


def _untested(timeline: Timeline, candidate: Model, active: Active, min_test_reads: int) -> Decision:
    """With nothing to compare on, a model stays until so much is new that its words and clusters miss the site."""
    known, published = active.model.info.articles, timeline.times[list(timeline.publications.values())]
    new = max(int((published > active.trained_until).sum()), len(published) - known)  # an archive can arrive late
    is_outgrown = 2 * new >= min(known, len(published))
    reason = (
        f"too little new traffic to test on {min_test_reads:,} reads; "
        f"{new:,} of {len(published):,} articles are new to the active model, which was trained on {known:,}"
    )
    return Decision("promoted" if is_outgrown else "declined", reason, candidate.id, active.model.id)
