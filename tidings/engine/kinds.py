"""Kinds of interaction as bits, so that one byte says all that a reader did with an article."""

import numpy as np

from tidings.events import Kind

CLICK, COMMENT, PUBLISH, LIKE, SHARE, DISLIKE, IMPRESSION, FROM_LIST = (1 << bit for bit in range(8))
READ = CLICK | COMMENT | PUBLISH | LIKE | SHARE

BITS: dict[Kind, int] = {
    "click": CLICK,
    "comment": COMMENT,
    "publish": PUBLISH,
    "like": LIKE,
    "share": SHARE,
    "dislike": DISLIKE,
    "impression": IMPRESSION,
}

_WEIGHTS = {CLICK: 1.0, PUBLISH: 1.0, COMMENT: 1.5, LIKE: 1.5, SHARE: 2.0}
# A read weighs as much as its strongest kind, whatever order the kinds came in.
STRENGTH = np.array(
    [max((weight for bit, weight in _WEIGHTS.items() if kinds & bit), default=0) for kinds in range(256)], np.float32
)
