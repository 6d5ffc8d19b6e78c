"""Kinds of interaction as bits, so that one number says all that a reader did with an article."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from tidings.events import Interaction

CLICK, COMMENT, PUBLISH, LIKE, SHARE, DISLIKE, IMPRESSION, FROM_LIST, LEFT, STAYED = (1 << bit for bit in range(10))
READ = CLICK | COMMENT | PUBLISH | LIKE | SHARE
BOUNCE_SECONDS = 10
BOUNCE_STRENGTH = 0.2

BITS: dict[str, int] = {
    "click": CLICK,
    "comment": COMMENT,
    "publish": PUBLISH,
    "like": LIKE,
    "share": SHARE,
    "dislike": DISLIKE,
    "impression": IMPRESSION,
}
_BITS_FROM_LIST = {kind: bits | FROM_LIST if bits & READ else bits for kind, bits in BITS.items()}
_WEIGHTS = {CLICK: 1.0, PUBLISH: 1.0, COMMENT: 1.5, LIKE: 1.5, SHARE: 2.0}
_DWELL = attrgetter("dwell_seconds")
_ALL = range(2 * STAYED)

# A read weighs as much as its strongest kind, and its longest time counts, whatever order they came in.
STRENGTH = np.array([max((by for bit, by in _WEIGHTS.items() if kinds & bit), default=0) for kinds in _ALL], np.float32)
IS_BOUNCE = np.array([kinds & (READ | LEFT | STAYED) == CLICK | LEFT for kinds in _ALL])


def bits_of(events: Sequence[Interaction]) -> list[int]:
    bits = [(_BITS_FROM_LIST if event.request_id else BITS)[event.kind] for event in events]
    for place, seconds in enumerate(map(_DWELL, events)):
        if seconds is not None and bits[place] & READ:
            bits[place] |= LEFT if seconds < BOUNCE_SECONDS else STAYED
    return bits
