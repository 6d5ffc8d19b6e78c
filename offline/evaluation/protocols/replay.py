"""Just before a reader opens an article, or sees the list that led to it, ask for ten out of the whole catalogue."""

import numpy as np

from offline.evaluation import metrics
from offline.evaluation.experiment import EvaluationQuery, Experiment, TooLittleDataError
from offline.evaluation.protocols.splits import date, sorted_sample
from offline.evaluation.timeline import Timeline, only_reads
from tidings.engine.kinds import FROM_LIST, PUBLISH
from tidings.events import Request

RETURNING_READS = 5


def replay(timeline: Timeline, cut: float, max_requests: int, seed: int) -> Experiment:
    reads = timeline.reads[timeline.reads["kinds"] & PUBLISH == 0]
    from_list = np.flatnonzero(reads["kinds"] & FROM_LIST)
    reads["position"][from_list] = [timeline.moment_of(position) for position in reads["position"][from_list].tolist()]
    reads["at"][from_list] = timeline.times[reads["position"][from_list]]
    reads = reads[reads["position"].argsort(kind="stable")]
    is_first = np.zeros(len(reads), bool)
    is_first[np.unique(reads["article"], return_index=True)[1]] = True
    published = np.full(len(timeline.articles), np.inf)
    published[list(timeline.publications)] = timeline.times[list(timeline.publications.values())]
    possible = np.flatnonzero((reads["at"] >= cut) & (published[reads["article"]] < reads["at"]))
    if not len(possible):
        raise TooLittleDataError(f"nobody reads a known article for the first time from {date(cut)} on")

    asked = possible[sorted_sample(len(possible), max_requests, seed)]
    user_ids, article_ids = list(timeline.readers), list(timeline.articles)
    queries, earlier_reads = [], []
    for position, at, reader, article, _ in reads[asked].tolist():
        request = Request(str(position), user_ids[reader], at, metrics.TOP)
        queries.append(EvaluationQuery(position, request, frozenset([article_ids[article]])))
        earlier_reads.append(len(only_reads(timeline.history(reader, position))))
    return Experiment(
        protocol="replay",
        description=(
            f"Models train on the events before {date(cut)}. From then on, just before a reader opens an article, "
            "they are asked for ten out of the whole catalogue."
        ),
        training=timeline.before(cut),
        timeline=timeline,
        queries=queries,
        metrics={"nDCG@10": metrics.ndcg, "HR@10": metrics.hit_rate, "MRR@10": metrics.reciprocal_rank},
        slices={
            "cold articles": is_first[asked],
            "new readers": np.array(earlier_reads) == 0,
            "returning readers": np.array(earlier_reads) >= RETURNING_READS,
        },
    )
