"""Sort orders that are the same for every reader, and how to find exactly the first articles in one."""

import numpy as np

from tidings.engine.catalogue.counters import HOURLY, RATES
from tidings.engine.catalogue.index import MISSING
from tidings.engine.catalogue.leaderboards import NEWEST, Leaderboards
from tidings.engine.catalogue.tables import Tables, newness
from tidings.engine.jit.kernel import Array, inline, kernel, step
from tidings.engine.ranking.pins import PINNED
from tidings.engine.ranking.scope import Scope, Scorer
from tidings.engine.ranking.workspace import Workspace
from tidings.engine.settings import HOUR

_HOURLY_RATE = float(RATES[HOURLY])
_UNREAD = -1e6  # below the log count of any read within retention
_LOWEST_LOG_READS = -20.0
_GAPS = (3905, 929, 209, 41, 19, 5, 1)


@inline
def _value(scorer: int, tables: Tables, row: int, now: float) -> float:
    """NEWEST is minus the age in hours. MOST_READ is the log of reads that halve every hour, and then goes by age."""
    minus_hours_old = min(newness(tables.listings[row]) - now, 0.0) / HOUR
    if scorer == Scorer.NEWEST:
        return minus_hours_old
    log_reads: float = tables.counters[row]["decayed_reads"][HOURLY] - _HOURLY_RATE * now
    return log_reads if log_reads > _UNREAD else _UNREAD + minus_hours_old


@kernel
def order_values(scorer: int, tables: Tables, rows: Array, now: float) -> Array:
    """Higher is better."""
    values = np.empty(len(rows))
    for place, row in enumerate(rows):
        values[place] = _value(scorer, tables, row, now)
    return values


@inline
def order_score(scorer: int, tables: Tables, row: int, now: float) -> float:
    value = _value(scorer, tables, row, now)
    return max(value, _LOWEST_LOG_READS) if scorer == Scorer.MOST_READ else value


@kernel
def order_scores(scorer: int, tables: Tables, rows: Array, now: float) -> Array:
    return np.array([order_score(scorer, tables, row, now) for row in rows])


@kernel
def certain_leaders(tables: Tables, leaderboards: Leaderboards, scope: Scope, highest_boost: float) -> Array:
    """Of the pool and the order's leaderboard, the rows that are known to beat all others. There may be none."""
    leaderboard = leaderboards.overall[NEWEST if scope.scorer == Scorer.NEWEST else HOURLY]
    last_place = leaderboard["values"][-1]
    if scope.scorer == Scorer.NEWEST:
        bound = (last_place - scope.now) / HOUR + highest_boost
    else:
        bound = max(last_place - _HOURLY_RATE * scope.now, _UNREAD) + highest_boost
    rows, count = np.empty(len(scope.pool) + len(leaderboard["rows"]), np.int32), 0
    for place in range(len(rows)):
        row = scope.pool[place] if place < len(scope.pool) else leaderboard["rows"][place - len(scope.pool)]
        boost = scope.boosts[row] if len(scope.boosts) else 0.0
        rows[count] = row
        count += row != MISSING and (boost >= PINNED or _value(scope.scorer, tables, row, scope.now) + boost > bound)
    return rows[:count]


@step
def sort_candidates(tables: Tables, scope: Scope, work: Workspace, count: int) -> None:
    """Scores have single precision, so ties among them keep this, the exact order. It is a Shell sort, in place."""
    rows, values = work.rows, work.values
    for candidate, row in enumerate(rows[:count]):
        values[candidate] = _value(scope.scorer, tables, row, scope.now) + (
            scope.boosts[row] if len(scope.boosts) else 0
        )
    for gap in _GAPS:
        for end in range(gap, count):
            row, value, place = rows[end], values[end], end
            while place >= gap and (value, -row) > (values[place - gap], -rows[place - gap]):
                rows[place], values[place] = rows[place - gap], values[place - gap]
                place -= gap
            rows[place], values[place] = row, value
    for candidate, row in enumerate(rows[:count]):
        work.marks[row] = work.profile[0]["generation"] + 1 + candidate
