"""The features that come from what a reader was shown and passed over."""

import numpy as np

from tidings.engine.catalogue.index import MISSING, find
from tidings.engine.catalogue.tables import Tables, is_refreshed_since
from tidings.engine.jit.kernel import Array, step
from tidings.engine.jit.rough import LONG_AGO, ONE, log, log_minutes
from tidings.engine.ranking.signals import F
from tidings.engine.ranking.workspace import Workspace
from tidings.engine.readers import MOST_SHOWN

_TIMES = np.minimum(np.arange(256), 16)
FATIGUE = (0.8 * _TIMES + 0.12 * _TIMES**2).astype(np.float32)  # so that five showings outweigh any popularity
_PRIOR_READS, _PRIOR_SHOWN = np.float32(1), np.float32(10)


@step
def describe_fatigue(shown: Array, tables: Tables, now: float, work: Workspace, count: int) -> None:
    generation, sections = work.profile[0]["generation"], work.section_interest
    never, longest = log_minutes(LONG_AGO), log(1 + MOST_SHOWN)
    for out in work.features[:count]:
        out[F.FATIGUE] = out[F.TIMES_SHOWN] = out[F.SECTION_CLICK_RATE] = 0
        out[F.SINCE_SHOWN], out[F.SHOWN_SINCE] = never, longest
    if not len(shown):
        return
    for row in work.rows[:count]:
        section = sections[tables.listings[row]["section"]]
        section["shown"] = section["taken"] = 0
    for place, showing in enumerate(shown):
        row = find(tables.keys, showing["article"])
        if row == MISSING:
            continue
        section = sections[tables.listings[row]["section"]]
        section["shown"] += 1
        section["taken"] += work.marks[row] == generation
        if work.marks[row] > generation and not is_refreshed_since(tables.listings[row], showing["at"], now):
            out = work.features[work.marks[row] - generation - 1]
            out[F.FATIGUE], out[F.TIMES_SHOWN] = FATIGUE[showing["times"]], log(ONE + showing["times"])
            out[F.SINCE_SHOWN], out[F.SHOWN_SINCE] = log_minutes(now - showing["at"]), log(len(shown) - place)
    for candidate, row in enumerate(work.rows[:count]):
        section = sections[tables.listings[row]["section"]]
        rate = (section["taken"] + _PRIOR_READS) / (section["shown"] + _PRIOR_SHOWN)
        work.features[candidate, F.SECTION_CLICK_RATE] = log(rate * (_PRIOR_SHOWN / _PRIOR_READS))
