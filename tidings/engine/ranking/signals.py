"""Declares each of the network's features: its name, signal, built-in weight and definition.

To add one, declare it in its group here, compute it in `features.py` (or `profile.py`, if it is of the reader), and run
`make docs`. Models store features by name, so a name must keep its meaning; the order within a group is free.
"""

from enum import IntEnum
from typing import Self

from tidings.engine.catalogue.counters import HALF_LIVES

# A signal is a family of features. Those of one reason are explained together; None gives no reason.
REASON_OF_SIGNAL = {
    "trending": "trending",
    "click_rate": "trending",
    "new": "new",
    "appeal": None,
    "section": "section",
    "interest": "interest",
    "similar": "similar",
    "read_next": "read_next",
    "co_reads": "read_next",
    "context": None,
    "fatigue": None,
    "desk": None,
    "attention": None,
    "dislikes": None,
    "rivals": None,
    "habits": None,
}
# What editors and readers have said, in so many words or by leaving. Every weighting heeds these.
STATED = ("desk", "attention", "fatigue", "dislikes")


class Feature(IntEnum):
    """A member's value is its column. In definitions, "log" is the natural logarithm of a smoothed value."""

    signal: str
    built_in_weight: float
    definition: str

    def __new__(cls, signal: str, built_in_weight: float, definition: str) -> Self:
        feature = int.__new__(cls, len(cls.__members__))
        feature._value_ = int(feature)
        feature.signal, feature.built_in_weight, feature.definition = signal, built_in_weight, definition
        return feature

    @property
    def reason(self) -> str | None:
        return REASON_OF_SIGNAL[self.signal]

    # Of the article, so computed once for a batch. The first five follow HALF_LIVES.
    READS_3M = "trending", 0.1, "Log of the article's reads, decayed with a half-life of 3 minutes"
    READS_15M = "trending", 0.05, "Log of its reads, decayed with a half-life of 15 minutes"
    READS_1H = "trending", 0.4, "Log of its reads, decayed with a half-life of 1 hour"
    READS_6H = "trending", 0.1, "Log of its reads, decayed with a half-life of 6 hours"
    READS_3D = "trending", 0, "Log of its reads, decayed with a half-life of 3 days"
    OPENING_READS = "trending", 0, "Log of its recent reads that opened a visit"
    READS = "trending", 0.1, "Log of the number of its readers"
    SINCE_READ = "trending", 0, "Log of the minutes since its last read, or else since its publication"
    UNREAD = "trending", 0.8, "1 if nobody but its author has read it"
    AUTHORED = "trending", 0, "1 if a reader published it, as on a forum"
    DISLIKES = "dislikes", -3.0, "Its dislikes after the first, as a smoothed share of its dislikes and reads"
    AGE = "new", -0.2, "Log of the minutes since its publication"
    LIFE_LEFT = "new", 0.1, "Minus the log of its age, measured in lifespans of its cluster"
    SHOWN = "click_rate", 0, "Log of its impressions, without repeats to the same reader"
    CLICK_RATE = "click_rate", 0.5, "Log of its click rate, relative to a prior of 1 in 25"
    RECENTLY_SHOWN = "click_rate", 0, "Log of its recent impressions"
    RECENT_CLICK_RATE = "click_rate", 0, "Log of its recent click rate, relative to the same prior"
    APPEAL = "appeal", 0, "How well articles with a similar vector did in training"
    SECTION_TRAFFIC = "section", 0, "Log of its section's share of the site's recent reads"
    SECTION_OUTPUT = "section", 0, "Log of its section's recent publications"
    SECTION_OUTPUT_SHARE = "section", 0, "Log of its section's share of the site's recent publications"
    CLUSTER_TRAFFIC = "interest", 0, "Log of its cluster's share of the site's recent reads"
    ATTENTION = "attention", 1.5, "Log of its mean weight per read, where a bounce weighs a fifth"
    PRIORITY = "desk", 0.6, "Its `priority`, less 3"

    # Of the article and the reader, so computed for each candidate. PAIR_START names the first.
    SECTION_SHARE = "section", 0.3, "Log of the share of the reader's history that is in the article's section"
    RECENT_SECTION_SHARE = "section", 1.0, "Square root of the section's share of their short-term history"
    LAST_SECTION = "section", 0, "1 if their last read was in the section"
    MEMBERSHIP = "interest", 0, "ln(1 + the number of articles that they have read in the article's cluster)"
    CLUSTER_SHARE = "interest", 1.0, "Square root of the cluster's share of their history"
    RECENT_CLUSTER_SHARE = "interest", 0.3, "Square root of the cluster's share of their short-term history"
    LIKE_LONG_TERM = "similar", 2.4, "Cosine to the mean of their last 64 reads"
    LIKE_SHORT_TERM = "similar", 0.4, "Cosine to the mean of their short-term history"
    LIKE_DISLIKED = "dislikes", -3.0, "Cosine to the mean of their last 64 dislikes, if it is positive"
    LIKE_LAST_READ = "similar", 0, "Cosine to their last read"
    LIKE_NEAREST_READ = "similar", 0.2, "Cosine to the nearest of their last five reads"
    LIKE_ANY_READ = "similar", 0, "Soft maximum of the cosines to their last 64 reads; for given candidates only"
    READ_NEXT = "read_next", 0.5, "Log of the percentage of readers who went on to it from this reader's last read"
    READ_SOON = "read_next", 0.25, "Log of that percentage, summed over their second and third last reads"
    READ_LATER = "read_next", 0, "Log of that percentage, summed over their fourth to eighth last reads"
    SINCE_VISIT = "new", 0.5, "1 if it was published after their last read"
    PUBLISHED_GAP = "new", 0, "Log of the minutes between its publication and that of their last read"
    NEWER = "new", 0, "1 if it is newer than the article that they read last"
    SAME_WAY = "new", 0, "1 if it goes on as their last two reads went, to newer or to older articles; -1 if it turns"
    AGE_GAP = "new", 0, "The distance between `age` and `usual_age`"
    STEPS = "co_reads", 0, "Log of the visits that went straight to it from their last read, in the last hours"
    STEP_SHARE = "co_reads", 0, "Log of that as a percentage of all that went on from their last read"
    TWO_STEP_SHARE = "co_reads", 0, "The same, from their last two reads in their order"
    FACTORS_RECENT = "co_reads", 0.3, "Product of its learned factors and those of their short-term history"
    FACTORS_LONG = "co_reads", 0.2, "Product of its learned factors and those of their last 64 reads"
    CONTEXT_LIFT = "context", 0.6, "Sum, over their context's labels, of the log of its reads there over what is usual"
    FATIGUE = "fatigue", -1.0, "0.8 t + 0.12 t², where t is the times that they were shown it, up to 16"
    TIMES_SHOWN = "fatigue", 0, "Log of the times that they were shown it"
    SINCE_SHOWN = "fatigue", 0, "Log of the minutes since they were last shown it"
    SHOWN_SINCE = "fatigue", 0, "Log of the number of other articles that they have been shown since"
    SECTION_CLICK_RATE = "fatigue", 0, "Log of the share that they read of what they were shown from its section"

    # Of the reader and the moment, so computed once for a list. READER_START names the first.
    HISTORY = "habits", 0, "Log of the number of the reader's reads"
    AWAY = "habits", 0, "Log of the minutes since their last read"
    USUAL_AGE = "habits", 0, "Mean log age, in minutes, of their last 64 reads when they read them"
    USUAL_READS = "habits", 0, "Mean log number of readers of their last 64 reads"
    FOCUS = "habits", 0, "Length of the mean vector of their last 64 reads, which is high if those are alike"
    VISIT = "habits", 0, "Log of the number of their reads in the last hour"
    SITE_TRAFFIC = "habits", 0, "Log of the whole site's recent reads"
    CANDIDATES = "rivals", 0, "Log of the number of candidates"
    MEAN_SHOWN = "rivals", 0, "Mean of `shown` over the candidates, so that the network can weigh each against it"
    MEAN_CLICK_RATE = "rivals", 0, "Mean of `click_rate`"
    MEAN_RECENT_CLICK_RATE = "rivals", 0, "Mean of `recent_click_rate`"
    MEAN_TIMES_SHOWN = "rivals", 0, "Mean of `times_shown`"


F = Feature
PAIR_START, READER_START, FEATURE_COUNT = int(F.SECTION_SHARE), int(F.HISTORY), len(F)
assert (0, len(HALF_LIVES) - 1) == (F.READS_3M, F.READS_3D)

# Pairs of a mean and the feature that it is of.
MEANS = tuple(
    (int(each), int(F.__members__[each.name.removeprefix("MEAN_")])) for each in F if each.name.startswith("MEAN_")
)
# These grow with a site's traffic or output. Held to training's range, all the top stories of a busier day would tie,
# and so would all the sections after an import.
COUNTS = (
    *(F.READS_3M, F.READS_15M, F.READS_1H, F.READS_6H, F.READS_3D, F.OPENING_READS, F.READS, F.STEPS),
    *(F.SHOWN, F.RECENTLY_SHOWN, F.SECTION_OUTPUT, F.MEAN_SHOWN),
)

FEATURE_NAMES = [feature.name.lower() for feature in F]
SIGNALS = {signal: tuple(feature for feature in F if feature.signal == signal) for signal in REASON_OF_SIGNAL}
