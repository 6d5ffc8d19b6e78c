"""Order the articles that a reader was really shown, before the outcome is known."""

from collections import defaultdict

import numpy as np

from offline.evaluation import metrics
from offline.evaluation.experiment import EvaluationQuery, Experiment, TooLittleDataError
from offline.evaluation.protocols.splits import date, sorted_sample
from offline.evaluation.timeline import Timeline
from tidings.events import NOT_READS, Interaction, Request


def impressions(timeline: Timeline, cut: float, max_requests: int, seed: int) -> Experiment:
    starts = timeline.list_starts
    shown: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    read: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    training = timeline.before(cut)
    for event in timeline.events:
        if isinstance(event, Interaction) and event.request_id:
            if starts[key := (event.user_id, event.request_id)] < len(training):
                continue
            if event.kind == "impression":
                shown[key].add(event.article_id)
            elif event.kind not in NOT_READS:
                read[key].add(event.article_id)
    possible = [key for key in starts if key in read and 0 < len(read[key] & shown[key]) < len(shown[key])]
    if not possible:
        raise TooLittleDataError(
            f"no list from {date(cut)} on has both a read and an unread impression; "
            "give impressions and the reads that follow them the same request_id"
        )

    rng, queries = np.random.default_rng(seed), []
    for user_id, request_id in (possible[number] for number in sorted_sample(len(possible), max_requests, seed)):
        key = user_id, request_id
        candidates = sorted(shown[key])
        rng.shuffle(candidates)  # or ties would keep the site's own order
        request = Request(request_id, user_id, float(timeline.times[starts[key]]), len(candidates), candidates)
        queries.append(EvaluationQuery(starts[key], request, frozenset(read[key] & shown[key])))
    return Experiment(
        protocol="impressions",
        description=(
            f"Models train on the events before {date(cut)}. From then on they order the articles that each reader "
            "was really shown, before the outcome is known."
        ),
        training=training,
        timeline=timeline,
        queries=queries,
        metrics={"AUC": metrics.auc, "MRR": metrics.reciprocal_rank, "nDCG@10": metrics.ndcg},
    )
