"""Arrays that the ranking kernels reuse from one reader to the next, so that a list allocates nothing."""

from typing import Any, NamedTuple

import numpy as np

from tidings.engine.catalogue.factors import FACTOR_COUNT
from tidings.engine.jit.kernel import CACHE_LINE, Array, aligned_zeros
from tidings.engine.ranking.network import UNITS
from tidings.engine.ranking.signals import FEATURE_COUNT, PAIR_START
from tidings.events import MAX_CONTEXT_LABELS
from tidings.models import DIMENSIONS

# Rows of `taste`. Those from LAST_READ on are the reader's latest reads, newest first.
LONG_TERM, SHORT_TERM, DISLIKED, LAST_READ = range(4)
TASTES = 8
LATEST_READS = 64  # these make up the long-term taste and the habits


def _whole_lines(fields: list[Any]) -> np.dtype[Any]:
    return np.dtype([*fields, ("padding", "u1", -np.dtype(fields).itemsize % CACHE_LINE)])


# `affinity` decides which sections and clusters supply candidates, and is spent as they do.
INTEREST = np.dtype([("count", "f4"), ("recent", "f4"), ("affinity", "f4"), ("shown", "f4"), ("taken", "f4")])
PROFILE = _whole_lines(
    [
        ("taste", "f4", (TASTES, DIMENSIONS)),
        ("factors", "f4", (2, FACTOR_COUNT)),  # LONG_TERM and SHORT_TERM
        ("sums", "f4", UNITS),
        ("generation", "i8"),  # marks below this are an earlier reader's
        ("batch", "i8"),
        ("floor", "f8"),
        ("last_read", "f8"),
        ("is_given", "i4"),
        *((name, "i4") for name in ("mutes_start", "follows_start", "follows_end")),  # see Choices
        ("reads", "f4"),
        ("recent_weight", "f4"),
        ("sections", "i4"),
        ("latest_count", "i4"),
        ("latest", "i4", LATEST_READS),
        ("label_count", "i4"),
        ("labels", "i4", MAX_CONTEXT_LABELS),
        ("features", "f4", FEATURE_COUNT),
        ("within", "f4", FEATURE_COUNT),
    ]
)
DESCRIPTION = _whole_lines(
    [
        ("sums", "f4", UNITS),
        ("batch", "i8"),
        ("in_context", "f4"),
        ("features", "f4", PAIR_START),
    ]
)


class Workspace(NamedTuple):
    profile: Array
    section_interest: Array
    sections_read: Array
    cluster_interest: Array
    marks: Array  # by row: the generation if the reader is done with it; for a candidate, that + 1 + its number
    descriptions: Array  # by row: what is the same for every reader of a batch
    tallies: Array  # by counter of the quotas; all zero between two steps
    rows: Array  # from here on, by candidate
    features: Array
    scores: Array
    order: Array
    values: Array  # exact, in a sort order
    is_lowered: Array  # by an editor's rule


def make_workspace(rows: int, sections: int, clusters: int, counters: int, candidates: int) -> Workspace:
    return Workspace(
        profile=aligned_zeros(1, PROFILE),
        section_interest=np.zeros(sections, INTEREST),
        sections_read=np.zeros(sections, np.int32),
        cluster_interest=np.zeros(clusters, INTEREST),
        marks=np.zeros(rows, np.int64),
        descriptions=aligned_zeros(rows, DESCRIPTION),
        tallies=np.zeros(counters, np.int32),
        rows=np.zeros(candidates, np.int32),
        features=np.zeros((candidates, FEATURE_COUNT), np.float32),
        scores=np.zeros(candidates, np.float32),
        order=np.zeros(candidates, np.int64),
        values=np.zeros(candidates, np.float64),
        is_lowered=np.zeros(candidates, np.bool_),
    )
