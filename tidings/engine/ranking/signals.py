"""The ranker's inputs by name, and the signal that each belongs to."""

from enum import IntEnum, auto

from tidings.engine.catalogue.counters import HALF_LIVES


class Feature(IntEnum):
    # Of the article
    HEAT_3M = 0
    HEAT_15M = auto()
    HEAT_1H = auto()
    HEAT_6H = auto()
    HEAT_3D = auto()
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
    CLUSTER_TRAFFIC = auto()
    # Of the article and the reader
    SECTION_SHARE = auto()
    RECENT_SECTION_SHARE = auto()
    MEMBERSHIP = auto()
    CLUSTER_SHARE = auto()
    RECENT_CLUSTER_SHARE = auto()
    LIKE_LONG_TERM = auto()
    LIKE_SHORT_TERM = auto()
    LIKE_DISLIKED = auto()
    LIKE_LAST_READ = auto()
    LIKE_NEAREST_READ = auto()
    READ_NEXT = auto()
    READ_SOON = auto()
    SINCE_VISIT = auto()
    # Of the reader
    HISTORY = auto()
    AWAY = auto()
    USUAL_AGE = auto()
    FOCUS = auto()
    SESSION = auto()


F = Feature
FEATURES = [feature.name.lower() for feature in Feature]
ARTICLE_FEATURES = int(F.SECTION_SHARE)
assert len(HALF_LIVES) == F.READS

SIGNALS: dict[str, tuple[Feature, ...]] = {
    "trending": (F.HEAT_3M, F.HEAT_15M, F.HEAT_1H, F.HEAT_6H, F.HEAT_3D, F.READS, F.SINCE_READ, F.UNREAD, F.AUTHORED),
    "click_rate": (F.SHOWN, F.CLICK_RATE, F.RECENTLY_SHOWN, F.RECENT_CLICK_RATE),
    "new": (F.AGE, F.LIFE_LEFT, F.SINCE_VISIT),
    "appeal": (F.APPEAL,),
    "section": (F.SECTION_TRAFFIC, F.SECTION_SHARE, F.RECENT_SECTION_SHARE),
    "interest": (F.CLUSTER_TRAFFIC, F.MEMBERSHIP, F.CLUSTER_SHARE, F.RECENT_CLUSTER_SHARE),
    "similar": (F.LIKE_LONG_TERM, F.LIKE_SHORT_TERM, F.LIKE_LAST_READ, F.LIKE_NEAREST_READ),
    "read_next": (F.READ_NEXT, F.READ_SOON),
    "dislikes": (F.DISLIKES, F.LIKE_DISLIKED),
    "habits": (F.HISTORY, F.AWAY, F.USUAL_AGE, F.FOCUS, F.SESSION),
}
