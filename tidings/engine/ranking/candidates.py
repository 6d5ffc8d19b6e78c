"""Picks the few hundred articles that are worth scoring for one reader."""

import numpy as np

from tidings.engine.catalogue.cues import AUDIENCES
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.leaderboards import PLACES, Leaderboards
from tidings.engine.catalogue.quotas import QuotaTable, span_of
from tidings.engine.catalogue.selections import has_bit
from tidings.engine.catalogue.stories import same_story
from tidings.engine.catalogue.tables import NO_SECTION, Tables, is_open
from tidings.engine.jit.kernel import Array, Record, inline, kernel, step
from tidings.engine.jit.prefetch import prefetch
from tidings.engine.ranking.scope import Scope, Scorer
from tidings.engine.ranking.workspace import Workspace
from tidings.engine.readers import may_be_dropped
from tidings.events import MAX_CHOICES, MAX_CONTEXT_LABELS

FROM_OVERALL = (48, 32, 48, 32, 16, 40)  # by leaderboard: each half-life, then the newest
FROM_SECTIONS = (40, 16, 8)  # these three are by rank: the reader's strongest section, then the next
FROM_CLUSTERS = (6, 4, 4)
FROM_READ_NEXT = (16, 6, 4)
FROM_CONTEXT = 16  # for each label
FROM_FOLLOWED = 32  # shared among what they follow, with at least one for each
PERSONAL_CANDIDATES = (
    sum(FROM_SECTIONS + FROM_READ_NEXT) + PLACES * len(FROM_CLUSTERS) + MAX_CONTEXT_LABELS * FROM_CONTEXT + MAX_CHOICES
)


@kernel
def leaders(leaderboards: Leaderboards) -> Array:
    rows = np.empty(sum(FROM_OVERALL), np.int32)
    count = 0
    for leaderboard, places in enumerate(FROM_OVERALL):
        for row in leaderboards.overall[leaderboard]["rows"][:places]:
            is_known = row == MISSING
            for earlier in range(count):
                is_known |= rows[earlier] == row
            rows[count] = row
            count += not is_known
    return rows[:count]


@step
def gather(
    tables: Tables, leaderboards: Leaderboards, scope: Scope, quotas: QuotaTable, dropped: Array, work: Workspace
) -> int:
    """Fill `work.rows` for the reader whose profile was just read. Returns how many there are."""
    profile = work.profile[0]
    if scope.is_given:
        count = 0
        for row in scope.pool:
            if not _is_muted(scope, profile, row):
                work.rows[count], work.marks[row] = row, profile["generation"] + 1 + count
                count += 1
        return count
    if scope.scorer >= Scorer.MOST_READ:
        count = _admit(scope.pool, tables, scope, dropped, work, 0)
    else:
        count = _gather_personal(tables, leaderboards, scope, dropped, work)
    for selection in scope.choices.selections[profile["follows_start"] : profile["follows_end"]]:
        enough = count + max(1, FROM_FOLLOWED // (profile["follows_end"] - profile["follows_start"]))
        for place in range(scope.choices.leaders.shape[1]):
            if count < enough:
                count = _admit(scope.choices.leaders[selection][place : place + 1], tables, scope, dropped, work, count)
    return _gather_reserve(tables, scope, quotas, dropped, work, count) if len(scope.reserve.rows) else count


@step
def _gather_personal(tables: Tables, leaderboards: Leaderboards, scope: Scope, dropped: Array, work: Workspace) -> int:
    profile = work.profile[0]
    for distance in range(min(len(FROM_READ_NEXT), profile["latest_count"])):
        for row in tables.read_next[profile["latest"][distance]]["rows"][: FROM_READ_NEXT[distance]]:
            _prefetch_candidate(tables, work, row)
    count = _admit(scope.pool, tables, scope, dropped, work, 0)
    for distance in range(min(len(FROM_READ_NEXT), profile["latest_count"])):
        followers = tables.read_next[profile["latest"][distance]]["rows"]
        count = _admit(followers[: FROM_READ_NEXT[distance]], tables, scope, dropped, work, count)
    for label in profile["labels"][: profile["label_count"]]:
        count = _admit(tables.audiences[label % AUDIENCES]["rows"][:FROM_CONTEXT], tables, scope, dropped, work, count)
    for places in FROM_SECTIONS:
        section = _take_strongest(work.section_interest, work.sections_read[: profile["sections"]])
        if section > NO_SECTION:
            count = _admit(leaderboards.by_section[section]["rows"][:places], tables, scope, dropped, work, count)
    for places in FROM_CLUSTERS:
        cluster = _take_strongest(work.cluster_interest, range(len(work.cluster_interest) - 1))
        if cluster != MISSING:
            rows = leaderboards.by_cluster[cluster]["rows"][: PLACES if scope.scorer == Scorer.MEMBERSHIP else places]
            count = _admit(rows, tables, scope, dropped, work, count)
    return count


@step
def _gather_reserve(
    tables: Tables, scope: Scope, quotas: QuotaTable, dropped: Array, work: Workspace, count: int
) -> int:
    """Enough that a full list can keep its quotas if any list can.

    Each pattern gives at least four lists' worth, of which at least half fit under the maxima of a `by`. So whatever a
    list takes from one pattern, a list's worth of the other still fits.
    """
    reserve, generation, drawn, first = scope.reserve, work.profile[0]["generation"], work.tallies, 0
    per_stratum = reserve.per_pattern // 2 if len(quotas.strata) else reserve.per_pattern
    for last in reserve.pattern_ends:
        found, stratum = 0, first
        while stratum < last and found < reserve.per_pattern:
            start = reserve.stratum_ends[stratum - 1] if stratum else 0
            counters, room = (
                quotas.counters[span_of(quotas, reserve.rows[start])],
                min(per_stratum, reserve.per_pattern - found),
            )
            for counter in counters:
                if counter >= len(quotas.least) or not quotas.most[counter]:
                    room = min(room, reserve.depth * quotas.most[counter] - drawn[counter])
            taken = 0
            for place in range(start, reserve.stratum_ends[stratum]):
                if taken >= room:
                    break
                count = _admit(reserve.rows[place : place + 1], tables, scope, dropped, work, count)
                taken += work.marks[reserve.rows[place]] > generation
            for counter in counters:
                drawn[counter] += taken
            found, stratum = found + taken, stratum + 1
        for visited in range(first, stratum):
            for counter in quotas.counters[span_of(quotas, reserve.rows[reserve.stratum_ends[visited] - 1])]:
                drawn[counter] = 0
        first = last
    return count


@inline
def _prefetch_candidate(tables: Tables, work: Workspace, row: int) -> None:
    prefetch(work.marks, row)
    prefetch(work.descriptions, row)
    prefetch(tables.listings, row)
    prefetch(tables.counters, row)
    prefetch(tables.clusters, row)
    prefetch(tables.vectors, row)


@inline
def _admit(rows: Array, tables: Tables, scope: Scope, dropped: Array, work: Workspace, count: int) -> int:
    profile, anchor = work.profile[0], scope.anchor
    generation, floor = profile["generation"], profile["floor"]
    for row in rows:
        if row == MISSING or work.marks[row] >= generation or (len(scope.boosts) and scope.boosts[row] == -np.inf):
            continue
        if (len(scope.allowed) and not has_bit(scope.allowed, row)) or _is_muted(scope, profile, row):
            continue
        listing = tables.listings[row]
        if not is_open(listing, scope.now, scope.horizon) or listing["dated"] < scope.oldest:
            continue
        if len(dropped) and _may_have_read(listing, tables.counters[row], floor, dropped):
            continue
        if anchor.row == MISSING or not same_story(
            tables.signatures, tables.vectors, row, anchor.row, anchor.same_meaning
        ):
            work.rows[count], work.marks[row] = row, generation + 1 + count
            count += 1
    return count


@inline
def _is_muted(scope: Scope, profile: Record, row: int) -> bool:
    return is_chosen(scope, profile["mutes_start"], profile["follows_start"], row)


@inline
def is_chosen(scope: Scope, start: int, end: int, row: int) -> bool:
    """Whether any of these follows or mutes matches the row."""
    for place in range(start, end):  # noqa: SIM110
        if has_bit(scope.choices.bits[scope.choices.selections[place]], row):
            return True
    return False


@inline
def _may_have_read(listing: Record, counter: Record, floor: float, dropped: Array) -> bool:
    is_old_enough = min(listing["published"], counter["first_seen"]) < floor + 1  # entries keep whole seconds
    return bool(is_old_enough and listing["refreshed"] <= floor and may_be_dropped(dropped, counter["key"]))


@inline
def _take_strongest(interests: Array, groups: Array | range) -> int:
    strongest, most = MISSING, np.float32(0)
    for group in groups:
        if interests[group]["affinity"] > most:
            strongest, most = group, interests[group]["affinity"]
    if strongest != MISSING:
        interests[strongest]["affinity"] = 0
    return strongest
