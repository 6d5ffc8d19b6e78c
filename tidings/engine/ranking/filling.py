"""What taking the best candidates in turn cannot promise: that minima are met, and that the list is full."""

from tidings.engine.catalogue.quotas import span_of
from tidings.engine.catalogue.tables import Tables
from tidings.engine.jit.kernel import Array, inline, step
from tidings.engine.ranking.limits import ListLimits, adds_to, fits, repeats, shortfall, tally
from tidings.engine.ranking.pins import PINNED
from tidings.engine.ranking.queue import TAKEN, priority
from tidings.engine.ranking.workspace import Workspace

_ANY = -1


@step
def meet_minima(tables: Tables, limits: ListLimits, work: Workspace, order: Array, chosen: Array, length: int) -> int:
    """With the best candidates that count towards them. Returns the new length."""
    for counter, least in enumerate(limits.quotas.least):
        for may_repeat in (False, True):
            while work.tallies[counter] < least and length < limits.length:
                candidate = _best_fitting(tables, limits, work, order, chosen[:length], may_repeat, counter, _ANY)
                if candidate < 0:
                    break
                length = add(limits, work, order, chosen, length, candidate)
    return length


@step
def fill(tables: Tables, limits: ListLimits, work: Workspace, order: Array, chosen: Array, length: int) -> int:
    """A repeated story is better than a gap, but a maximum is never passed. Returns the new length."""
    for candidate in range(len(order)):
        order[candidate] = priority(work.scores[candidate], candidate)
    for candidate in chosen[:length]:
        order[candidate] = TAKEN
    length = _exchange(tables, limits, work, order, chosen, length, False)
    while length < limits.length:
        candidate = _best_fitting(tables, limits, work, order, chosen[:length], True, _ANY, _ANY)
        if candidate < 0:
            break
        length = add(limits, work, order, chosen, length, candidate)
    return _exchange(tables, limits, work, order, chosen, length, True)


@inline
def add(limits: ListLimits, work: Workspace, order: Array, chosen: Array, length: int, candidate: int) -> int:
    chosen[length], order[candidate] = candidate, TAKEN
    tally(limits.quotas, work.tallies, work.rows[candidate], 1)
    return length + 1


@step
def _exchange(
    tables: Tables, limits: ListLimits, work: Workspace, order: Array, chosen: Array, length: int, may_repeat: bool
) -> int:
    """Give up an article that fills two quotas at once for two that fill one each.

    With one `by` and one `where`, a list that no such exchange lengthens is as long as a list can be.
    """
    quotas, rows, tallies = limits.quotas, work.rows, work.tallies
    for place in range(length - 1, -1, -1):
        leaving, missed = chosen[place], shortfall(quotas, tallies)
        for counter in quotas.counters[span_of(quotas, rows[leaving])]:
            if length == limits.length or work.scores[leaving] >= PINNED or tallies[counter] < quotas.most[counter]:
                continue
            tally(quotas, tallies, rows[leaving], -1)
            first = _best_fitting(tables, limits, work, order, chosen[:length], may_repeat, _ANY, counter)
            if first >= 0:
                add(limits, work, order, chosen, place, first)
                second = _best_fitting(tables, limits, work, order, chosen[:length], may_repeat, _ANY, _ANY)
                if second >= 0:
                    add(limits, work, order, chosen, length, second)
                    if shortfall(quotas, tallies) <= missed:
                        length += 1
                        break
                    _put_back(limits, work, order, second)
                _put_back(limits, work, order, first)
            add(limits, work, order, chosen, place, leaving)
    return length


@inline
def _put_back(limits: ListLimits, work: Workspace, order: Array, candidate: int) -> None:
    order[candidate] = priority(work.scores[candidate], candidate)
    tally(limits.quotas, work.tallies, work.rows[candidate], -1)


@step
def _best_fitting(
    tables: Tables,
    limits: ListLimits,
    work: Workspace,
    order: Array,
    chosen: Array,
    may_repeat: bool,
    wanted: int,
    barred: int,
) -> int:
    """Of those that add to the counter `wanted`, and not to `barred`."""
    best, quotas = -1, limits.quotas
    for candidate, row in enumerate(work.rows[: len(order)]):
        if order[candidate] <= (order[best] if best >= 0 else TAKEN) or not fits(quotas, work.tallies, row):
            continue
        is_wanted = (wanted == _ANY or adds_to(quotas, row, wanted)) and not adds_to(quotas, row, barred)
        if is_wanted and (may_repeat or not repeats(tables, limits, work.rows, chosen, row)):
            best = candidate
    return best
