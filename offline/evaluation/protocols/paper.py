"""The paper's protocol: order articles that nobody has read, some of them held out from the reader's own history."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from offline.evaluation import metrics
from offline.evaluation.experiment import EvaluationQuery, Experiment, TooLittleDataError
from offline.evaluation.protocols.splits import TEST_HALF, is_held_out, sorted_sample
from offline.evaluation.settings import EvaluateSettings
from offline.evaluation.timeline import Timeline, only_reads
from offline.training import current_articles
from tidings.engine.settings import DAY
from tidings.events import Article, Interaction, Request

SPAN = 7 * DAY
MIN_READERS = 10
_DEPTHS = (3, 5, 10, 30)


def paper(timeline: Timeline, settings: EvaluateSettings, seed: int, half: int = TEST_HALF) -> Experiment:
    own, others, rng = settings.own_articles, settings.other_articles, np.random.default_rng(seed)
    articles = {article.article_id: article for article in current_articles(timeline.events)}
    article_ids, user_ids = np.array(list(timeline.articles), object), list(timeline.readers)
    is_usable = np.array([article_id in articles for article_id in article_ids], bool)
    is_test = is_usable & np.array([is_held_out(article_id, half) for article_id in article_ids], bool)
    is_training, held_out, reads = is_usable & ~is_test, np.flatnonzero(is_test), timeline.reads
    test_reads, training_reads = (
        np.bincount(reads["reader"], mask[reads["article"]], len(user_ids)) for mask in (is_test, is_training)
    )
    history = max(own // 3, 1)
    readers = np.flatnonzero((test_reads >= own) & (training_reads >= history) & (len(held_out) - test_reads >= others))
    if len(readers) < MIN_READERS:
        raise TooLittleDataError(
            f"{own} of {own + others} takes {MIN_READERS} readers who read {own} of the held-out articles "
            f"({len(held_out):,} here), left {others} of them unread and read {history} of the rest, and this log has "
            f"{len(readers)}; lower --own-articles and --other-articles"
        )

    # The protocol knows no time. Within one week, no article expires and no read is forgotten.
    end = float(timeline.times[-1])
    firsts = set(timeline.publications.values())
    kept = [
        event if isinstance(event, Interaction) else articles[event.article_id]
        for position in np.flatnonzero(is_training[timeline.article_at]).tolist()
        if isinstance(event := timeline.events[position], Interaction) or position in firsts
    ]
    training = _dated(kept, np.linspace(end - SPAN, end, len(kept), endpoint=False).tolist())
    unread = [articles[article_id] for article_id in article_ids[rng.permutation(held_out)]]
    events = training + _dated(unread, [end] * len(unread))

    queries = []
    for reader in readers[sorted_sample(len(readers), settings.max_requests, seed)].tolist():
        read = only_reads(timeline.history(reader, len(timeline.events)))["article"]
        read = read[is_test[read]]
        drawn = rng.choice(held_out, others + len(read), replace=False)
        relevant = rng.choice(read, own, replace=False)
        candidates = article_ids[rng.permutation([*relevant, *drawn[~np.isin(drawn, read)][:others]])].tolist()
        request = Request(str(reader), user_ids[reader], end + 1, len(candidates), candidates)
        queries.append(EvaluationQuery(len(events), request, frozenset(article_ids[relevant])))
    return Experiment(
        protocol="paper",
        description=(
            f"Models train on half of the articles. For each reader they order {own + others} from the other half, "
            f"{own} of which that reader read. Nobody's reads of those are known, so content is all there is to go on."
        ),
        training=training,
        timeline=Timeline(events),
        queries=queries,
        metrics={
            "RA": metrics.ranking_accuracy,
            **{f"MAP@{depth}": metrics.average_precision(depth) for depth in _DEPTHS},
            "MAP": metrics.average_precision(),
        },
    )


def _dated(events: Sequence[Article | Interaction], times: Sequence[float]) -> list[Article | Interaction]:
    return [
        replace(event, at=at) if isinstance(event, Interaction) else replace(event, published_at=at, expires_at=None)
        for event, at in zip(events, times, strict=True)
    ]
