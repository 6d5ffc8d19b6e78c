"""Candidates in order of score, without a sort: most of them are never looked at."""

import numpy as np

from tidings.engine.jit.kernel import Array, inline

TAKEN = np.iinfo(np.int64).min
_NUMBER = 0xFFFFFFFF


@inline
def priority(score: float, candidate: int) -> int:
    """Score and number in one integer, so that finding the best is a vectorised maximum. Ties go to the first."""
    bits = np.int64(np.float32(score).view(np.int32))
    return int((bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | (_NUMBER - candidate))


@inline
def take_best(order: Array) -> int:
    best = TAKEN
    for candidate in range(len(order)):
        best = max(best, order[candidate])
    if best == TAKEN:
        return -1
    candidate = _NUMBER - (best & _NUMBER)
    order[candidate] = TAKEN
    return candidate
