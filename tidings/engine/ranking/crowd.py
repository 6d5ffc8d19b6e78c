"""The features that come from other readers: what they read next, together, and in the same context."""

import numpy as np

from tidings.engine.catalogue.counters import FOLLOWERS, LINK_RATE, LOOK_BACK, SIX_HOURLY, decayed, fading
from tidings.engine.catalogue.cues import ANY, cell_of, cue_of_reads
from tidings.engine.catalogue.factors import dot
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, inline, step
from tidings.engine.jit.rough import ONE, ZERO, log
from tidings.engine.ranking.signals import F
from tidings.engine.ranking.workspace import LONG_TERM, SHORT_TERM, Workspace

FOLLOWED_READS = 8
_PRIOR_READS = np.float32(3)  # a lift starts as if this many had been both expected and seen
_FEWEST, _UNSEEN_VISITS, _PERCENT = np.float32(0.01), np.float32(0.3), np.float32(100)
_LARGEST_PRODUCT = np.float32(5)


@step
def describe_read_next(read_next: Array, now: float, work: Workspace, count: int) -> None:
    """The share of other readers who went on to each candidate: from the last read, the two before, and five more."""
    profile, features = work.profile[0], work.features
    for out in features[:count]:
        out[F.READ_NEXT] = out[F.READ_SOON] = out[F.READ_LATER] = 0
    for distance in range(min(FOLLOWED_READS, profile["latest_count"])):
        feature = F.READ_LATER if distance >= LOOK_BACK else F.READ_SOON if distance else F.READ_NEXT
        followers = read_next[profile["latest"][distance]]
        fade, total = np.float32(fading(followers, now, LINK_RATE)), ZERO
        for place in range(FOLLOWERS):
            total += followers["weights"][place]
        percent = np.float32(100 * fade / (1 + fade * total))
        for place, row in enumerate(followers["rows"]):
            if row != MISSING and work.marks[row] > profile["generation"]:
                candidate = work.marks[row] - profile["generation"] - 1
                features[candidate, feature] += followers["weights"][place] * percent
    for out in features[:count]:
        for feature in (F.READ_NEXT, F.READ_SOON, F.READ_LATER):
            out[feature] = log(ONE + out[feature])


@step
def describe_steps(tables: Tables, now: float, work: Workspace, count: int) -> None:
    """The visits that went straight to each candidate from the reader's last read, and from their last two."""
    profile, cells, counters = work.profile[0], tables.cells, tables.counters
    last = counters[profile["latest"][0]]["key"] if profile["latest_count"] else ANY
    before = counters[profile["latest"][1]]["key"] if profile["latest_count"] > 1 else ANY
    one, two = cue_of_reads(last, ANY), cue_of_reads(last, before)
    from_one = reads_in(cells, one, ANY, now) if last else ZERO
    from_two = reads_in(cells, two, ANY, now) if before else ZERO
    for candidate, row in enumerate(work.rows[:count]):
        out, key = work.features[candidate], counters[row]["key"]
        steps = min(from_one, reads_in(cells, one, key, now)) if from_one > _FEWEST else ZERO  # a cell may be shared
        after_two = min(from_two, steps, reads_in(cells, two, key, now)) if min(from_two, steps) > _FEWEST else ZERO
        out[F.STEPS] = log(_FEWEST + steps)
        out[F.STEP_SHARE] = log(ONE + _PERCENT * steps / (_UNSEEN_VISITS + from_one))
        out[F.TWO_STEP_SHARE] = log(ONE + _PERCENT * after_two / (_UNSEEN_VISITS + from_two))


@step
def describe_factors(factors: Array, work: Workspace, count: int) -> None:
    profile = work.profile[0]
    for candidate, row in enumerate(work.rows[:count]):
        own, out = factors[row]["values"], work.features[candidate]
        out[F.FACTORS_RECENT] = _bounded(dot(own, profile["factors"][SHORT_TERM]))
        out[F.FACTORS_LONG] = _bounded(dot(own, profile["factors"][LONG_TERM]))


@step
def describe_context(tables: Tables, now: float, work: Workspace, count: int) -> None:
    profile, cells = work.profile[0], tables.cells
    for candidate in range(count):
        work.features[candidate, F.CONTEXT_LIFT] = 0
    for label in profile["labels"][: profile["label_count"]]:
        share = min(ONE, reads_in(cells, label, ANY, now) / reads_in(cells, ANY, ANY, now))
        for candidate, row in enumerate(work.rows[:count]):
            anywhere = work.descriptions[row]["in_context"]
            seen = min(anywhere, reads_in(cells, label, tables.counters[row]["key"], now))  # a cell may be shared
            work.features[candidate, F.CONTEXT_LIFT] += _lift(seen, share * anywhere)


@inline
def reads_in(cells: Array, cue: int, key: int, now: float) -> np.float32:
    return decayed(cells[cell_of(cue, key)]["log_count"], SIX_HOURLY, now)


@inline
def _lift(seen: np.float32, expected: np.float32) -> np.float32:
    return log((seen + _PRIOR_READS) / (expected + _PRIOR_READS))


@inline
def _bounded(product: np.float32) -> np.float32:
    return min(max(product, -_LARGEST_PRODUCT), _LARGEST_PRODUCT)
