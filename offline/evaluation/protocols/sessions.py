"""Within a visit, order the next article among others that the site's readers had just read."""

import numpy as np

from offline.evaluation import metrics
from offline.evaluation.experiment import EvaluationQuery, Experiment, TooLittleDataError
from offline.evaluation.protocols.splits import date, sorted_sample
from offline.evaluation.timeline import Timeline, only_reads
from tidings.engine.kinds import PUBLISH
from tidings.engine.settings import HOUR, MINUTE
from tidings.events import Request

OTHERS = 50
VISIT_GAP = 30 * MINUTE
_DRAWS = 1000


def sessions(timeline: Timeline, cut: float, max_requests: int, seed: int) -> Experiment:
    reads, rng = timeline.reads[timeline.reads["kinds"] & PUBLISH == 0], np.random.default_rng(seed)
    order = reads["reader"].argsort(kind="stable")
    goes_on = (np.diff(reads["reader"][order]) == 0) & (np.diff(reads["at"][order]) <= VISIT_GAP)
    possible = np.sort(order[1:][goes_on & (reads["at"][order[1:]] >= cut)])
    positions = reads["position"].copy()
    times, queries = timeline.times[positions], []
    user_ids, article_ids = list(timeline.readers), np.array(list(timeline.articles), object)
    for place in possible[sorted_sample(len(possible), max_requests, seed)].tolist():
        position, _, reader, article, _ = reads[place].item()
        at = timeline.times[moment := timeline.moment_of(position)].item()
        earlier = only_reads(timeline.history(reader, moment))
        if at < cut or not (earlier["at"] >= at - VISIT_GAP).any():  # the list may be older than the visit's first read
            continue
        last_hour = reads["article"][times.searchsorted(at - HOUR) : positions.searchsorted(moment)]
        known = {article, *timeline.history(reader, position)["article"].tolist()}
        drawn = dict.fromkeys(rng.choice(last_hour, min(_DRAWS, len(last_hour)), replace=False).tolist())
        if len(others := [other for other in drawn if other not in known][:OTHERS]) == OTHERS:
            candidates = article_ids[rng.permutation([article, *others])].tolist()
            request = Request(str(position), user_ids[reader], at, OTHERS + 1, candidates)
            queries.append(EvaluationQuery(moment, request, frozenset([article_ids[article]])))
    if not queries:
        raise TooLittleDataError(f"from {date(cut)} on, no visit goes on in an hour with {OTHERS} other articles read")
    return Experiment(
        protocol="sessions",
        description=(
            f"Models train on the events before {date(cut)}. From then on, they order a visit's next "
            f"article among {OTHERS} others, drawn by their reads in the last hour."
        ),
        training=timeline.before(cut),
        timeline=timeline,
        queries=sorted(queries, key=lambda query: query.position),
        metrics={"MRR@10": metrics.reciprocal_rank_at_top, "HR@10": metrics.hit_rate},
    )
