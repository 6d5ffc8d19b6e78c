"""Arrays that the ranking kernels reuse from one reader to the next, so that a list allocates nothing."""

from typing import NamedTuple

import numpy as np

from tidings.engine.kernel import Array
from tidings.engine.ranking.signals import ARTICLE_FEATURES, FEATURES
from tidings.models import DIMENSIONS

# Rows of `taste`. Those from LAST_READ on are the reader's latest reads, newest first.
LONG_TERM, SHORT_TERM, DISLIKED, LAST_READ = range(4)
TASTES = 8

INTEREST = np.dtype([("count", "f4"), ("recent", "f4")])
PROFILE = np.dtype(
    [
        ("ticket", "i8"),  # marks below this are an earlier reader's
        ("batch", "i8"),
        ("horizon", "f8"),
        ("last_read", "f8"),
        ("reads", "f4"),
        ("weight", "f4"),
        ("recent_weight", "f4"),
        ("usual_age", "f4"),
        ("focus", "f4"),
        ("session", "f4"),
        ("sections", "i4"),
        ("latest_count", "i4"),
        ("latest", "i4", TASTES - LAST_READ),
    ],
    align=True,
)
DESCRIPTION = np.dtype([("batch", "i8"), ("features", "f4", ARTICLE_FEATURES)], align=True)


class Workspace(NamedTuple):
    profile: Array
    taste: Array
    section_interest: Array
    sections_read: Array
    cluster_interest: Array
    marks: Array  # by row: the ticket if the reader is done with it, the ticket + 1 + its column if it is a candidate
    descriptions: Array  # by row: the features that are the same for every reader
    rows: Array  # from here on, one column per candidate
    features: Array
    hidden: Array
    scores: Array
    order: Array


def make_workspace(rows: int, sections: int, clusters: int, columns: int) -> Workspace:
    return Workspace(
        profile=np.zeros(1, PROFILE),
        taste=np.zeros((TASTES, DIMENSIONS), np.float32),
        section_interest=np.zeros(sections, INTEREST),
        sections_read=np.zeros(sections, np.int32),
        cluster_interest=np.zeros(clusters, INTEREST),
        marks=np.zeros(rows, np.int64),
        descriptions=np.zeros(rows, DESCRIPTION),
        rows=np.zeros(columns, np.int32),
        features=np.zeros((len(FEATURES), columns), np.float32),
        hidden=np.zeros(columns, np.float32),
        scores=np.zeros(columns, np.float32),
        order=np.zeros(columns, np.int64),
    )
