"""Describes each candidate to the ranker, one column of `work.features` each."""

import math

import numpy as np

from tidings.engine.catalogue.boards import Boards
from tidings.engine.catalogue.counters import FOLLOWERS, HALF_LIVES, HOURLY, LOOK_BACK, SIX_HOURLY, decayed, fading
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.tables import NO_SECTION, Tables
from tidings.engine.kernel import Array, kernel
from tidings.engine.ranking.profile import rough_log
from tidings.engine.ranking.ranker import Ranker
from tidings.engine.ranking.signals import ARTICLE_FEATURES, F
from tidings.engine.ranking.workspace import DISLIKED, LAST_READ, LONG_TERM, SHORT_TERM, Workspace
from tidings.engine.settings import DAY, MINUTE
from tidings.models import DIMENSIONS

LONG_AGO = 30 * DAY
HEAT_FLOOR = 0.01
UNSEEN_SHOWINGS, UNSEEN_CLICKS = 25.0, 1.0  # a click rate starts as if from these


@kernel
def describe(tables: Tables, boards: Boards, ranker: Ranker, now: float, work: Workspace, count: int) -> None:
    batch, descriptions, features = work.profile[0]["batch"], work.descriptions, work.features
    for column, row in enumerate(work.rows[:count]):
        description = descriptions[row]
        if description["batch"] != batch:
            description["batch"] = batch
            _describe_article(tables, boards, ranker, row, now, description["features"])
        for feature in range(ARTICLE_FEATURES):
            features[feature, column] = description["features"][feature]
    _describe_interests(tables, work, count)
    _describe_likeness(tables.vectors, work.taste, work.rows[:count], features)
    _describe_read_next(tables.read_next, now, work, count)
    _describe_reader(now, work, count)


@kernel
def _log_minutes(seconds: float) -> float:
    return math.log1p(min(max(seconds, 0.0), LONG_AGO) / MINUTE)


@kernel
def _describe_article(tables: Tables, boards: Boards, ranker: Ranker, row: int, now: float, out: Array) -> None:
    listing, counter, cluster = tables.listings[row], tables.counters[row], tables.clusters[row]
    for half_life in range(len(HALF_LIVES)):
        out[half_life] = math.log(HEAT_FLOOR + decayed(counter["heat"][half_life], half_life, now))
    out[F.READS] = math.log1p(counter["reads"])
    out[F.SINCE_READ] = _log_minutes(now - max(counter["last_read"], listing["published"]))
    out[F.UNREAD] = counter["reads"] <= counter["authors"]
    out[F.AUTHORED] = counter["authors"] > 0
    out[F.DISLIKES] = max(0, counter["dislikes"] - 1) / (counter["dislikes"] + counter["reads"] + 10)
    out[F.AGE] = _log_minutes(now - listing["published"])
    out[F.LIFE_LEFT] = -math.log1p(max(0.0, now - listing["published"]) / ranker.lifespans[cluster])
    out[F.SHOWN] = math.log1p(counter["shown"])
    out[F.CLICK_RATE] = _log_click_rate(counter["clicked"], counter["shown"])
    shown, clicked = decayed(counter["shown_heat"], HOURLY, now), decayed(counter["clicked_heat"], HOURLY, now)
    out[F.RECENTLY_SHOWN] = math.log1p(shown)
    out[F.RECENT_CLICK_RATE] = _log_click_rate(clicked, shown)
    appeal = np.float32(0)
    for dimension in range(DIMENSIONS):
        appeal += ranker.appeal[dimension] * tables.vectors[row, dimension]
    out[F.APPEAL] = appeal
    traffic = 1 + decayed(boards.overall[SIX_HOURLY]["heat"], SIX_HOURLY, now)
    for feature, board in (
        (F.SECTION_TRAFFIC, boards.by_section[listing["section"]]),
        (F.CLUSTER_TRAFFIC, boards.by_cluster[cluster]),
    ):
        out[feature] = math.log((1 + decayed(board["heat"], SIX_HOURLY, now)) / traffic)


@kernel
def _log_click_rate(clicked: float, shown: float) -> float:
    """Against the rate of an article never shown. Clicks count only as far as impressions were sent for them."""
    return math.log((1 + min(clicked, shown) / UNSEEN_CLICKS) / (1 + shown / UNSEEN_SHOWINGS))


@kernel
def _describe_interests(tables: Tables, work: Workspace, count: int) -> None:
    profile, features, listings, clusters = work.profile[0], work.features, tables.listings, tables.clusters
    section_interest, cluster_interest = work.section_interest, work.cluster_interest
    for column, row in enumerate(work.rows[:count]):
        listing = listings[row]
        section, cluster = section_interest[listing["section"]], cluster_interest[clusters[row]]
        has_section = listing["section"] != NO_SECTION
        features[F.SECTION_SHARE, column] = section["count"] * has_section
        features[F.RECENT_SECTION_SHARE, column] = section["recent"] * has_section
        features[F.MEMBERSHIP, column] = cluster["count"]
        features[F.RECENT_CLUSTER_SHARE, column] = cluster["recent"]
        features[F.SINCE_VISIT, column] = listing["published"] > profile["last_read"]
    one, little = np.float32(1), np.float32(0.05)
    per_read, per_recent = one / (profile["reads"] + one), one / (profile["recent_weight"] + one)
    for column in range(count):
        features[F.SECTION_SHARE, column] = rough_log((features[F.SECTION_SHARE, column] + little) * per_read)
    for column in range(count):
        features[F.CLUSTER_SHARE, column] = np.sqrt(features[F.MEMBERSHIP, column] * per_read)
        features[F.MEMBERSHIP, column] = rough_log(features[F.MEMBERSHIP, column] + one)
    for feature in (F.RECENT_SECTION_SHARE, F.RECENT_CLUSTER_SHARE):
        for column in range(count):
            features[feature, column] = np.sqrt(features[feature, column] * per_recent)


@kernel
def _describe_likeness(vectors: Array, taste: Array, rows: Array, features: Array) -> None:
    for column, row in enumerate(rows):
        long_term = short_term = disliked = first = second = third = fourth = fifth = np.float32(0)
        for dimension in range(DIMENSIONS):  # one pass over the vector serves every taste
            value = vectors[row, dimension]
            long_term += value * taste[LONG_TERM, dimension]
            short_term += value * taste[SHORT_TERM, dimension]
            disliked += value * taste[DISLIKED, dimension]
            first += value * taste[LAST_READ, dimension]
            second += value * taste[LAST_READ + 1, dimension]
            third += value * taste[LAST_READ + 2, dimension]
            fourth += value * taste[LAST_READ + 3, dimension]
            fifth += value * taste[LAST_READ + 4, dimension]
        features[F.LIKE_LONG_TERM, column] = long_term
        features[F.LIKE_SHORT_TERM, column] = short_term
        features[F.LIKE_DISLIKED, column] = max(disliked, np.float32(0))
        features[F.LIKE_LAST_READ, column] = first
        features[F.LIKE_NEAREST_READ, column] = max(first, second, third, fourth, fifth)


@kernel
def _describe_read_next(read_next: Array, now: float, work: Workspace, count: int) -> None:
    profile, features, marks = work.profile[0], work.features, work.marks
    for column in range(count):
        features[F.READ_NEXT, column] = features[F.READ_SOON, column] = 0
    for distance in range(min(LOOK_BACK, profile["latest_count"])):
        followers = read_next[profile["latest"][distance]]
        fade = fading(followers, now)
        per_weight = np.float32(fade / (1 + fade * followers["weights"].sum()))
        for place in range(FOLLOWERS):
            row = followers["rows"][place]
            if row != MISSING and marks[row] > profile["ticket"]:
                feature = F.READ_SOON if distance else F.READ_NEXT
                features[feature, marks[row] - profile["ticket"] - 1] += followers["weights"][place] * per_weight
    for feature in (F.READ_NEXT, F.READ_SOON):
        for column in range(count):
            features[feature, column] = rough_log(np.float32(1) + np.float32(100) * features[feature, column])


@kernel
def _describe_reader(now: float, work: Workspace, count: int) -> None:
    profile = work.profile[0]
    for feature, value in (
        (F.HISTORY, np.float32(math.log1p(profile["reads"]))),
        (F.AWAY, np.float32(_log_minutes(now - profile["last_read"]))),
        (F.USUAL_AGE, profile["usual_age"]),
        (F.FOCUS, profile["focus"]),
        (F.SESSION, np.float32(math.log1p(profile["session"]))),
    ):
        work.features[feature, :count].fill(value)
