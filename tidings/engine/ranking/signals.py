"""The ranker's inputs by name, and the signal that each belongs to."""

from enum import IntEnum, auto

from tidings.engine.catalogue.counters import HALF_LIVES


class Feature(IntEnum):
    # Of the article
    READS_3M = 0
    READS_15M = auto()
    READS_1H = auto()
    READS_6H = auto()
    READS_3D = auto()
    OPENING_READS = auto()
    READS = auto()
    SINCE_READ = auto()
    UNREAD = auto()
    AUTHORED = auto()
    DISLIKES = auto()
    AGE = auto()
    LIFE_LEFT = auto()
    SHOWN = auto()
    CLICK_RATE = auto()
    RECENTLY_SHOWN = auto()
    RECENT_CLICK_RATE = auto()
    APPEAL = auto()
    SECTION_TRAFFIC = auto()
    SECTION_OUTPUT = auto()
    CLUSTER_TRAFFIC = auto()
    # Of the article and the reader
    SECTION_SHARE = auto()
    RECENT_SECTION_SHARE = auto()
    LAST_SECTION = auto()
    MEMBERSHIP = auto()
    CLUSTER_SHARE = auto()
    RECENT_CLUSTER_SHARE = auto()
    LIKE_LONG_TERM = auto()
    LIKE_SHORT_TERM = auto()
    LIKE_DISLIKED = auto()
    LIKE_LAST_READ = auto()
    LIKE_NEAREST_READ = auto()
    LIKE_ANY_READ = auto()
    READ_NEXT = auto()
    READ_SOON = auto()
    READ_LATER = auto()
    SINCE_VISIT = auto()
    PUBLISHED_GAP = auto()
    AGE_GAP = auto()
    # Of the reader and the moment
    HISTORY = auto()
    AWAY = auto()
    USUAL_AGE = auto()
    USUAL_READS = auto()
    FOCUS = auto()
    VISIT = auto()
    SITE_TRAFFIC = auto()


F = Feature
PAIR_START, READER_START, FEATURE_COUNT = int(F.SECTION_SHARE), int(F.HISTORY), len(F)
assert len(HALF_LIVES) == F.OPENING_READS

_DECAYED = (F.READS_3M, F.READS_15M, F.READS_1H, F.READS_6H, F.READS_3D, F.OPENING_READS)
SIGNALS: dict[str, tuple[Feature, ...]] = {
    "trending": (*_DECAYED, F.READS, F.SINCE_READ, F.UNREAD, F.AUTHORED),
    "click_rate": (F.SHOWN, F.CLICK_RATE, F.RECENTLY_SHOWN, F.RECENT_CLICK_RATE),
    "new": (F.AGE, F.LIFE_LEFT, F.SINCE_VISIT, F.PUBLISHED_GAP, F.AGE_GAP),
    "appeal": (F.APPEAL,),
    "section": (F.SECTION_TRAFFIC, F.SECTION_OUTPUT, F.SECTION_SHARE, F.RECENT_SECTION_SHARE, F.LAST_SECTION),
    "interest": (F.CLUSTER_TRAFFIC, F.MEMBERSHIP, F.CLUSTER_SHARE, F.RECENT_CLUSTER_SHARE),
    "similar": (F.LIKE_LONG_TERM, F.LIKE_SHORT_TERM, F.LIKE_LAST_READ, F.LIKE_NEAREST_READ, F.LIKE_ANY_READ),
    "read_next": (F.READ_NEXT, F.READ_SOON, F.READ_LATER),
    "dislikes": (F.DISLIKES, F.LIKE_DISLIKED),
    "habits": (F.HISTORY, F.AWAY, F.USUAL_AGE, F.USUAL_READS, F.FOCUS, F.VISIT, F.SITE_TRAFFIC),
}
