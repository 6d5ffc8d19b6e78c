"""The paper's protocol: order articles that nobody has read, some of them held out from the reader's own history."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from offline.evaluation import metrics
from offline.evaluation.experiment import Experiment, Question, TooLittleDataError
from offline.evaluation.protocols.splits import TEST_HALF, in_order, is_held_out
from offline.evaluation.settings import EvaluateSettings
from offline.evaluation.timeline import Timeline, only_reads
from offline.training import current_articles
from tidings.engine.settings import DAY
from tidings.events import Article, Interaction, Request

SPAN = 7 * DAY
LEAST_READERS = 10
_DEPTHS = (3, 5, 10, 30)


def paper(timeline: Timeline, settings: EvaluateSettings, seed: int, half: int = TEST_HALF) -> Experiment:
    own, others, rng = settings.own_articles, settings.other_articles, np.random.default_rng(seed)
    articles = {article.article_id: article for article in current_articles(timeline.events)}
    article_ids, user_ids = np.array(list(timeline.articles), object), list(timeline.readers)
    is_usable = np.array([article_id in articles for article_id in article_ids], bool)
    is_hidden = is_usable & np.array([is_held_out(article_id, half) for article_id in article_ids], bool)
    is_seen, hidden, reads = is_usable & ~is_hidden, np.flatnonzero(is_hidden), timeline.reads
    hidden_reads, seen_reads = (
        np.bincount(reads["reader"], mask[reads["article"]], len(user_ids)) for mask in (is_hidden, is_seen)
    )
    history = max(own // 3, 1)
    readers = np.flatnonzero((hidden_reads >= own) & (seen_reads >= history) & (len(hidden) - hidden_reads >= others))
    if len(readers) < LEAST_READERS:
        raise TooLittleDataError(
            f"{own} of {own + others} takes {LEAST_READERS} readers who read {own} of the held-out articles "
            f"({len(hidden):,} here), left {others} of them unread and read {history} of the rest, and this log has "
            f"{len(readers)}; lower --own-articles and --other-articles"
        )

    # The protocol knows no time. Within one week, no article expires and no read is forgotten.
    end = float(timeline.times[-1])
    firsts = set(timeline.publications.values())
    kept = [
        event if isinstance(event, Interaction) else articles[event.article_id]
        for position in np.flatnonzero(is_seen[timeline.article_at]).tolist()
        if isinstance(event := timeline.events[position], Interaction) or position in firsts
    ]
    training = _dated(kept, np.linspace(end - SPAN, end, len(kept), endpoint=False).tolist())
    unread = [articles[article_id] for article_id in article_ids[rng.permutation(hidden)]]
    events = training + _dated(unread, [end] * len(unread))

    questions = []
    for reader in readers[in_order(len(readers), settings.max_requests, seed)].tolist():
        read = only_reads(timeline.history(reader, len(timeline.events)))["article"]
        read = read[is_hidden[read]]
        drawn = rng.choice(hidden, others + len(read), replace=False)
        wanted = rng.choice(read, own, replace=False)
        candidates = article_ids[rng.permutation([*wanted, *drawn[~np.isin(drawn, read)][:others]])].tolist()
        request = Request(str(reader), user_ids[reader], end + 1, len(candidates), candidates)
        questions.append(Question(len(events), request, frozenset(article_ids[wanted])))
    return Experiment(
        protocol="paper",
        description=(
            f"Models train on half of the articles. For each reader they order {own + others} from the other half, "
            f"{own} of which that reader read. Nobody's reads of those are known, so content is all there is to go on."
        ),
        training=training,
        timeline=Timeline(events),
        questions=questions,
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
