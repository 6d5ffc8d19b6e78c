"""From an experiment's lists to a table of figures."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, pairwise

import numpy as np
from sklearn.preprocessing import normalize

from offline.content.ngrams import fit_ngrams
from offline.evaluation.baselines import baseline_lists
from offline.evaluation.experiment import Experiment, Lists
from offline.evaluation.intervals import Bootstrap
from offline.evaluation.metrics import TOP, Hits
from offline.evaluation.results import ProtocolResult, Row
from offline.training import current_articles
from tidings.engine.jit.kernel import Array
from tidings.errors import TidingsError

_BINS = 20
_NGRAM_CHARACTERS = 300_000


def tabulate(experiment: Experiment, model_lists: Mapping[str, Lists], seed: int) -> ProtocolResult:
    baselines = baseline_lists(experiment, seed)
    lists = {**model_lists, **baselines}
    hits = {name: experiment.hits(answers) for name, answers in lists.items()}
    headlines = {name: experiment.metrics[experiment.headline](found) for name, found in hits.items()}
    best = max(baselines, key=lambda name: headlines[name].mean())
    bootstrap = Bootstrap(experiment.user_ids, seed)
    slices = {name: mask for name, mask in experiment.slices.items() if mask.any()}
    is_top_ten = experiment.protocol == "replay"
    rows = [
        Row(
            name=name,
            is_baseline=name in baselines,
            metrics={label: bootstrap.estimate(metric(hits[name])) for label, metric in experiment.metrics.items()},
            slices={label: bootstrap.estimate(headlines[name], mask) for label, mask in slices.items()},
            lead=bootstrap.estimate(headlines[name] - headlines[best]),
            hit_shares=_hit_shares(hits[name], is_top_ten),
        )
        for name in sorted(lists, key=lambda name: -headlines[name].mean())
    ]
    if is_top_ten:
        opened = _opened_articles(experiment)
        vectors = _headline_vectors(experiment, set(chain.from_iterable(chain(*lists.values()))), seed)
        for row in rows:
            row.coverage = len(opened.intersection(chain.from_iterable(lists[row.name]))) / len(opened)
            row.diversity = diversity(lists[row.name], vectors)
    percentiles = [f"{low}–{high}%" for low, high in pairwise(range(0, 101, 100 // _BINS))]
    return ProtocolResult(
        protocol=experiment.protocol,
        description=experiment.description,
        headline=experiment.headline,
        requests=len(experiment.queries),
        readers=len(set(experiment.user_ids)),
        slice_sizes={name: int(mask.sum()) for name, mask in slices.items()},
        best_baseline=best,
        places=[str(place + 1) for place in range(TOP)] if is_top_ten else percentiles,
        rows=rows,
    )


def diversity(lists: Lists, vectors: Mapping[str, Array]) -> float | None:
    """One minus the mean cosine between two articles of a list, given their unit vectors."""
    values = []
    for items in lists:
        if len(rows := np.array([vectors[item] for item in items if item in vectors])) > 1:
            cosines = np.clip(rows @ rows.T, 0, 1)
            values.append(1 - (cosines.sum() - cosines.trace()) / (len(rows) * (len(rows) - 1)))
    return float(np.mean(values)) if values else None


def _hit_shares(hits: Hits, is_top_ten: bool) -> list[float]:
    if is_top_ten:
        counts = np.bincount(hits.ranks, minlength=TOP).astype(float)
    else:
        # A hit is spread over the part of its list that it covers, or a random order would not come out flat.
        covered = np.linspace(0, 1, _BINS + 1) * hits.lengths[hits.lists, None] - hits.ranks[:, None]
        counts = np.diff(covered.clip(0, 1).sum(axis=0))
    return [float(count) for count in counts / hits.relevant.sum()]


def _opened_articles(experiment: Experiment) -> set[str]:
    reads, article_ids = experiment.timeline.reads, list(experiment.timeline.articles)
    return {article_ids[number] for number in set(reads["article"][reads["position"] >= len(experiment.training)])}


def _headline_vectors(experiment: Experiment, listed: set[str], seed: int) -> dict[str, Array]:
    """The same vectors for every row, whatever its model: character n-grams of the headlines."""
    titles = {
        article.article_id: article.title
        for article in current_articles(experiment.timeline.events)
        if article.article_id in listed and article.title
    }
    if texts := list(titles.values()):
        with suppress(TidingsError):  # headlines without a word
            encoder = fit_ngrams(texts, np.random.default_rng(seed), _NGRAM_CHARACTERS)
            return dict(zip(titles, normalize(encoder.encode(texts)), strict=True))
    return {}
