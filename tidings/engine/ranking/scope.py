"""What a batch's lists are drawn from and how they are scored, in the form that kernels read."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tidings.engine.catalogue.index import MISSING
from tidings.engine.jit.kernel import Array

NO_ROWS = np.empty(0, np.int32)
FOLLOWED_ROWS = 32


class Scorer(IntEnum):
    NETWORK = 0
    MEMBERSHIP = 1
    MOST_READ = 2  # from here on, sort orders that are the same for every reader
    NEWEST = 3


class Reserve(NamedTuple):
    """All the articles that a query offers, to draw on where the leaderboards may not have enough of them.

    They are grouped by *pattern*, the quotas' selectors that they match, and then by stratum. The best come first.
    """

    rows: Array = NO_ROWS
    stratum_ends: Array = NO_ROWS
    pattern_ends: Array = NO_ROWS  # in strata
    per_pattern: int = 0  # candidates to find
    depth: int = 0  # and at most so many times a quota's maximum with one value of its `by`


class Anchor(NamedTuple):
    """The article on whose page the list stands."""

    row: int = MISSING
    same_meaning: float = 1.0  # the cosine above which an article is a copy of it
    related: float = 0.0
    usual: float = 0.0  # the mean and the spread of other articles' likeness to it
    spread: float = 1.0


class Choices(NamedTuple):
    """What the readers of a batch follow and mute."""

    spans: Array = np.empty((0, 3), np.int32)  # by reader: the start of their mutes, that of their follows, and the end
    selections: Array = NO_ROWS  # rows of the next two
    bits: Array = np.empty((0, 0), np.uint8)
    leaders: Array = np.empty((0, FOLLOWED_ROWS), np.int32)


class Scope(NamedTuple):
    pool: Array  # rows that every reader is offered
    boosts: Array  # by row: added to the score, or minus infinity to leave the article out; empty for none
    now: float
    horizon: float
    scorer: int  # a Scorer's value: Numba takes a plain integer much faster than an enum
    needs_features: bool
    allowed: Array = np.empty(0, np.uint8)  # a bit for each row that passes the query's filters; empty for all
    oldest: float = 0.0
    is_given: bool = False  # the pool is ranked as it stands, read or not, and nothing is added to it
    labels: Array = np.empty(0, np.uint16)  # of the request's context
    reserve: Reserve = Reserve()
    anchor: Anchor = Anchor()
    choices: Choices = Choices()
