"""Plays a log through the live engine, and notes what the ranker would have seen just before each choice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from offline.content.progress import progress
from tidings.engine.engine import Engine
from tidings.engine.kernel import Array
from tidings.engine.playback import Playback
from tidings.engine.ranking.signals import FEATURES
from tidings.engine.settings import EngineSettings
from tidings.events import NOT_READS, Event, Interaction, Request
from tidings.models import Model

MOST_CHOICES = 30_000
WIDTH = 32


class Examples(NamedTuple):
    """One row per choice, oldest first: the article chosen, then some of those passed over."""

    features: Array
    offsets: Array  # ln(how many candidates each stands for); minus infinity pads a short row


def collect_examples(model: Model, events: Sequence[Event], rng: np.random.Generator) -> Examples:
    shown: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    clicks, reads = defaultdict(list), []
    for position, event in enumerate(events):
        if isinstance(event, Interaction):
            key = (event.user_id, event.request_id or "")
            if event.kind == "impression" and event.request_id:
                shown[key].setdefault(event.article_id, position)
            elif event.kind not in NOT_READS and event.kind != "publish":
                if event.article_id in shown.get(key, ()):
                    clicks[key].append(event.article_id)
                reads.append((position, (event.user_id, [event.article_id], None)))
    choices: list[tuple[int, tuple[str, list[str], list[str] | None]]] = [
        (min(shown[key].values()), (key[0], wanted, list(shown[key]))) for key, wanted in clicks.items()
    ]
    choices = choices if len(choices) > 100 else list(reads)
    asked = dict(choices[one] for one in rng.permutation(len(choices))[:MOST_CHOICES])

    def with_requests() -> Iterator[Event]:
        for position, event in enumerate(progress("Playing the log", "events", events)):
            if position in asked:
                yield Request(str(position), event.user_id, event.at)
            if not isinstance(event, Request):
                yield event

    engine = Engine(model, EngineSettings())
    playback, count = Playback(engine), 0
    size = sum(len(wanted) for _, wanted, _ in asked.values())
    features = np.zeros((size, WIDTH, len(FEATURES)), np.float32)
    offsets = np.full((size, WIDTH), -np.inf, np.float32)
    for request in playback.requests(with_requests()):
        user_id, wanted, candidates = asked[int(request.request_id)]
        given = None if candidates is None else engine.catalogue.rows_of(candidates)
        rows, seen = engine.features(
            playback.reader(user_id), playback.now, None if given is None else given[given >= 0]
        )
        is_wanted = (rows[:, None] == engine.catalogue.rows_of(wanted)).any(axis=1)
        others = np.flatnonzero(~is_wanted)
        for column in np.flatnonzero(is_wanted) if len(others) else ():
            kept = [column, *rng.permutation(others)[: WIDTH - 1]]
            features[count, : len(kept)] = seen[:, kept].T
            offsets[count, : len(kept)] = np.log(len(others) / (len(kept) - 1))
            offsets[count, 0] = 0
            count += 1
    return Examples(features[:count], offsets[:count])
