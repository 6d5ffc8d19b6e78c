"""What readers have done with each article.

A decayed count halves as it ages. It is stored as a log count, ln(sum(weight * 2 ** (time / half-life))), which only
ever rises, does not depend on the order of the reads, and needs no upkeep while nobody reads.
"""

import math

import numpy as np

from tidings.engine.catalogue.index import MISSING, find
from tidings.engine.jit import rough
from tidings.engine.jit.kernel import Array, Record, inline, step
from tidings.engine.kinds import DISLIKE, FROM_LIST, IMPRESSION, IS_BOUNCE, PUBLISH, READ, STRENGTH
from tidings.engine.settings import DAY, HOUR, MINUTE
from tidings.events import MAX_CONTEXT_LABELS

HALF_LIVES = (3 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, 3 * DAY)
RATES = np.log(2) / np.array(HALF_LIVES)
HOURLY, SIX_HOURLY = HALF_LIVES.index(HOUR), HALF_LIVES.index(6 * HOUR)
NEVER = -1e18

LOOK_BACK, EARLIER_READS = 3, 2
FOLLOWERS = 32
LINK_RATE = math.log(2) / DAY
VISIT_GAP = HOUR  # a read after a longer pause opens a new visit
ACROSS_VISITS = 0.3  # how much of a link a read makes to those of an earlier visit

# One interaction, without its reader: the kinds in the reader's entry before and after it, and their previous reads.
COUNTER_DELTA = np.dtype(
    [
        ("article", "<i8"),
        ("at", "<f8"),
        ("previous", "<i8", LOOK_BACK),
        ("trust", "<f4"),
        ("earlier", "<i8", EARLIER_READS),  # a sample of the reads before those
        ("context", "<u2", MAX_CONTEXT_LABELS),  # hashed labels, and then zeros
        ("before", "<u2"),
        ("after", "<u2"),
        ("opens_visit", "u1"),
        ("is_repeat", "u1"),  # an impression that says nothing new
    ]
)

COUNTS = ("reads", "authors", "dislikes", "shown", "clicked")
COUNTER = np.dtype(
    [
        ("key", "<i8"),
        ("first_seen", "<f8"),
        ("last_seen", "<f8"),
        ("last_read", "<f8"),
        ("decayed_reads", "<f8", len(HALF_LIVES)),
        ("decayed_openings", "<f8"),  # hourly, like the next two: of the reads that opened a visit
        ("decayed_shown", "<f8"),
        ("decayed_clicked", "<f8"),
        *[(name, "<i8") for name in COUNTS],
        ("repeats", "<i8"),  # of those shown
        ("bounces", "<i8"),  # of the reads
    ]
)
UNCOUNTED = np.array((0, np.inf, 0, 0, NEVER, NEVER, NEVER, NEVER, *[0] * len(COUNTS), 0, 0), COUNTER)

READS_BY_DAY = np.dtype([("reads", "<i8")])  # the whole site's, with a row for each day since 1970

# The articles most often read soon after this one, strongest first, with their weights as they were at `at`.
READ_NEXT = np.dtype([("at", "<f8"), ("rows", "<i4", FOLLOWERS), ("weights", "<f4", FOLLOWERS)])
UNFOLLOWED = np.array((0, MISSING, 0), READ_NEXT)


@step
def add_logs(a: float, b: float) -> float:
    gap = abs(a - b)
    return max(a, b) + (math.log1p(math.exp(-gap)) if gap < 30 else 0.0)


@inline
def decayed(log_count: float, half_life: int, now: float) -> np.float32:
    return rough.exp(np.float32(max(-30.0, min(30.0, log_count - RATES[half_life] * now))))


@step
def count(counter: Record, delta: Record, now: float) -> float:
    """Add one delta to its article's counter. Returns the weight that it added to the decayed reads."""
    at = min(delta["at"], now)  # a time in the future would not decay until it came
    before, after = delta["before"], delta["after"]
    counter["last_seen"] = max(counter["last_seen"], at)
    if after & IMPRESSION:
        counter["shown"] += 1
        if delta["is_repeat"]:
            counter["repeats"] += 1
        else:
            counter["decayed_shown"] = add_logs(counter["decayed_shown"], RATES[HOURLY] * at)
        return 0.0
    counter["first_seen"] = min(counter["first_seen"], delta["at"])
    gained = after & ~before
    counter["reads"] += after & READ != 0 and before & READ == 0
    counter["bounces"] += np.int64(IS_BOUNCE[after]) - np.int64(IS_BOUNCE[before])
    counter["authors"] += gained & PUBLISH != 0
    counter["dislikes"] += gained & DISLIKE != 0
    if gained & FROM_LIST:
        counter["clicked"] += 1
        counter["decayed_clicked"] = add_logs(counter["decayed_clicked"], RATES[HOURLY] * at + math.log(delta["trust"]))
    weight: float = (STRENGTH[after] - STRENGTH[before]) * delta["trust"]
    if weight > 0:
        counter["last_read"] = max(counter["last_read"], at)
        for half_life, rate in enumerate(RATES):
            counter["decayed_reads"][half_life] = add_logs(
                counter["decayed_reads"][half_life], rate * at + math.log(weight)
            )
        if delta["opens_visit"]:
            counter["decayed_openings"] = add_logs(counter["decayed_openings"], RATES[HOURLY] * at + math.log(weight))
    return weight


@step
def link_to_previous(read_next: Array, index: Array, delta: Record, row: int, now: float) -> None:
    weight = delta["trust"] * (ACROSS_VISITS if delta["opens_visit"] else 1.0)
    for distance in range(LOOK_BACK):
        earlier = find(index, delta["previous"][distance])
        if earlier != MISSING:
            follow(read_next[earlier], row, weight / (distance + 1), min(delta["at"], now), LINK_RATE)


@inline
def fading(followers: Record, now: float, rate: float) -> float:
    return math.exp(-rate * max(0.0, now - followers["at"]))


@step
def follow(followers: Record, row: int, weight: float, at: float, rate: float) -> None:
    rows, weights = followers["rows"], followers["weights"]
    fade = np.float32(fading(followers, at, rate))
    followers["at"] = max(at, followers["at"])
    for place in range(FOLLOWERS):
        weights[place] = weights[place] * fade if weights[place] * fade > 1e-9 else 0
    place = 0
    while place < FOLLOWERS - 1 and rows[place] != row:
        place += 1
    if rows[place] == row:
        weight += weights[place]
    while place > 0 and weights[place - 1] <= weight:
        rows[place], weights[place] = rows[place - 1], weights[place - 1]
        place -= 1
    rows[place], weights[place] = row, weight
