"""Describes each candidate to the ranker, one row of `work.features` each."""

import numpy as np

from tidings.engine.catalogue.counters import HALF_LIVES, HOURLY, decayed
from tidings.engine.catalogue.cues import ANY
from tidings.engine.catalogue.leaderboards import Leaderboards
from tidings.engine.catalogue.tables import NO_SECTION, Tables
from tidings.engine.jit.kernel import Array, Record, inline, step
from tidings.engine.jit.rough import LONG_AGO, ONE, ZERO, exp, log, log_minutes
from tidings.engine.kinds import BOUNCE_STRENGTH
from tidings.engine.ranking.crowd import (
    describe_context,
    describe_factors,
    describe_read_next,
    describe_steps,
    reads_in,
)
from tidings.engine.ranking.fatigue import describe_fatigue
from tidings.engine.ranking.network import weigh
from tidings.engine.ranking.signals import FEATURE_COUNT, MEANS, PAIR_START, READER_START, F
from tidings.engine.ranking.weights import RankerWeights
from tidings.engine.ranking.workspace import DISLIKED, LAST_READ, LONG_TERM, SHORT_TERM, Workspace
from tidings.models import DIMENSIONS

# Added to counts before their logarithms are taken.
READS_FLOOR, OPENING_FLOOR, OUTPUT_FLOOR, SECTION_FLOOR = np.array([0.01, 0.1, 0.3, 0.05], np.float32)
UNSEEN_SHOWINGS = 25.0  # a click rate starts as if from one click in this many
PATIENT_READS = 5  # attention starts as if from this many reads and no bounce
SHARPNESS = np.float32(12)


@step
def describe(
    tables: Tables,
    leaderboards: Leaderboards,
    weights: RankerWeights,
    shown: Array,
    now: float,
    work: Workspace,
    count: int,
) -> None:
    profile, features = work.profile[0], work.features
    profile["features"][F.SITE_TRAFFIC] = _log_traffic(leaderboards.overall[HOURLY], now)
    for candidate, row in enumerate(work.rows[:count]):
        description = work.descriptions[row]
        if description["batch"] != profile["batch"]:
            description["batch"] = profile["batch"]
            _describe_counts(tables.counters[row], tables.listings[row], now, description["features"])
            _describe_subject(tables, leaderboards, weights, row, now, description["features"])
            description["in_context"] = reads_in(tables.cells, ANY, tables.counters[row]["key"], now)
            network = weights.networks[profile["is_given"]]
            weigh(network, description["features"], 0, PAIR_START, profile["within"], description["sums"])
        for feature in range(PAIR_START):
            features[candidate, feature] = description["features"][feature]
    _describe_interests(tables, work, count)
    _describe_likeness(tables.vectors, profile["taste"], work.rows[:count], features)
    _describe_any_likeness(tables.vectors, profile, work.rows[:count], features)
    describe_read_next(tables.read_next, now, work, count)
    describe_steps(tables, now, work, count)
    describe_factors(tables.factors, work, count)
    describe_context(tables, now, work, count)
    describe_fatigue(shown, tables, now, work, count)
    _describe_rivals(work, count)


@inline
def _describe_counts(counter: Record, listing: Record, now: float, out: Array) -> None:
    for half_life in range(len(HALF_LIVES)):
        out[half_life] = log(READS_FLOOR + decayed(counter["decayed_reads"][half_life], half_life, now))
    out[F.OPENING_READS] = log(OPENING_FLOOR + decayed(counter["decayed_openings"], HOURLY, now))
    out[F.READS] = log(1 + counter["reads"])
    out[F.SINCE_READ] = log_minutes(now - max(counter["last_read"], listing["fresh"]))
    out[F.UNREAD] = counter["reads"] <= counter["authors"]
    out[F.AUTHORED] = counter["authors"] > 0
    out[F.DISLIKES] = max(0, counter["dislikes"] - 1) / (counter["dislikes"] + counter["reads"] + 10)
    out[F.ATTENTION] = log(1 - (1 - BOUNCE_STRENGTH) * counter["bounces"] / (counter["reads"] + PATIENT_READS))
    out[F.PRIORITY] = listing["priority"]
    out[F.AGE] = log_minutes(now - listing["fresh"])
    out[F.SHOWN] = log(1 + counter["shown"] - counter["repeats"])
    out[F.CLICK_RATE] = _log_click_rate(counter["clicked"], counter["shown"] - counter["repeats"])
    shown, clicked = decayed(counter["decayed_shown"], HOURLY, now), decayed(counter["decayed_clicked"], HOURLY, now)
    out[F.RECENTLY_SHOWN] = log(ONE + shown)
    out[F.RECENT_CLICK_RATE] = _log_click_rate(clicked, shown)


@inline
def _describe_subject(
    tables: Tables, leaderboards: Leaderboards, weights: RankerWeights, row: int, now: float, out: Array
) -> None:
    listing, cluster = tables.listings[row], tables.clusters[row]
    out[F.LIFE_LEFT] = -log(1 + max(0.0, now - listing["fresh"]) / weights.lifespans[cluster])
    appeal = ZERO
    for dimension in range(DIMENSIONS):
        appeal += weights.appeal[dimension] * tables.vectors[row, dimension]
    out[F.APPEAL] = appeal
    section, traffic = leaderboards.by_section[listing["section"]], _log_traffic(leaderboards.overall[HOURLY], now)
    out[F.SECTION_TRAFFIC] = _log_traffic(section, now) - traffic
    out[F.SECTION_OUTPUT] = _log_output(section, now)
    out[F.SECTION_OUTPUT_SHARE] = out[F.SECTION_OUTPUT] - _log_output(leaderboards.overall[HOURLY], now)
    out[F.CLUSTER_TRAFFIC] = _log_traffic(leaderboards.by_cluster[cluster], now) - traffic


@inline
def _log_traffic(leaderboard: Record, now: float) -> np.float32:
    return log(ONE + decayed(leaderboard["decayed_reads"], HOURLY, now))


@inline
def _log_output(leaderboard: Record, now: float) -> np.float32:
    return log(OUTPUT_FLOOR + decayed(leaderboard["decayed_publications"], HOURLY, now))


@inline
def _log_click_rate(clicked: float | np.float32, shown: float | np.float32) -> np.float32:
    """Against the rate of an article never shown. Clicks count only as far as impressions were sent for them."""
    return log((1 + min(float(clicked), float(shown))) / (1 + shown * (1 / UNSEEN_SHOWINGS)))


@step
def _describe_interests(tables: Tables, work: Workspace, count: int) -> None:
    profile = work.profile[0]
    per_read, per_recent = ONE / (profile["reads"] + ONE), ONE / (profile["recent_weight"] + ONE)
    last_section, last_published, way = NO_SECTION, -LONG_AGO, ZERO
    if profile["latest_count"]:
        last = tables.listings[profile["latest"][0]]
        last_section, last_published = last["section"], last["fresh"]
    if profile["latest_count"] > 1:  # readers work their way up or down a page that is in order of time
        way = ONE if last_published > tables.listings[profile["latest"][1]]["fresh"] else -ONE
    for candidate, row in enumerate(work.rows[:count]):
        listing, out = tables.listings[row], work.features[candidate]
        section, cluster = work.section_interest[listing["section"]], work.cluster_interest[tables.clusters[row]]
        has_section = np.float32(listing["section"] != NO_SECTION)
        out[F.SECTION_SHARE] = log((has_section * section["count"] + SECTION_FLOOR) * per_read)
        out[F.RECENT_SECTION_SHARE] = np.sqrt(has_section * section["recent"] * per_recent)
        out[F.LAST_SECTION] = has_section * np.float32(listing["section"] == last_section)
        out[F.MEMBERSHIP] = log(ONE + cluster["count"])
        out[F.CLUSTER_SHARE] = np.sqrt(cluster["count"] * per_read)
        out[F.RECENT_CLUSTER_SHARE] = np.sqrt(cluster["recent"] * per_recent)
        out[F.SINCE_VISIT] = listing["fresh"] > profile["last_read"]
        out[F.PUBLISHED_GAP] = log_minutes(abs(listing["fresh"] - last_published))
        out[F.NEWER] = listing["fresh"] > last_published
        out[F.SAME_WAY] = way if listing["fresh"] > last_published else -way
        out[F.AGE_GAP] = abs(out[F.AGE] - profile["features"][F.USUAL_AGE])


@step
def _describe_likeness(vectors: Array, taste: Array, rows: Array, features: Array) -> None:
    for candidate, row in enumerate(rows):
        long_term = short_term = disliked = first = second = third = fourth = fifth = ZERO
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
        features[candidate, F.LIKE_LONG_TERM] = long_term
        features[candidate, F.LIKE_SHORT_TERM] = short_term
        features[candidate, F.LIKE_DISLIKED] = max(disliked, ZERO)
        features[candidate, F.LIKE_LAST_READ] = first
        features[candidate, F.LIKE_NEAREST_READ] = max(first, second, third, fourth, fifth)


@step
def _describe_any_likeness(vectors: Array, profile: Record, rows: Array, features: Array) -> None:
    """A soft maximum over all the latest reads. It is too dear for the stream, so only given candidates get it."""
    reads = profile["latest"][: profile["latest_count"] if profile["is_given"] else 0]
    for candidate, row in enumerate(rows):
        total = ONE
        for read in reads:
            cosine = ZERO
            for dimension in range(DIMENSIONS):
                cosine += vectors[row, dimension] * vectors[read, dimension]
            total += exp(SHARPNESS * cosine)
        features[candidate, F.LIKE_ANY_READ] = log(total / np.float32(1 + len(reads))) if len(reads) else ZERO


@step
def _describe_rivals(work: Workspace, count: int) -> None:
    """Then gives every candidate the features that are the same for all."""
    features, shared = work.features, work.profile[0]["features"]
    shared[F.CANDIDATES] = log(1 + count)
    for mean, feature in MEANS:
        total = ZERO
        for candidate in range(count if work.profile[0]["is_given"] else 0):
            total += features[candidate, feature]
        shared[mean] = total / np.float32(max(count, 1))
    for candidate in range(count):
        for feature in range(READER_START, FEATURE_COUNT):
            features[candidate, feature] = shared[feature]
