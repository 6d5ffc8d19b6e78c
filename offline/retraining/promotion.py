"""Training a candidate, and judging whether it should replace the active model."""

import dataclasses
from bisect import bisect_right
from collections.abc import Callable, Sequence
from math import inf, nextafter
from typing import NamedTuple, get_args

import numpy as np
from msgspec.structs import replace

from offline.evaluation.experiment import TooLittleDataError
from offline.evaluation.intervals import Bootstrap
from offline.evaluation.protocols.replay import replay
from offline.evaluation.timeline import Timeline
from offline.ranker.descent import STANDARD_ERRORS
from offline.ranker.fitting import weighting_sentence
from tidings.engine.kinds import PUBLISH
from tidings.engine.ranking.weights import with_weighting
from tidings.engine.settings import EngineSettings
from tidings.engine.weightings import judged
from tidings.events import Article, Event
from tidings.models import Model
from tidings.models.info import Weighting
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
        return candidate, Decision("promoted", _with_own_test("no model was serving", candidate), candidate.id)
    timeline = Timeline(events)
    if (cut := _cut(timeline, active.trained_until, min_articles, min_test_reads)) is None:
        candidate = fit(events)
        return candidate, _untested(timeline, candidate, active, min_test_reads)

    candidate = fit(timeline.before(cut))
    test = replay(timeline, cut, TEST_READS, seed=0)
    ndcg = test.quality_by_weighting(candidate, engine, get_args(Weighting))
    weightings = judged(ndcg, "learned", STANDARD_ERRORS if candidate.recipe == "learned" else inf)
    if weightings.chosen != "learned":
        info = replace(candidate.info, weightings=weightings)
        candidate = dataclasses.replace(with_weighting(candidate, weightings.chosen), info=info).identified()
    own, actives = ndcg[weightings.chosen], test.quality(active.model, engine)
    gain, reads = Bootstrap(test.user_ids, seed=0).estimate(own - actives), len(own)
    scores = Scores(reads, cut, float(own.mean()), float(actives.mean()), gain.low, gain.high)
    reason = f"nDCG@10 of {scores.candidate:.4f} against {scores.active:.4f} on {reads:,} reads that neither had seen"
    reason += f"; {weightings.sentence()}" if candidate.recipe == "learned" else ""
    return candidate, Decision(
        "promoted" if gain.mean >= 0 else "declined", reason, candidate.id, active.model.id, scores
    )


def _with_own_test(reason: str, candidate: Model) -> str:
    return f"{reason}; {weighting_sentence(candidate)}" if candidate.recipe == "learned" else reason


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
    return Decision(
        "promoted" if is_outgrown else "declined", _with_own_test(reason, candidate), candidate.id, active.model.id
    )
